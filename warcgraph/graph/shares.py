"""Edge sums are the bulk of what is shuffled, and the local runner holds its shuffle in memory.

So on a disk they wait in a file, and only their place is shuffled. On an object store a request for each would cost
more than the shuffle does.
"""

from dataclasses import dataclass
from pathlib import PurePosixPath

from warcgraph import storage
from warcgraph.folder import RunFolder
from warcgraph.graph.sums import Bucket
from warcgraph.job.model import WORK


@dataclass(frozen=True, slots=True)
class _Place:
    name: str
    offset: int
    length: int


Share = bytes | _Place


def send(folder: RunFolder, links_file: str, batches: list[tuple[Bucket, bytes]]) -> list[tuple[Bucket, Share]]:
    """The file's bytes depend on the part alone, so writing it twice is harmless."""
    if not storage.is_local(folder.root):
        return list(batches)
    name = f"{WORK}/{PurePosixPath(links_file).stem}-edges"
    with folder.create(name) as file:
        return [(bucket, _Place(name, file.tell(), file.write(packed))) for bucket, packed in batches]


def receive(folder: RunFolder, share: Share) -> bytes:
    if isinstance(share, bytes):
        return share
    with folder.open(share.name) as file:
        file.seek(share.offset)
        return file.read(share.length)
