from tests.storage.servers import aws_keys, gcs, gcs_endpoint, s3, s3_endpoint  # noqa: F401
