"""A pool of Python worker processes for Flink and other portable runners.

Beam's own pool takes unauthenticated requests on every interface, starts whichever `python` is on the PATH, and
hangs once a worker has printed a pipeful. Run this one beside each TaskManager: `python -m pipeline.cluster_workers`.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc  # type: ignore[import-untyped, unused-ignore]
from apache_beam.portability.api import beam_fn_api_pb2, beam_fn_api_pb2_grpc

# The pool's sys.path lets a worker find users' plugins, and keeps a stray pipeline.py from shadowing ours.
_BOOT = """
import logging, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[3:]
logging.disable(logging.WARNING)  # Beam warns of each extra that it lacks.
from apache_beam.runners.worker.sdk_worker import SdkHarness
logging.disable(logging.NOTSET)
SdkHarness(sys.argv[1], worker_id=sys.argv[2]).run()
"""


class _Workers:
    """Beam's BeamFnExternalWorkerPool service."""

    def __init__(self) -> None:
        # Ids repeat between jobs, and a request to stop names nothing else.
        self._by_id: dict[str, list[subprocess.Popen[bytes]]] = {}
        self._lock = threading.Lock()

    def StartWorker(self, request: Any, context: Any) -> Any:
        arguments = [request.control_endpoint.url, request.worker_id, *map(os.path.abspath, sys.path)]
        with self._lock:
            process = subprocess.Popen([sys.executable, "-P", "-c", _BOOT, *arguments], stdin=subprocess.DEVNULL)
            running = [each for each in self._by_id.get(request.worker_id, []) if each.poll() is None]
            self._by_id[request.worker_id] = [*running, process]
        return beam_fn_api_pb2.StartWorkerResponse()

    def StopWorker(self, request: Any, context: Any) -> Any:
        with self._lock:
            # Where two jobs share the id, the one that is meant ends by itself, as its runner hangs up.
            if len(self._by_id.get(request.worker_id, [])) == 1:
                _kill(self._by_id.pop(request.worker_id))
        return beam_fn_api_pb2.StopWorkerResponse()

    def stop_all(self) -> None:
        with self._lock:
            while self._by_id:
                _kill(self._by_id.popitem()[1])


def _kill(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.kill()
        process.wait()


@contextlib.contextmanager
def worker_pool(port: int = 0) -> Iterator[str]:
    """Yields the pool's address, for --environment_config."""
    workers = _Workers()
    server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.so_reuseport", 0)])
    beam_fn_api_pb2_grpc.add_BeamFnExternalWorkerPoolServicer_to_server(workers, server)
    address = f"127.0.0.1:{server.add_insecure_port(f'127.0.0.1:{port}')}"
    server.start()
    try:
        yield address
    finally:
        server.stop(None).wait()
        workers.stop_all()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m pipeline.cluster_workers", description=__doc__)
    parser.add_argument("--port", type=int, default=50000, help="on loopback (default: 50000)")
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), worker_pool(port) as address:
        print(f"Starting workers on request at {address}", file=sys.stderr)
        threading.Event().wait()


if __name__ == "__main__":
    main()
