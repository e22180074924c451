"""A small spider, for a site or a few: it fetches pages into a WARC and runs watchers on them."""

from warcgraph.spider.page import Page
from warcgraph.spider.repository import UrlRepository
from warcgraph.spider.results import Summary, Visit
from warcgraph.spider.spider import Spider
from warcgraph.spider.visitors import ArchiveVisitor, SiteVisitor
from warcgraph.watch import Request

__all__ = ["ArchiveVisitor", "Page", "Request", "SiteVisitor", "Spider", "Summary", "UrlRepository", "Visit"]
