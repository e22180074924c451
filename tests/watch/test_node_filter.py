import html

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from warcgraph.watch import NodeFilter, Watcher, run_watchers

PAGE = """<main><section>
<div id=1 class="a b" title=t> Hel <b>bold</b> lo <!-- note --><i></i></div>
<div id=2 class=a lang=en @click=go><p><b></b></p><div id=3 hidden><i></i>Hello world</div></div>
</section></main><div id=4><o:p></o:p></div><svg id=5 viewBox="0 0 1 1"></svg>"""


def ids(node_filter, page=PAGE):
    watcher = Watcher("w", node_filter, fields={"id": {"attribute": "id"}})
    extracts, problems = run_watchers([watcher], "http://t/", turbohtml.parse(page))
    assert problems == []
    return "".join(value for _, _, value in extracts)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, "1234"),
        ({"with_values": {"class": "a"}}, "2"),
        ({"with_values": {"class": "a", "lang": "de"}}, ""),
        ({"without_values": {"class": "a", "TITLE": "t"}}, "34"),
        ({"with_attributes": ["class", "@click"]}, "2"),
        ({"without_attributes": ["title", "hidden"]}, "24"),
        ({"with_any_attribute": ["title", "hidden"]}, "13"),
        ({"with_text": "Hello"}, "13"),
        ({"with_text": ["Hello", "note"]}, "1"),
        ({"with_text": "bold"}, ""),
        ({"with_text": "hello"}, ""),
        ({"without_text": ["world", "note"]}, "24"),
        ({"with_children": ["b", "i"]}, "1"),
        ({"without_children": ["b", "o:p"]}, "23"),
        ({"with_any_child": ["p", " ", "I"]}, "123"),
        ({"with_ancestors": ["main", "div"]}, "3"),
        ({"without_ancestors": ["div", "table"]}, "124"),
        ({"with_ancestors": "main", "with_attributes": "class", "without_text": "Hel"}, "2"),
    ],
)
def test_all_conditions_must_hold(conditions, expected):
    assert ids(NodeFilter("div", **conditions)) == expected


def test_names_match_in_any_case():
    assert ids(NodeFilter("SVG", with_attributes="viewBox")) == "5"


def test_a_search_includes_its_root_and_sees_the_ancestors_above():
    def search(node):
        return [("id", found.attr("id")) for found in node.select(NodeFilter("div", with_ancestors="main"))]

    extracts, _ = run_watchers([Watcher("w", "[lang]", search)], "http://t/", turbohtml.parse(PAGE))
    assert [value for _, _, value in extracts] == ["2", "3"]


@given(st.text("ab'\"[]()$:<&\\", min_size=1))
def test_any_text_stays_text(text):
    page = f'<p id=1 title="{html.escape(text)}">{html.escape(text)}<p id=2 title=c>c'
    assert ids(NodeFilter("p", with_values={"title": text}), page) == ids(NodeFilter("p", with_text=text), page) == "1"
