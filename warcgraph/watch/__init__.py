"""Watchers pull fields out of pages, in the job and in the spider."""

from warcgraph.watch.node import Node
from warcgraph.watch.node_filter import NodeFilter
from warcgraph.watch.request import Request
from warcgraph.watch.run import run_watchers
from warcgraph.watch.selector import XPath
from warcgraph.watch.watcher import Watcher

__all__ = ["Node", "NodeFilter", "Request", "Watcher", "XPath", "run_watchers"]
