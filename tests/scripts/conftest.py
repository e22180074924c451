from tests.storage.servers import gcs, gcs_endpoint, site  # noqa: F401
