"""A local file while it is written."""

import contextlib
import io
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

_RELEASE_STEP = 8 << 20
_RELEASE_SPAN = 4 * _RELEASE_STEP


@contextlib.contextmanager
def naming(target: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None


class Draft(io.FileIO):
    """A temporary file whose errors name the file that it is to become."""

    def __init__(self, file: str | int, target: str) -> None:
        self._target = target
        with naming(target):
            super().__init__(file, "wb", closefd=isinstance(file, str))

    def write(self, data: Any) -> int:
        with naming(self._target):
            return super().write(data)

    def close(self) -> None:
        with naming(self._target):
            super().close()


class UncachedDraft(Draft):
    """Hands a long file's pages back to the kernel as it grows. Reusing them costs less than taking fresh ones."""

    _releaser: "ThreadPoolExecutor | None" = None
    _due = _RELEASE_SPAN

    def write(self, data: Any) -> int:
        written = super().write(data)
        if (size := self.tell()) >= self._due and hasattr(os, "posix_fadvise"):
            from concurrent.futures import ThreadPoolExecutor

            # In a thread, since a slow disk makes the call wait.
            self._releaser = self._releaser or ThreadPoolExecutor(1)
            # The spans overlap: the first call sends a page to the disk, and only a later one can drop it.
            span = size - _RELEASE_SPAN, _RELEASE_SPAN
            self._releaser.submit(os.posix_fadvise, self.fileno(), *span, os.POSIX_FADV_DONTNEED)
            self._due = size + _RELEASE_STEP
        return written

    def close(self) -> None:
        if self._releaser:
            self._releaser.shutdown(cancel_futures=True)
        super().close()
