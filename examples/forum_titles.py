"""Prints a forum's question titles, page after page: python forum_titles.py URL"""

import sys

from warcgraph.spider import Spider
from warcgraph.watch import Watcher

questions = Watcher("questions", "div.qbody", fields={"title": "h2 > a"})
paging = Watcher("paging", "a.next", follow=True)
spider = Spider(watchers=[questions, paging], follow_links=False, max_depth=1000)

for visit in spider.crawl(sys.argv[1]):
    for _watcher, _field, title in visit.extracts:
        print(title)
