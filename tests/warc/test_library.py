import io

import pytest
import warcio

from tests.warc.archives import pages, serialized
from tests.warcs import gzipped
from warcgraph import warc
from warcgraph.errors import WarcgraphError


def passes_warcio_check(data):
    verdicts = []
    for each in warcio.ArchiveIterator(io.BytesIO(data), check_digests=True):
        each.content_stream().read()
        verdicts.append(each.digest_checker.passed)
    return verdicts and all(verdicts)


@pytest.mark.parametrize("packed", [True, False])
def test_written_records_pass_warcios_check_and_are_found_at_their_offsets(packed):
    writer = warc.WarcWriter(stream := io.BytesIO(), gzip=packed)
    writer.write("warcinfo", b"software: test\r\n")
    offset = writer.offset
    record_id = writer.write("response", io.BytesIO(b"HTTP/1.1 200 OK\r\n\r\nhi"), target_uri="http://a.test/")
    assert passes_warcio_check(stream.getvalue())
    assert warc.record_at(stream, offset).id == record_id
    with pytest.raises(WarcgraphError):
        warc.record_at(stream, offset + 1)


def test_damage_raises_after_the_records_before_it_unless_it_is_taken():
    first, second = pages(2)
    stream, seen = io.BytesIO(gzipped(first) + b"junk" + gzipped(second)), []
    with pytest.raises(warc.DamagedArchiveError, match=f"bytes {len(gzipped(first))} to"):
        seen.extend(warc.records(stream))
    assert serialized(seen) == [first]
    assert serialized(warc.records(stream, on_damage=seen.append)) == [first, second]
    assert seen[-1].length == 4
