import errno
import gzip
import io
import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.warc.archives import CONTAINERS, converted, holder_of, pages, read, read_in_ranges, serialized, summary
from tests.warcs import gzipped, response
from warcgraph.warc import RangeReader

PAGES = pages(8)
INNER = [response(f"http://inner.test/{n}", page, record_id=f"<urn:inner:{n}>") for n, page in enumerate(pages(5))]
PER_RECORD = ["gzip", "zstd", "lz4"]
places = st.floats(0, 1, exclude_max=True)
edits = st.lists(
    st.tuples(st.sampled_from(["flip", "cut", "insert", "drop"]), places, st.binary(min_size=1)), max_size=4
)


def edited(data, changes):
    for kind, place, noise in changes:
        at = int(place * len(data))
        before, after = data[:at], data[at:]
        flipped = bytes([after[0] ^ (noise[0] or 1)]) + after[1:] if after else b""
        data = before + {"flip": flipped, "cut": b"", "insert": noise + after, "drop": after[noise[0] + 1 :]}[kind]
    return data


@pytest.mark.parametrize("container", PER_RECORD)
@given(changes=edits)
def test_every_untouched_record_survives_and_every_other_byte_is_reported(container, changes):
    members = [CONTAINERS[container]([page]) for page in PAGES]
    data = edited(b"".join(members), changes)
    records, damage = read(data)
    untouched = {page for page, member in zip(PAGES, members, strict=True) if member in data}
    assert untouched <= set(serialized(records)) <= set(PAGES)
    position = 0
    for offset, length in sorted((each.offset, each.length) for each in records + damage):
        assert not data[position:offset].strip()
        position = offset + length
    assert not data[position:].strip()
    for each in damage:
        each.copy_to(saved := io.BytesIO())
        assert saved.getvalue() == data[each.offset : each.offset + each.length]


@given(changes=edits)
def test_every_untouched_record_of_a_plain_file_survives(changes):
    data = edited(b"".join(PAGES), changes)
    assert {page for page in PAGES if page in data} <= set(serialized(read(data)[0]))


@pytest.mark.parametrize("container", ["plain", "one gzip stream"])
@pytest.mark.parametrize(
    "victim",
    [
        response("http://site.test/page", "x" * 3000, record_id="<urn:test:page>"),
        response("http://site.test/files.zip", "x" * 3000, record_id="<urn:test:zip>"),
        holder_of(b"".join(INNER)),
    ],
    ids=["page", "named as an archive", "archive"],
)
def test_a_record_that_lost_bytes_up_to_any_line_swallows_none_that_follow(container, victim):
    line_ends = [found.end() for found in re.finditer(b"\n", victim[:400])]
    for start, stop in itertools.combinations([*line_ends, 1000, len(victim) - 4, len(victim)], 2):
        records, _ = read(CONTAINERS[container]([PAGES[0], victim[:start] + victim[stop:], *PAGES]))
        assert serialized(records)[-len(PAGES) :] == PAGES, (start, stop)


@pytest.mark.parametrize("resumed_at", [b"html\r\n\r\n", b"</p>"])
@pytest.mark.parametrize("lost_from", [b"Content-Length", b"\r\nHTTP/", b"HTTP/", b"Content-Type: text"])
def test_a_plain_record_that_lost_the_end_of_a_head_is_reported(lost_from, resumed_at):
    page = PAGES[0]
    records, damage = read(page[: page.index(lost_from)] + page[page.index(resumed_at) :] + PAGES[1])
    assert serialized(records)[-1] == PAGES[1]
    assert [each.offset for each in damage] == [0]


def test_a_missing_length_before_a_whole_http_message_is_no_damage():
    records, damage = read(re.sub(rb"Content-Length.*\n", b"", PAGES[0]) + PAGES[1])
    assert (serialized(records), damage) == (PAGES[:2], [])


def test_records_that_were_appended_to_a_broken_off_download_are_kept():
    download = response("http://site.test/large.zip", b"PK" + bytes(1 << 20))
    records, (damage,) = read(download[:5000] + b"".join(PAGES))
    assert (serialized(records), damage.reason, damage.length) == (PAGES, "cut_off", 5000)


@pytest.mark.parametrize("container", CONTAINERS)
@settings(max_examples=40)
@given(changes=edits, cuts=st.lists(places, max_size=5))
def test_chained_ranges_give_the_items_of_one_whole_read(container, changes, cuts):
    stored = [holder_of(gzipped(*INNER)), holder_of(b"".join(INNER))]
    data = edited(CONTAINERS[container]([*PAGES[:3], *stored, *PAGES[3:]]), changes)
    in_ranges = read_in_ranges(data, sorted(int(cut * len(data)) for cut in cuts))
    assert summary(in_ranges) == summary(RangeReader(io.BytesIO(data)))


@pytest.mark.parametrize("container", ["plain", "gzip", "zstd", "lz4", "wacz"])
def test_a_guess_in_a_sound_file_needs_no_second_read(container):
    data = CONTAINERS[container](PAGES)
    for cut in range(1, len(data), 97):
        before, after = RangeReader(io.BytesIO(data), 0, cut), RangeReader(io.BytesIO(data), cut, aligned=False)
        assert len([*before, *after]) == len(PAGES)
        assert before.ended == after.began


@pytest.mark.parametrize("container", ["plain", "gzip", "one gzip stream", "zstd", "lz4"])
@given(place=st.floats(0.3, 0.97))
def test_a_cut_off_file_keeps_its_whole_records_and_no_other(container, place):
    data = CONTAINERS[container](PAGES)
    records, damage = read(data := data[: int(place * len(data))])
    assert records
    assert serialized(records) == PAGES[: len(records)]
    if damage:
        assert [(each.reason, each.offset + each.length) for each in damage] == [("cut_off", len(data))]
    else:
        assert data.rstrip() == CONTAINERS[container](PAGES[: len(records)]).rstrip()


def test_a_bad_crc_costs_one_record_and_names_it():
    first, second, third = (gzipped(page) for page in PAGES[:3])
    records, (damage,) = read(first + second[:-8] + b"\0\0\0\0" + second[-4:] + third)
    assert serialized(records) == [PAGES[0], PAGES[2]]
    assert (damage.offset, damage.length, damage.reason) == (len(first), len(second), "bad_checksum")
    assert damage.url == "http://site.test/1"


def test_in_one_stream_with_a_bad_crc_a_record_that_fails_its_digest_is_dropped():
    altered = response("http://site.test/x", "altered", headers={"WARC-Block-Digest": "sha1:" + "A" * 32})
    data = gzip.compress(b"".join([*PAGES[:2], altered, *PAGES[2:]]))
    records, (damage,) = read(data[:-8] + b"\0\0\0\0" + data[-4:])
    assert (serialized(records), damage.reason, damage.length) == (PAGES, "bad_checksum", len(data))


@pytest.mark.parametrize("container", ["plain", "gzip"])
@pytest.mark.parametrize("inner", ["plain", "gzip"])
@given(place=places)
def test_an_archive_in_a_cut_off_record_is_not_taken_for_records(container, inner, place):
    holder = holder_of(CONTAINERS[inner](INNER))
    member = holder if container == "plain" else gzip.compress(holder, compresslevel=0, mtime=0)
    records, _ = read(CONTAINERS[container](PAGES[:2]) + member[: int(place * (len(member) - 9))])
    assert serialized(records) == PAGES[:2]


@pytest.mark.parametrize("level", [0, 6])
@given(place=places)
def test_an_archive_in_a_corrupt_member_is_not_taken_for_records(level, place):
    member = gzip.compress(holder_of(gzipped(*INNER)), level, mtime=0)
    records, _ = read(gzipped(*PAGES[:2]) + edited(member, [("flip", place**3, b"\xff")]) + gzipped(*PAGES[2:]))
    assert [each for each in serialized(records) if b"/download" not in each] == PAGES


@pytest.mark.parametrize("container", ["plain", "gzip", "one gzip stream"])
@pytest.mark.parametrize("error", [-200, -7, 7, 200, 10**9])
def test_a_wrong_length_is_corrected_where_the_http_length_agrees(container, error):
    page = response("http://site.test/x", b"x" * 500, http={"Content-Length": 500})
    stated = len(page.partition(b"\r\n\r\n")[2]) - 4
    wrong = page.replace(b"Length: %d" % stated, b"Length: %d" % (stated + error))
    (_, found, _), damage = read(converted(CONTAINERS[container]([PAGES[0], wrong, PAGES[1]])))
    assert (found.payload().read(999).data, found.truncated, damage) == (b"x" * 500, False, [])
    assert found.header("Warcgraph-Stated-Length") == str(stated + error)


def test_a_plain_record_that_lost_bytes_is_kept_as_truncated_and_reported():
    (_, short, _), (damage,) = read(PAGES[0] + PAGES[1][:-200] + PAGES[1][-100:] + PAGES[2])
    assert (short.truncated, damage.reason, damage.offset) == (True, "wrong_length", len(PAGES[0]))


@pytest.mark.parametrize("container", CONTAINERS)
def test_an_error_of_the_stream_is_never_damage(container):
    class Flaky(io.BytesIO):
        def read(self, size=-1):
            self.reads_left -= 1
            if self.reads_left == -1:
                raise OSError(errno.EIO, "passing")
            return super().read(size)

    data = CONTAINERS[container](pages(8, size=20_000))
    for reads in itertools.count():
        stream = Flaky(data)
        stream.reads_left = reads
        try:
            items = list(RangeReader(stream))
        except OSError:
            continue
        assert stream.reads_left >= 0
        assert len(items) == 8
        break
    assert reads


@pytest.mark.parametrize("spoil", [lambda data: data[:-30], lambda data: data + data, lambda data: data + b"more"])
def test_a_wacz_whose_directory_cannot_be_trusted_still_gives_its_records(spoil):
    data = spoil(CONTAINERS["wacz"](PAGES))
    records, damage = read(data)
    assert serialized(records) == PAGES * data.count(gzipped(PAGES[0]))
    assert damage


def test_garbage_inside_one_gzip_stream_says_how_many_records_are_kept():
    first, *others = pages(3)
    records, (damage,) = read(gzip.compress(first + b"garbage\r\n" + b"".join(others)))
    assert len(records) == 3
    assert "3 records of this range are kept" in damage.message
