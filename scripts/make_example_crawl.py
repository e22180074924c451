"""Write examples/crawl: a small crawl of invented sites, the same in every run.

Usage: python scripts/make_example_crawl.py [FOLDER]
"""

import io
import random
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from http import HTTPStatus
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

# Each neighbourhood: its sites, the best known first, and what they write about.
NEIGHBOURHOODS = [
    ("news blog gazette radio council library transit museum", "bridge harbour market tramway festival budget"),
    ("atlas tides weather birds trails stars geology rivers", "estuary glacier comet dunes marsh migration"),
    ("recipes bakery orchard spices garden seeds cheese tea", "sourdough quince saffron compost pickles harvest"),
    ("toolkit answers packages compiler editor forge testing", "parser cache index queue checksum scheduler"),
    ("workshop pottery weaving bicycles timber prints shop", "glaze loom dovetail spokes linocut lathe"),
]
SUBDOMAINS = ["sport.news.example", "docs.toolkit.example", "maps.atlas.example", "www.shop.example"]
BRIDGES = "blog>toolkit blog>recipes blog>workshop news>atlas weather>news garden>weather library>atlas shop>bakery"
BRIDGES += " editor>blog prints>museum bicycles>transit trails>bicycles tea>pottery forge>workshop recipes>news"
ANGLES = ["A guide to the", "Notes on the", "Revisiting the", "A year with the", "Questions about the", "Inside the"]
QUESTIONS = [
    "How do I read one record of a WARC file?",
    "Why does my parser lose the last link?",
    "Which charset wins, the header or the meta tag?",
    "Can a redirect have no body?",
    "When are two pages the same page?",
    "What does rel=nofollow change?",
]
LEGACY_PAGES = [
    ("pogoda", "windows-1251", "Погода на море", "Завтра ветер и дождь."),
    ("ocha", "Shift_JIS", "お茶の入れ方", "お湯を少し冷ましてから注ぎます。"),
    ("fromage", "ISO-8859-1", "Crème et fromage", "Affiné en cave, à déguster en été."),
    ("gwiazdy", "ISO-8859-2", "Gwiazdy zimą", "Księżyc świeci nad łąką."),
]
LEGACY_LINKS = {"pogoda": "weather", "ocha": "tea", "fromage": "cheese", "gwiazdy": "stars"}
REDIRECTS = [
    (301, "http://news.example/", "https://news.example/"),
    (302, "https://short.example/tides", "http://www.tides.example/"),
    (301, "http://www.tides.example/", "https://www.tides.example/"),
    (301, "https://www.tides.example/", "https://tides.example/"),
    (301, "https://blog.example/old-home", "https://blog.example/home"),
    (308, "https://blog.example/home", "https://blog.example/"),
    (302, "https://shop.example/basket", "https://shop.example/login"),
    (302, "https://shop.example/login", "https://shop.example/basket"),
]
BROKEN = [
    (404, "https://news.example/archive/2019"),
    (404, "https://blog.example/drafts/kiln"),
    (410, "https://docs.toolkit.example/v1/install"),
    (503, "https://transit.example/timetable"),
]
EXTRA_LINKS = {
    "news.example": '<a href="https://blog.example/">The harbour blog</a> <a href="/archive/2019">Archive</a>'
    ' <a href="https://short.example/tides">Tide tables</a>'
    ' <a rel="sponsored nofollow" href="https://ads.example/offer">Offer</a>',
    "blog.example": '<a rel="noopener" href="https://news.example/">Local news</a> <a href="/drafts/kiln">Kiln</a>'
    ' <a href="/old-home">Old home</a> <a rel="ugc nofollow" href="https://ads.example/">Comment</a>',
    "docs.toolkit.example": '<a href="/v1/install">Install version 1</a>',
    "transit.example": '<a href="/timetable">Timetable</a>',
    "shop.example": '<a href="/basket">Basket</a>',
    "answers.example": '<a href="/questions">Questions</a>',
}


@dataclass(frozen=True)
class Response:
    url: str
    body: bytes
    content_type: str | None = "text/html; charset=utf-8"
    status: int = 200
    location: str | None = None


def html(title: str, body: str, head: str = "") -> str:
    return f"<!doctype html><title>{title}</title>{head}<h1>{title}</h1>{body}"


def link(url: str, text: str) -> str:
    return f'<a href="{url}">{text}</a>'


def site(host: str, topics: list[str], articles: int, cited: list[str], chance: random.Random) -> Iterator[Response]:
    """A home page and its articles, which share the links to the `cited` hosts among them."""
    name = host.removesuffix(".example").replace(".", " ").capitalize()
    titles = {topic: f"{chance.choice(ANGLES)} {topic}" for topic in topics[:articles]}
    contents = "".join(f"<li>{link(f'/{topic}', title)}" for topic, title in titles.items())
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed.xml">' if host == "blog.example" else ""
    yield Response(f"https://{host}/", html(name, f"<ul>{contents}</ul>{EXTRA_LINKS.get(host, '')}", feed).encode())
    for number, (topic, title) in enumerate(titles.items()):
        sources = ", ".join(
            link(f"https://{other}/", chance.choice([other, other.split(".")[-2].capitalize(), f"more on the {topic}"]))
            for other in cited[number :: len(titles)]
        )
        picture = f'<img src="/{topic}.svg" alt="A drawing of the {topic}">' if number == 0 else ""
        text = f"<p>{name} has followed the {topic} for {chance.randrange(2, 40)} weeks.<p>{sources}"
        yield Response(f"https://{host}/{topic}", html(title, f"{picture}{text}<p>{link('/', 'Home')}").encode())


def linked_sites(chance: random.Random) -> Iterator[Response]:
    bridges = [[f"{name}.example" for name in pair.split(">")] for pair in BRIDGES.split()]
    for names, words in NEIGHBOURHOODS:
        hosts, topics = [f"{name}.example" for name in names.split()], words.split()
        for place, host in enumerate(hosts):
            others = [other for other in hosts if other != host]
            cited = [others[0], *chance.choices(others, [1 / rank for rank in range(2, len(hosts) + 1)], k=3)]
            cited += [dst for src, dst in bridges if src == host]
            subdomains = [sub for sub in SUBDOMAINS if sub.endswith(f".{host}")]
            chance.shuffle(topics)
            yield from site(host, topics, max(3, 6 - place), cited + subdomains, chance)
            for subdomain in subdomains:
                yield from site(subdomain, topics, 2, [host, others[0]], chance)


def questions() -> Iterator[Response]:
    for page, path in enumerate(("/questions", "/questions?page=2")):
        body = "".join(
            f'<div class="qbody"><h2>{link(f"/q/{number}", title)}</h2><span class="votes">{number * 3}</span></div>'
            for number, title in list(enumerate(QUESTIONS, 1))[page * 3 : page * 3 + 3]
        )
        body += '<a class="next" href="/questions?page=2">Next</a>' if page == 0 else ""
        yield Response(f"https://answers.example{path}", html("Questions", body).encode())
    for number, title in enumerate(QUESTIONS, 1):
        answer = f"<p>See {link('https://docs.toolkit.example/', 'the manual')}."
        yield Response(f"https://answers.example/q/{number}", html(title, answer).encode())


def special_pages(pages: list[Response]) -> Iterator[Response]:
    for name, charset, title, text in LEGACY_PAGES:
        body = f"<p>{text} {link(f'https://{LEGACY_LINKS[name]}.example/', title)}"
        yield Response(f"https://{name}.example/", html(title, body).encode(charset), f"text/html; charset={charset}")
        in_meta = html(f"{title} 2", body + link("/", title), f'<meta charset="{charset}">')
        yield Response(f"https://{name}.example/2", in_meta.encode(charset), "text/html")
    for status, url, location in REDIRECTS:
        yield Response(url, b"", None, status, location)
    for status, url in BROKEN:
        yield Response(url, html(HTTPStatus(status).phrase, link("/", "Home")).encode(), status=status)
    refresh = '<meta http-equiv="refresh" content="0; url=https://radio.example/">'
    yield Response("https://gazette.example/listen", html("Moved", "", refresh).encode())

    posts = "".join(f"<item><link>{page.url}</link></item>" for page in pages if "//blog." in page.url)
    feed = f'<?xml version="1.0"?><rss version="2.0"><channel><title>Blog</title>{posts}</channel></rss>'
    yield Response("https://blog.example/feed.xml", feed.encode(), "application/rss+xml")
    places = "".join(f"<url><loc>{page.url}</loc></url>" for page in pages if "//news." in page.url)
    sitemap = f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</urlset>'
    yield Response("https://news.example/sitemap.xml", sitemap.encode(), "application/xml")
    yield Response("https://news.example/robots.txt", b"User-agent: *\nDisallow: /drafts/\n", "text/plain")
    for radius, page in enumerate([page for page in pages if b"<img" in page.body][:6], 3):
        drawing = f'<svg xmlns="http://www.w3.org/2000/svg"><circle cx="9" cy="9" r="{radius}"/></svg>'
        yield Response(f"{page.url}.svg", drawing.encode(), "image/svg+xml")


def copies(pages: list[Response]) -> Iterator[Response]:
    """Exact duplicates from a second visit and from other addresses; content duplicates that differ in a comment."""
    homes = {page.url.split("/")[2].removesuffix(".example"): page for page in pages if page.url.endswith(".example/")}
    yield from (homes[name] for name in ("news", "blog", "atlas", "recipes", "toolkit", "workshop"))
    for name, count in (("news", 5), ("recipes", 3), ("atlas", 2), ("library", 1)):
        yield from (replace(homes[name], url=f"{homes[name].url}?from=mail{number}") for number in range(count))
    for name, count in (("shop", 8), ("answers", 4), ("weather", 2)):
        for visit in range(count):
            body = homes[name].body + f"<!-- visit {visit} -->".encode()
            yield replace(homes[name], url=f"{homes[name].url}?visit={visit}", body=body)


def write_archive(path: Path, start: datetime, responses: list[Response]) -> None:
    def headers(number: int) -> dict[str, str]:
        record_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{path.name}/{number}")
        moment = start + timedelta(seconds=7 * number)
        return {"WARC-Record-ID": f"<{record_id.urn}>", "WARC-Date": f"{moment.isoformat()}Z"}

    with path.open("wb") as stream:
        writer = WARCWriter(stream, gzip=True)
        about = io.BytesIO(b"software: make_example_crawl.py\r\ndescription: Invented sites\r\n")
        writer.write_record(writer.create_warc_record("", "warcinfo", about, warc_headers_dict=headers(0)))
        for number, response in enumerate(responses, 1):
            fields = {"Content-Type": response.content_type, "Location": response.location}
            http = StatusAndHeaders(
                f"{response.status} {HTTPStatus(response.status).phrase}",
                [
                    *((name, value) for name, value in fields.items() if value),
                    ("Content-Length", str(len(response.body))),
                ],
                protocol="HTTP/1.1",
            )
            body = io.BytesIO(response.body)
            writer.write_record(
                writer.create_warc_record(
                    response.url, "response", body, warc_headers_dict=headers(number), http_headers=http
                )
            )


def main(folder: Path) -> None:
    pages = list(linked_sites(random.Random(7)))
    folder.mkdir(parents=True, exist_ok=True)
    half = len(pages) // 2
    write_archive(folder / "crawl-1.warc.gz", datetime(2026, 1, 12, 9), pages[:half])
    write_archive(folder / "crawl-2.warc.gz", datetime(2026, 1, 13, 9), [*pages[half:], *questions()])
    write_archive(folder / "crawl-3.warc.gz", datetime(2026, 2, 9, 9), [*special_pages(pages), *copies(pages)])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "examples" / "crawl")
