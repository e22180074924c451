import json
import pickle
import threading

import can_ada
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from warcgraph.urls import RULES, Normalizer

WORDS = ["%41", "%7e", "%2e", "%25", "%e9", "%34", "%31", "%zz", "..", "//", ":80", ":443", "www.", "[::1]"]
WORDS += ["index.html", ";jsessionid=1a", "PHPSESSID=x", "utm_a=1"]
PIECES = [*"/?#%&=;:@.[]\\^`{|}\"'<> \t\n~+_aAfF0134é\udce9\ud800😀", *WORDS]
awkward_text = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
starts = st.sampled_from(["http://", "HTTPS://", "http://Www.a.test", "https://a.test/", "http://1.2.3.4/b?", "file:"])
awkward_urls = st.builds(str.__add__, starts, awkward_text)
rule_lists = st.lists(st.sampled_from(list(RULES)), max_size=6)


def test_the_norconex_vectors_pass(shared):
    cases = list(map(json.loads, (shared / "data/vectors/normalizer-vectors.jsonl").read_text().splitlines()))
    found = [Normalizer(case["rules"], case.get("replacements", ())).normalize(case["input"]) for case in cases]
    assert len(cases) == 145
    assert found == [case["expected"] for case in cases]


@pytest.mark.parametrize(
    "url",
    [
        "http://a.test/?flag",
        "http://a.test/?a=1&b=2&a=3",
        "http://a.test/?u=/x:y~z",
        "http://a.test/?q=a%20b",
        "http://a.test/?a=1;b=2",
        "http://a.test/?q=%E9",
        "http://a.test/?",
        "http://a.test/?a&&b",
        "http://User:80@a.test/",
        "http://[::80]/",
        "https://a.test:80/a/../b",
        "http://a.test",
        "mailto:A@b.test",
        "/relative path#top",
        "",
    ],
)
def test_the_defaults_lose_nothing(url):
    assert Normalizer().normalize(url) == url


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (" HTTP://A.test:80/%7e%c3%a9#top\n", "http://a.test/~%C3%A9"),
        ("http://[::ABCD]:80/", "http://[::abcd]/"),
        ("http://a.test/😀", "http://a.test/%F0%9F%98%80"),
        ("http://Bücher.test/", "http://xn--bcher-kva.test/"),
        ("http://a.test/100% sure", "http://a.test/100%25%20sure"),
        ("http://a.test/%%34%31", "http://a.test/%2541"),
        ("http://%41.test/", "http://a.test/"),
    ],
)
def test_the_defaults_give_one_spelling(url, expected):
    assert Normalizer().normalize(url) == expected


@pytest.mark.parametrize(
    ("rules", "url", "expected"),
    [
        ("addTrailingSlash", "http://t/a?b", "http://t/a/?b"),
        ("addWWW", "http://t/", "http://www.t/"),
        ("addWWW", "http://me@[::1]/", "http://me@[::1]/"),
        ("removeWWW", "http://www.me@WWW.t/www.", "http://www.me@t/www."),
        ("encodeNonURICharacters", "http://t/#a?b c", "http://t/#a?b%20c"),
        ("encodeSpaces", "http://t/a b?c d#e f", "http://t/a%20b?c+d#e%20f"),
        ("removeEmptyParameters", "http://t/?a=&b", "http://t/"),
        ("removeEmptyParameters", "http://t/?a=1&b=#top", "http://t/?a=1#top"),
        ("removeQueryString", "http://t/?a=b?c#d?e", "http://t/#d?e"),
        ("removeSessionIds", "http://t/a;jsessionid=1A2bc3/b", "http://t/a/b"),
        ("removeSessionIds", "http://t/;JSESSIONID=1?phpsessid=ab-cd#e", "http://t/#e"),
        ("removeTrailingQuestionMark", "http://t/?#a", "http://t/?#a"),
        ("removeTrailingFragment", "http://t/?a=/#b", "http://t/?a=/"),
        ("sortQueryParameters", "http://t/?a=2&a-b=1&B=1&\uff5e&😀", "http://t/?B=1&a-b=1&a=2&😀&\uff5e"),
        ("removeTrackingParameters", "http://t/?utm_source=x&id=1&gclid=2&fbclids=3#a", "http://t/?id=1&fbclids=3#a"),
        ("removeTrackingParameters", "http://t/?UTM_Medium=x&fbclid", "http://t/"),
        ("removeDirectoryIndex,removeTrailingSlash", "http://t/a/index.html", "http://t/a"),
        ("removeTrailingSlash,removeDirectoryIndex", "http://t/a/index.html", "http://t/a/"),
        ("REMOVE_WWW", "http://www.t/", "http://t/"),
        ("", "HTTP://T/#a", "HTTP://T/#a"),
    ],
)
def test_rules_work_on_parts_in_the_order_given(rules, url, expected):
    assert Normalizer(rules).normalize(url) == expected


def test_a_disabled_normalizer_changes_nothing():
    normalizer = Normalizer(replacements=[("a", "b")], disabled=True)
    assert normalizer.normalize(" HTTP://a/#a") == " HTTP://a/#a"
    assert normalizer.normalize_all(["http://a/#a"]) == ["http://a/#a"]


def test_addresses_are_looked_up_once_and_only_when_the_rule_is_named():
    asked = []

    def resolver(address):
        asked.append(address)
        return {"192.0.2.1": "A.test.", "2001:db8::1": "b.test", "192.0.2.2": "c.test/?"}[address]

    assert Normalizer(resolver=resolver).normalize("http://192.0.2.1/") == "http://192.0.2.1/"
    assert asked == []
    normalize = Normalizer(["replaceIPWithDomainName"], resolver=resolver).normalize
    hosts = ["192.0.2.1:81", "[2001:db8::1]", "192.0.2.2", "192.0.2.3", "name.example"]
    for _ in range(2):
        assert [normalize(f"http://{host}/")[7:-1] for host in hosts] == ["a.test:81", "b.test", *hosts[2:]]
    assert len(asked) == 4


def test_a_look_up_that_hangs_leaves_the_address():
    release = threading.Event()
    normalizer = Normalizer("replaceIPWithDomainName", resolver=lambda _: release.wait(60) and "t", lookup_timeout=0.01)
    assert normalizer.normalize("http://192.0.2.1/") == "http://192.0.2.1/"
    release.set()


def test_a_used_normalizer_is_a_value():
    normalizer = Normalizer(["removeWWW"], [("a", "b")])
    assert normalizer.normalize("http://www.a/") == "http://b/"
    copy = pickle.loads(pickle.dumps(normalizer))
    assert {copy, normalizer} == {Normalizer.from_setting(json.loads(json.dumps(normalizer.describe())))}
    assert copy.normalize("http://www.a/") == "http://b/"


@given(st.permutations(list(RULES)), st.text() | awkward_urls)
@settings(max_examples=300)
def test_no_string_makes_it_raise(rules, text):
    assert isinstance(Normalizer(rules, resolver=lambda _: None).normalize(text), str)


@given(st.text() | awkward_urls)
@settings(max_examples=1000)
def test_the_defaults_applied_twice_change_nothing(text):
    once = Normalizer().normalize(text)
    assert Normalizer().normalize(once) == once


def assert_no_shortcut_changes_a_result(rules, urls):
    quick = Normalizer(rules, resolver=lambda _: "named.test")
    thorough = Normalizer(rules, [("never found", "")], resolver=lambda _: "named.test")
    assert quick.normalize_all(urls) == thorough.normalize_all(urls) == list(map(thorough.normalize, urls))


@given(st.just(Normalizer().rules) | rule_lists, st.lists(awkward_urls, max_size=8))
@settings(max_examples=500)
def test_a_page_of_links_gets_what_each_link_gets(rules, written):
    written = [url.encode(errors="replace").decode() for url in written if not url.startswith("file")]
    urls = [can_ada.parse(url).href for url in written if can_ada.can_parse(url)]
    assume(urls)
    assert_no_shortcut_changes_a_result(rules, urls)


@pytest.mark.parametrize("rule", RULES)
def test_skipping_misses_no_character_that_a_browser_leaves_in_a_url(rule):
    forms = ("http://u{0}@t/", "http://t{0}t/", "http://t/{0}", "http://t/?{0}", "http://t/#{0}")
    escapes = [escape for byte in range(256) for escape in (f"%{byte:02X}", f"%{byte:02x}")]
    written = [form.format(piece) for form in forms for piece in [*map(chr, range(128)), *escapes, *WORDS]]
    urls = [can_ada.parse(url).href for url in written if can_ada.can_parse(url)]
    assert_no_shortcut_changes_a_result([rule], urls)
