import gzip

import pytest

from warcgraph.parsers import PageParser, Response
from warcgraph.settings import Settings

PARSER = PageParser(Settings(text=True))
SITEMAP = b"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">
    <url><loc> http://h.test/a?b=1&amp;c=2 </loc><i:image><i:loc>/no.png</i:loc></i:image></url>
    <url><loc><![CDATA[http://h.test/d?e&f]]></loc></url><url><loc/></url></urlset>"""


def parse(body, content_type="application/xml", url="http://h.test/dir/x"):
    return PARSER.parse(Response(url, body.encode() if isinstance(body, str) else body, 200, content_type))


def links(page):
    return [(link.dst.removeprefix("http://h.test"), link.anchor, link.rel) for link in page.links]


def test_rss_gives_the_site_entries_and_enclosures():
    page = parse(
        """<rss xmlns:m="urn:media"><channel><title>News</title><link>/</link>
        <item><m:title>No</m:title><title>One</title><link>1</link><enclosure url="/1.mp3"/></item>
        <item><title>Two</title><guid>http://h.test/2</guid></item>
        <item><guid isPermaLink="false">http://h.test/no</guid></item></channel></rss>""",
        "application/rss+xml",
    )
    assert links(page) == [
        ("/", "News", None),
        ("/dir/1", "One", None),
        ("/1.mp3", None, "enclosure"),
        ("/2", "Two", None),
    ]
    assert (page.parser, page.title, page.columns["text"]) == ("feed", "News", "News\nOne\nTwo")
    assert {link.kind for link in page.links} == {"feed"}


def test_atom_follows_xml_base():
    page = parse(
        """<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/"><link rel="self" href="feed"/>
        <entry xml:base="2026/"><title>A <b>post</b></title><link href="a"/></entry></feed>"""
    )
    assert links(page) == [("/blog/feed", None, "self"), ("/blog/2026/a", "A post", None)]


def test_rss_1_has_its_items_beside_the_channel():
    page = parse(
        """<rdf:RDF xmlns:rdf="urn:rdf" xmlns="http://purl.org/rss/1.0/"><channel><link>/</link></channel>
        <item><title>One</title><link>/1</link></item></rdf:RDF>"""
    )
    assert links(page) == [("/", None, None), ("/1", "One", None)]


def test_a_feed_that_is_not_well_formed_loses_nothing():
    body = """
        <?xml version="1.0" encoding="koi8-r"?>
        <rss><item><title>да &eacute; & co</title><link>/?a&b=1</link></item><it"""
    page = parse(body.encode("koi8-r"))
    assert (links(page), page.charset) == ([("/?a&b=1", "да é & co", None)], "koi8-r")


@pytest.mark.parametrize("fault", ["\x01", "</b>", "a < b", "<p class=x></p>", "]]>", "<!DOCTYPE html>", "&#xZ;"])
def test_a_fault_in_one_entry_does_not_change_the_next(fault):
    page = parse(f"<rss><channel><item><x>{fault}</x></item><item><link>/?a&amp;b</link></item></channel></rss>")
    assert (links(page), page.problems) == ([("/?a&b", None, None)], [])


def test_entries_that_a_fault_hides_are_reported():
    page = parse(f"<rss><item><link>/1</link></item>{'<b>' * 3000}<item><link>/2</link></item></rss>")
    assert (len(page.links), page.problems[0][0]) == (1, "partly_parsed")


def test_entities_are_neither_loaded_nor_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    page = parse(
        f"""<!DOCTYPE rss [<!ENTITY e SYSTEM "{secret.as_uri()}"><!ENTITY x "long">]>
        <rss><item><title>&e; &x;</title><link>/1</link></item></rss>"""
    )
    assert links(page) == [("/1", "&e; &x;", None)]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (SITEMAP, "text/xml"),
        (SITEMAP, "text/plain"),
        (SITEMAP.decode().encode("utf-16"), None),
        (gzip.compress(SITEMAP[:200]) + gzip.compress(SITEMAP[200:]), "application/x-gzip"),
        (gzip.compress(SITEMAP)[:-4], "application/octet-stream"),
    ],
    ids=["XML", "as text", "UTF-16", "gzipped", "cut off"],
)
def test_a_sitemap_gives_its_pages(body, content_type):
    page = parse(body, content_type)
    assert [link[:2] for link in page.links] == [
        ("http://h.test/a?b=1&c=2", "sitemap"),
        ("http://h.test/d?e&f", "sitemap"),
    ]
    assert (page.parser, page.left_out) == ("sitemap", {"empty": 1})


def test_a_long_index_gives_all_its_sitemaps():
    entries = "".join(f"<sitemap><loc>/{n}.xml</loc></sitemap>" for n in range(5000))
    assert [dst for dst, *_ in links(parse(f"<sitemapindex>{entries}</sitemapindex>"))] == [
        f"/{n}.xml" for n in range(5000)
    ]


def test_a_sitemap_that_unzips_past_the_limit_is_an_error():
    page = parse(gzip.compress(b"<urlset>" + b" " * (65 << 20), 1), "application/gzip")
    assert "larger than 64 MB" in page.problems[0][1]


def test_only_robots_txt_has_sitemap_lines():
    body = "\ufeffSitemap: http://h.test/a.xml\r\n# Sitemap: /no\rSITEMAP :/b.xml # note\nDisallow: /x"
    assert links(parse(body, "text/plain", "http://h.test/robots.txt")) == [
        ("/a.xml", None, None),
        ("/b.xml", None, None),
    ]
    page = parse(body, "text/plain", "http://h.test/notes/robots.txt")
    assert (page.parser, len(page.links), page.columns["text"]) == ("text", 0, body[1:])
