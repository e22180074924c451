import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warcgraph.errors import UsageError
from warcgraph.urls import Normalizer, Replacement


@pytest.mark.parametrize(
    ("match", "replacement", "path", "expected"),
    [
        ("(x)", "$1full", "x-x", "xfull-xfull"),
        ("(x)", "$10", "x", "x0"),
        ("(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)", "$10$11", "abcdefghij", "ja1"),
        ("x", "[$0]", "x", "[x]"),
        ("(?<id>\\d+)-\\k<id>", "${id}", "12-12", "12"),
        ("x", r"\$1\1\\n", "x", r"$11\n"),
        ("(x)|(y)", "$2$1", "xy", "xy"),
        ("x", "", "axb", "ab"),
        (r"/\w$", "/w", "é", "é"),
        (r"\Qa.b(\E+", "x", "a.b(( axb(", "x axb("),
        (r"\p{Digit}[\p{Upper}_]\P{Alpha}", "x", "1A- 1a-", "x 1a-"),
        ("a(?i)b|c", "x", "aB AB C", "x AB x"),
        ("(a(?i)b)c", "x", "aBc aBC", "x aBC"),
        ("(?i)é(?-i:a)", "x", "Éa éa éA", "Éa x éA"),
        (r"\x{e9}\0101\h\z", "x", "éA", "éA"),
        (r"\x{e9}\h\0101\z", "x", "é A", "x"),
        (r"(?<=a)b++(?<!c)", "x", "abb", "ax"),
        (r"[(?<a>$]", "", "(?<a>b", "b"),
    ],
)
def test_replacements_follow_java(match, replacement, path, expected):
    assert Normalizer([], [(match, replacement)]).normalize(f"ws://0/{path}") == f"ws://0/{expected}"


def test_replacements_run_last_and_their_result_is_left_alone():
    normalizer = Normalizer(replacements=[("~", "#%7e"), ("7e$", "7e "), {"match": " "}])
    assert normalizer.normalize("http://t/%7e") == "http://t/#%7e"
    assert normalizer.normalize_all(["http://t/~"]) == ["http://t/#%7e"]


@pytest.mark.parametrize(
    ("match", "replacement", "named"),
    [
        ("[a-z&&[^b]]", "", "intersection"),
        ("[a[b]]", "", "inside another"),
        (r"\p{IsGreek}", "", r"\p{IsGreek}"),
        (r"\Ga", "", r"\G"),
        ("(?U)a", "", "(?U)"),
        ("(?<=a|bc)d", "", "look-behind"),
        ("(a", "", "missing )"),
        ("(a)", "$2", "$2 names no group"),
        ("(a)", "${b}", "${b} names no group"),
        ("a", "5$", "lone $"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(match, replacement, named):
    with pytest.raises(UsageError, match=f"^replacement 2: .*{re.escape(named)}"):
        Normalizer(replacements=[("a", "b"), (match, replacement)])


patterns = st.lists(st.sampled_from([*"\\()[]{}?<>|*$^-&aipQEkx01c", "(?i)", "\\x{"]), max_size=8).map("".join)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(patterns, patterns)
def test_a_replacement_is_refused_at_once_or_never_raises(match, replacement):
    try:
        checked = Replacement(match, replacement)
    except UsageError:
        return
    assert isinstance(Normalizer([], [checked]).normalize("http://a/pix01"), str)
