"""One response in, one page out: choose a parser, fall back, and apply the rules that all parsers share."""

import dataclasses
from collections import Counter

from warcgraph.parsers.catalog import BUILT_IN
from warcgraph.parsers.digest import digest_page
from warcgraph.parsers.foreign import parse_guarded, storable
from warcgraph.parsers.links import HTTP, LinkRules
from warcgraph.parsers.page import Links, ParsedPage
from warcgraph.parsers.parser import Content, Response
from warcgraph.parsers.processors import extra_columns
from warcgraph.parsers.registry import ParserNotFound, ParserRegistry
from warcgraph.parsers.sniff import media_type
from warcgraph.settings import Settings
from warcgraph.urls.resolve import Resolver, authority_and_host, trim, without_surrogates

_MESSAGE_LIMIT = 500
_NO_BASE = Resolver("")


class PageParser:
    """Build it once and use it for many pages, from one thread at a time."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings = settings or Settings()
        self.registry = ParserRegistry(settings)
        self._rules = LinkRules(settings.normalizer, settings.keep_nofollow)
        self._columns = extra_columns(settings)
        self._processors = {spec.column: spec.start() for spec in settings.text_processors}

    def parse(self, response: Response) -> ParsedPage:
        """Never raises: a page that no parser can read has `problems`, its `Location` link and the exact digest."""
        try:
            parser_ids = self.registry.for_page(response.url, response.content_type, response.body)
        except ParserNotFound as error:
            return self._page(response, None, Content(problems=[("parser_not_found", str(error))]))
        failures = []
        for parser_id in parser_ids:
            try:
                return self._page(response, parser_id, self._read(parser_id, response))
            except Exception as error:
                failures.append(_describe(parser_id, error))
        return self._page(response, None, Content(problems=[("parse_failed", "; ".join(failures))]))

    def parse_unread(self, response: Response, sha256: str) -> ParsedPage:
        """For a body that is not at hand: the `Location` link and the exact digest."""
        return self._page(dataclasses.replace(response, sha256=sha256), None, Content())

    def wants_body(self, url: str, content_type: str | None, head: bytes) -> bool:
        """Whether a parser would read the body that starts with `head`, and not only hash it."""
        try:
            return self.registry.for_page(url, content_type, head)[0] != "binary"
        except ParserNotFound:
            return False

    def _read(self, parser_id: str, response: Response) -> Content:
        parser = self.registry.get(parser_id)
        if parser_id in BUILT_IN:
            return parser.parse(response)
        return parse_guarded(parser, response, self.registry.config.timeout)

    def _page(self, response: Response, parser_id: str | None, content: Content) -> ParsedPage:
        recorded, resolved = without_surrogates(response.url), _NO_BASE.resolve(response.url)
        address = resolved or recorded
        is_http = resolved and resolved.startswith(HTTP)
        url = (is_http and self._settings.normalizer.normalize(address)) or recorded
        authority, host = authority_and_host(url)
        links, left_out, location = self._links(response, address, content)
        problems = list(content.problems)
        return ParsedPage(
            url=url,
            authority=authority,
            host=host,
            content_type=media_type(response.content_type),
            charset=content.charset,
            title=content.title,
            location=location,
            parser=parser_id,
            digest=digest_page(self._settings, response, content.essence),
            links=links,
            left_out=left_out,
            columns=self._process(content.text, url, problems) if self._columns else {},
            extracts=content.extracts,
            problems=problems,
        )

    def _links(self, response: Response, address: str, content: Content) -> tuple[Links, Counter[str], str | None]:
        base = address
        if content.base is not None:
            declared = Resolver(address, content.charset).resolve(content.base)
            base = declared if declared and not declared.startswith(("data:", "javascript:")) else address
        links, left_out = self._rules.apply(content.links, base, content.charset)
        if response.location is None:
            return links, left_out, _last_meta_location(links)
        # A header knows nothing of the page's base and charset.
        header, header_left_out = self._rules.apply([(response.location, "location", None, None)], address)
        location = header.dst[0] if header else without_surrogates(trim(response.location)) or None
        return header + links, header_left_out + left_out, location

    def _process(self, text: str | None, url: str, problems: list[tuple[str, str]]) -> dict[str, str | None]:
        columns: dict[str, str | None] = dict.fromkeys(self._columns)
        if text is None:
            return columns
        if self._settings.text:
            columns["text"] = text
        for column, process in self._processors.items():
            try:
                columns[column] = storable(process(text, url))
            except (Exception, SystemExit) as error:
                problems.append(("text_processor_failed", _describe(column, error)))
        return columns


def parse_html(html: bytes | str, url: str, settings: Settings | None = None) -> ParsedPage:
    """One page. For many, keep a `PageParser`."""
    if isinstance(html, str):
        return PageParser(settings).parse(
            Response(url, storable(html).encode(), content_type="text/html;charset=utf-8")
        )
    return PageParser(settings).parse(Response(url, html))


def _last_meta_location(links: Links) -> str | None:
    return dict(zip(links.kind, links.dst, strict=True))["meta_location"] if "meta_location" in links.kind else None


def _describe(name: str, error: BaseException) -> str:
    return storable(f"{name}: {type(error).__name__}: {error}"[:_MESSAGE_LIMIT])
