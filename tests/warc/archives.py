"""Archives in every container, and ways to read them, for the tests of this folder."""

import gzip
import io
import random
import zipfile

import lz4.frame
import warcio
import zstandard
from fastwarc.warc import ArchiveIterator

from tests.warcs import gzipped, record, response
from warcgraph.warc import Damage, RangeReader, Record


def pages(count, size=300):
    """The same bytes whichever tests ran before, so that a property test that fails can be run alone."""
    noise = random.Random(count)
    return [
        response(f"http://site.test/{n}", f"<p>{noise.randbytes(size).hex()}</p>", record_id=f"<urn:test:{count}-{n}>")
        for n in range(count)
    ]


def wacz(*archives, method=zipfile.ZIP_STORED):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as files:
        # A bare name would be dated now.
        files.writestr(zipfile.ZipInfo("pages/pages.jsonl"), "{}")
        for number, archive in enumerate(archives):
            files.writestr(zipfile.ZipInfo(f"archive/{number}.warc.gz"), archive, method)
        files.writestr(zipfile.ZipInfo("datapackage.json"), "{}")
    return package.getvalue()


def zstd_with_dictionary(records):
    content = b"".join(records)[:2000]
    packer = zstandard.ZstdCompressor(dict_data=zstandard.ZstdCompressionDict(content), write_checksum=True)
    return b"\x5d\x2a\x4d\x18" + len(content).to_bytes(4, "little") + content + b"".join(map(packer.compress, records))


def in_blocks(data, size):
    return gzipped(*(data[start : start + size] for start in range(0, len(data), size)))


CONTAINERS = {
    "plain": b"".join,
    "gzip": lambda records: gzipped(*records),
    "one gzip stream": lambda records: gzip.compress(b"".join(records), mtime=0),
    "gzip in blocks": lambda records: in_blocks(b"".join(records), 700),
    "zstd": lambda records: b"".join(map(zstandard.ZstdCompressor(write_checksum=True).compress, records)),
    "zstd with dictionary": zstd_with_dictionary,
    "one zstd frame": lambda records: zstandard.compress(b"".join(records)),
    "lz4": lambda records: b"".join(lz4.frame.compress(each, content_checksum=True) for each in records),
    "wacz": lambda records: wacz(gzipped(*records[:2]), gzipped(*records[2:])),
    "deflated wacz": lambda records: wacz(gzipped(*records[:2]), b"".join(records[2:]), method=zipfile.ZIP_DEFLATED),
}


def holder_of(archive):
    return response(
        "http://site.test/download", archive, content_type="application/octet-stream", record_id="<urn:test:holder>"
    )


def read(data, **options):
    """The records and the damage."""
    items = list(RangeReader(io.BytesIO(data), **options))
    return [each for each in items if isinstance(each, Record)], [each for each in items if isinstance(each, Damage)]


def serialized(records):
    return [b"".join(each.serialized()) for each in records]


def only_record(*arguments, **options):
    (found,), damage = read(record(*arguments, **options))
    assert not damage
    return found


def converted(data):
    """The output that the pieces add up to."""
    spool = io.BytesIO()
    pieces = [each.piece for each in read(data, spool=spool)[0]]
    return b"".join((spool.getvalue() if p.spooled else data)[p.offset : p.offset + p.length] for p in pieces)


def counts_by_other_readers(data):
    fast = ArchiveIterator(io.BytesIO(data), quirks_mode=True, auto_decode="none")
    return sum(1 for _ in warcio.ArchiveIterator(io.BytesIO(data))), sum(1 for _ in fast)


def read_in_ranges(data, cuts):
    """As the job does: a guess stands only where it began at the end of the range before."""
    items, ended = [], 0
    for start, stop in zip([0, *cuts], [*cuts, len(data)], strict=True):
        reader = RangeReader(io.BytesIO(data), start, stop, aligned=False)
        found = list(reader)
        if reader.began != ended:
            reader = RangeReader(io.BytesIO(data), ended, stop)
            found = list(reader)
        items, ended = items + found, reader.ended
    assert ended == len(data)
    return items


def summary(items):
    return [each if isinstance(each, Damage) else (each.place, each.offset, *serialized([each])) for each in items]
