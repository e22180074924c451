import io

import pytest

from tests.warcs import gzipped, record, response
from warcgraph import warc
from warcgraph.errors import UsageError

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
