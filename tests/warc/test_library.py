import gzip
import hashlib
import io
from datetime import UTC, datetime

import pytest
import warcio

from tests.warc.archives import pages, read, serialized
from tests.warcs import gzipped, record, response
from warcgraph import warc
from warcgraph.errors import UsageError, WarcgraphError
from warcgraph.warc import rewrite
from warcgraph.warc.annotation import annotation_member

FACTS = warc.Annotation("xxh128:00ff", "utf-8", True, "<urn:uuid:1>", "exact")
WHEN = datetime(2026, 1, 2, tzinfo=UTC)


def with_headers(member, annotation):
    rewrite.write_with_headers(io.BytesIO(member), len(member), target := io.BytesIO(), annotation)
    return target.getvalue()


def annotation_for(record_id, url="http://a.test/"):
    return annotation_member(FACTS, page_id="1", record_id=record_id, target_uri=url, date=WHEN)


def passes_warcio_check(data):
    verdicts = []
    for each in warcio.ArchiveIterator(io.BytesIO(data), check_digests=True):
        each.content_stream().read()
        verdicts.append(each.digest_checker.passed)
    return verdicts and all(verdicts)


def test_a_response_tells_its_facts_from_either_form_and_from_bubings_headers():
    bubing = {"WARC-Payload-Digest": "bubing:0a1b", "BUbiNG-Is-Duplicate": "true", "BUbiNG-Guessed-Charset": "koi8-r"}
    data = gzipped(response("http://a.test/", record_id="<a:1>")) + annotation_for("<a:1>")
    data += with_headers(gzipped(response("http://a.test/")), FACTS)
    data += gzipped(response("http://a.test/", headers=bubing), response("http://a.test/")) + annotation_for("<b:2>")
    assert [(each.digest, each.is_duplicate, each.charset) for each in warc.responses(io.BytesIO(data))] == [
        *[("xxh128:00ff", True, "utf-8")] * 2,
        ("0a1b", True, "koi8-r"),
        (None, False, None),
    ]
    assert warc.record_at(io.BytesIO(data), 0).annotation == FACTS


def test_annotation_headers_replace_ours_and_give_back_bubings():
    page = response("http://a.test/", "x", headers={"BUbiNG-Is-Duplicate": "true"})
    twice = with_headers(with_headers(gzipped(page), FACTS), warc.Annotation("other"))
    (found,), _ = read(twice)
    assert (found.has_annotation_headers, found.annotation) == (True, warc.Annotation("other"))
    assert gzip.decompress(with_headers(twice, None)) == page
    assert not read(page)[0][0].has_annotation_headers


def test_crawled_text_in_an_annotation_stays_one_header_value():
    (found,), _ = read(annotation_for("<a:1>", "http://a.test/\r\nWARC-Truncated: yes"))
    assert (found.is_annotation, found.truncated) == (True, False)


def test_a_revisit_keeps_its_id_and_http_headers_and_names_the_original():
    member, target = gzipped(response("http://a.test/copy", "same", record_id="<a:2>", http={"X": "y"})), io.BytesIO()
    original = rewrite.Original("<a:1>", "http://a.test/", WHEN, None, hashlib.sha256(b"same").hexdigest())
    rewrite.write_revisit(io.BytesIO(member), len(member), target, original, FACTS)
    (found,), _ = read(target.getvalue())
    assert (found.type, found.id, found.payload().header("X"), found.annotation) == ("revisit", "<a:2>", "y", FACTS)
    named = [found.header(f"WARC-Refers-To{name}") for name in ("", "-Target-URI", "-Date")]
    assert (named, found.payload().read(9).data) == (["<a:1>", "http://a.test/", "2026-01-02T00:00:00Z"], b"")


def test_a_payload_that_differs_from_the_originals_is_never_left_out():
    member = gzipped(response("http://a.test/copy", "other"))
    original = rewrite.Original("<a:1>", "http://a.test/", WHEN, None, hashlib.sha256(b"same").hexdigest())
    with pytest.raises(WarcgraphError, match="does not have the payload"):
        rewrite.write_revisit(io.BytesIO(member), len(member), io.BytesIO(), original, None)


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


FILTERED = gzipped(
    response("https://www.a.org/x/y/x/y/p.HTML", "<p>needle</p>\n"),
    response("http://b.com/i.png", b"\0\0\0", status=404, content_type="image/png"),
    response("http://b.com/", headers={"BUbiNG-content-digest": "0a1b", "BUbiNG-is-duplicate": "true"}),
    record("request", "http://b.com/", b"GET / HTTP/1.1\r\n\r\n"),
)


@pytest.mark.parametrize(
    ("expression", "numbers"),
    [
        ("SchemeEquals(https)", [0]),
        ("HostEquals(b.com) & IsHttpResponse()", [1, 2]),
        ("HostEndsWith(.org) ∨ StatusCategory(4)", [0, 1]),
        ("HostEndsWithOneOf(.net, .org)", [0]),
        ("PathEndsWithOneOf(.html,.png)", [0, 1]),
        ("URLEquals( http://b.com/ )", [2, 3]),
        ('URLMatchesRegex(".*(png|gif)")', [1]),
        ("ResponseMatches(.*needle.*)", [0]),
        ("URLShorterThan(14)", [2, 3]),
        ("not DuplicateSegmentsLessThan(2)", [0]),
        ("DuplicateSegmentsLessThan(3)", [0, 1, 2, 3]),
        ("ContentTypeStartsWith(image/) and IsProbablyBinary()", [1]),
        ("DigestEquals(0A1B) and IsDuplicate()", [2]),
        ("TypeEquals(request) or TRUE and false", [3]),
        ("!(TypeEquals(request) or true) and true", []),
    ],
)
def test_a_filter_selects_its_records(expression, numbers):
    offsets = [each.offset for each in warc.records(io.BytesIO(FILTERED))]
    assert [offsets.index(each.offset) for each in warc.records(io.BytesIO(FILTERED), expression)] == numbers


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("HostEqual(a)", "did you mean HostEquals"),
        ("URLShorterThan(x)", "URLShorterThan"),
        ("(true", r"\) is missing"),
        ("true false", "operator is missing"),
        ("", "expected a term"),
    ],
)
def test_a_wrong_filter_says_what_is_wrong(expression, message):
    with pytest.raises(UsageError, match=message):
        warc.parse_filter(expression)
