import itertools
import json
import os
import subprocess
import sys
import tomllib

import cloudpickle
import pytest
import turbohtml

from warcgraph.errors import UsageError
from warcgraph.parsers import PageParser, Response, parse_html
from warcgraph.settings import Settings
from warcgraph.watch import NodeFilter, Request, Watcher, XPath, run_watchers

URL = "http://forum.test/questions/"
PAGE = """<base href="/q/"><body>
<div class="qbody new"><h2><a href="1?a=b&amp;c">First
   question</a></h2><p>one<br>two<script>three</script></p><i>x</i><i>y</i></div>
<div class="qbody"><h2><a>Second</a></h2></div>
<a class="next" href="?page=2">next</a>"""


def watch(*watchers, url=URL):
    return run_watchers([Watcher.from_setting(each) for each in watchers], url, turbohtml.parse(PAGE))


def values(watcher):
    extracts, problems = watch(watcher)
    assert problems == []
    return [value for _, _, value in extracts]


def test_a_table_needs_no_code():
    table = tomllib.loads("""
        name = "questions"
        select = "div.qbody"
        fields = { title = "h2 > a", link = { select = "h2 > a", attribute = "href" } }""")
    assert watch(table)[0] == [
        ("questions", "title", "First question"),
        ("questions", "link", "1?a=b&c"),
        ("questions", "title", "Second"),
    ]


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("i", ["x", "y"]),
        ({"select": "i", "first": True}, ["x"]),
        ("p", ["one two"]),
        ("script", ["three"]),
        ({}, ["First question one two xy"]),
        ({"attribute": "class"}, ["qbody new"]),
        ({"select": "i:last-child", "html": True}, ["<i>y</i>"]),
        ({"select": "a", "attribute": "href", "resolve": True}, ["http://forum.test/q/1?a=b&c"]),
        ("./h2/a/@href", ["1?a=b&c"]),
        ({"xpath": "count(i)"}, ["2"]),
        ({"xpath": "i = 'z' or (i = 'y' and not(b))"}, ["true"]),
        ("table", []),
    ],
)
def test_a_field_gives_a_value_for_each_match(field, expected):
    assert values({"name": "w", "select": ".new", "fields": {"f": field}}) == expected


@pytest.mark.parametrize("select", ["h2 a", "//h2/a", XPath("descendant::h2/a"), NodeFilter("a", with_ancestors="h2")])
def test_a_filter_is_css_xpath_or_a_node_filter(select):
    assert values(Watcher("w", select)) == ["First question", "Second"]


def test_a_watcher_is_limited_to_its_urls():
    watcher = Watcher("w", "h2", url=r"/questions/")
    assert len(watch(watcher)[0]) == 2
    assert watch(watcher, url="http://forum.test/users/") == ([], [])


def test_processors_run_in_order_on_each_node_and_can_search_inside_it():
    def first(node):
        yield "title", node.select_one("a")
        yield {"tags": node.xpath("i"), "absent": None, "children": len(node.children)}
        yield Request("never fetched by the job")

    found = values(Watcher("w", "div", [first, lambda node: ("parent", node.parent.tag), lambda node: None]))
    assert found == ["First question", '["x", "y"]', "4", "body", "Second", "[]", "1", "body"]


def test_lone_surrogates_in_names_and_values_are_replaced():
    assert watch(Watcher("w", ".next", lambda node: {"\udc80": "\ud800"}))[0] == [("w", "\ufffd", "\ufffd")]


@pytest.mark.parametrize("fail", [lambda node: 1 / 0, lambda node: sys.exit(), lambda node: "a bare string"])
def test_a_processor_that_fails_harms_nothing_else(fail):
    watchers = [Watcher("bad", "h2", [fail, lambda node: {"n": 1}]), Watcher("good", ".next")]
    page, plain = parse_html(PAGE, URL, Settings(watchers=watchers)), parse_html(PAGE, URL)
    assert list(page.extracts) == [("bad", "n", "1"), ("bad", "n", "1"), ("good", "text", "next")]
    [(reason, message)] = page.problems
    assert reason == "watcher_failed"
    assert message.startswith("bad: ")
    assert message.endswith("(and on 1 more nodes)")
    assert (page.links, page.digest) == (plain.links, plain.digest)


def test_a_processor_cannot_change_the_tree():
    def change(node):
        node.attrs.clear()
        node.children.clear()
        node.copy().remove("a")
        yield "text", node.text
        node.text = "changed"

    document = turbohtml.parse(PAGE)
    _, problems = run_watchers([Watcher("w", "div", change)], URL, document)
    assert "AttributeError" in problems[0][1]
    assert document.html == turbohtml.parse(PAGE).html


def test_endless_output_is_cut_off():
    endless = Watcher("endless", "h2", lambda node: itertools.repeat(("f", "x" * 1_000_000)))
    extracts, problems = watch(endless, Watcher("good", ".next"))
    assert [reason for reason, _ in problems] == ["extracts_too_large"]
    assert len(extracts) == 64
    assert extracts[-1] == ("good", "text", "next")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"select": "div["}, "invalid CSS selector"),
        ({"select": "//div["}, "invalid XPath"),
        ({"select": "//a[@b and contain(., 'c')]"}, "contain"),
        ({"select": "//a[contains(.)]"}, "contains"),
        ({"select": "//a[@b = $c]"}, "variable"),
        ({"select": "//a[svg:b]"}, "prefix"),
        ({"select": 3}, "expected a CSS selector"),
        ({"xpath": "//a"}, "not both"),
        ({"feilds": {}}, "did you mean fields"),
        ({"fields": ["a"]}, "must be a table"),
        ({"fields": {"f": "a >"}}, "field 'f': invalid CSS"),
        ({"fields": {"f": {"attr": "href"}}}, "field 'f': .*did you mean attribute"),
        ({"fields": {"f": {"first": "no"}}}, "first: expected true or false"),
        ({"follow": "a >"}, "follow: invalid CSS"),
        ({"url": "("}, "url: .* no regular expression"),
        ({"processors": ["no_such_module:f"]}, "cannot import"),
        ({"processors": "json:lods"}, "did you mean loads"),
        ({"processors": [lambda url, node: None]}, "one argument"),
        ({"processors": [3]}, "a processor is"),
    ],
)
def test_a_mistake_is_refused_with_its_place(change, message):
    with pytest.raises(UsageError, match=f"^watcher 'w': .*{message}"):
        Watcher.from_setting({"name": "w", "select": "a"} | change)


def test_a_watcher_travels_to_another_process():
    watcher = Watcher("w", NodeFilter("a", with_text="next"), lambda node: {"to": node.attr("href")}, fields={"t": {}})
    copy = cloudpickle.loads(cloudpickle.dumps(watcher))
    assert values(copy) == ["next", "?page=2"]
    assert json.dumps(copy.describe()) == json.dumps(watcher.describe())


def test_the_description_changes_with_the_code_and_not_with_the_process(tmp_path):
    def describe(tags, seed):
        code = f"Watcher('w', 'a', lambda node: {{'f': node.tag in {tags}}})"
        (tmp_path / "mine.py").write_text(f"from warcgraph.watch import Watcher\nwatcher = {code}")
        script = "from warcgraph.watch import Watcher; print(Watcher.from_setting('mine:watcher').describe())"
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, env=environment)

    assert describe("{'a', 'b', 'c'}", "1") == describe("{'a', 'b', 'c'}", "2") != describe("{'a', 'b', 'd'}", "1")


def extracted(html, watcher):
    return [value for _, _, value in parse_html(html, URL, Settings(watchers=[watcher])).extracts]


def test_resolve_without_an_attribute_gives_the_target_and_not_the_label():
    html = '<p><a href="/a">Label</a><a>No target</a><img src="/i.png"><cite>/written</cite><b></b>'
    watcher = Watcher("w", "p > *", fields={"link": {"resolve": True}})
    assert extracted(html, watcher) == [f"http://forum.test/{path}" for path in ("a", "i.png", "written")]


def test_follow_queues_frames_as_well_as_links():
    queued = []
    html = '<p><a href="/a">Label</a><b>Words</b><iframe src="/frame"></iframe>'
    extracted(html, Watcher("w", "p > *", follow=True, queue=queued.append))
    assert [request.url for request in queued] == ["http://forum.test/a", "http://forum.test/frame"]


def test_a_json_block_keeps_its_white_space():
    [block] = extracted('<script type="application/ld+json"> {"a": "x   y"} </script>', Watcher("w", "script"))
    assert json.loads(block) == {"a": "x   y"}


def test_generators_sets_and_bytes_are_stored_by_their_content():
    def process(node):
        return {"a": (each.text for each in node.select("i")), "b": [set("cab")], "c": "é".encode()}

    assert extracted(PAGE, Watcher("w", ".new", process)) == ['["x", "y"]', '[["a", "b", "c"]]', "é"]


def test_an_endless_value_is_a_failure_of_its_processor():
    _, [(reason, message)] = watch(Watcher("w", ".new", lambda node: ("n", itertools.count())))
    assert reason == "watcher_failed"
    assert "more than 1,000,000 items" in message


@pytest.mark.parametrize(
    ("selector", "hint"),
    [("a::text", "leave out"), ("a::attr(href)", "attribute ="), ("> a", ":scope"), ("a/@href", "key xpath")],
)
def test_the_selectors_of_other_tools_get_a_hint(selector, hint):
    with pytest.raises(UsageError, match=hint):
        Watcher("w", selector)


def test_a_tree_built_from_text_resolves_queries_in_the_given_charset():
    watcher = Watcher("w", "a", fields={"link": {"resolve": True}})
    extracts, _ = run_watchers([watcher], URL, turbohtml.parse('<a href="?q=中">'), "gbk")
    assert extracts == [("w", "link", f"{URL}?q=%D6%D0")]


@pytest.mark.parametrize(
    ("body", "content_type", "parser"),
    [
        ('<a href="?q=中">'.encode("gbk"), "application/xhtml+xml; charset=gbk", "html"),
        ('<a href="?q=中">'.encode("gbk"), "text/html; charset=gbk", "html-lxml"),
        (b'<a href="?q=&eacute;">', "text/html", "html"),
    ],
)
def test_a_resolved_field_equals_the_link(body, content_type, parser):
    watcher = Watcher("w", "a", fields={"link": {"resolve": True}})
    settings = Settings(watchers=[watcher], parsers={"enabled": [parser]})
    page = PageParser(settings).parse(Response(URL, body, 200, content_type))
    assert [value for _, _, value in page.extracts] == [link.dst for link in page.links] != []
