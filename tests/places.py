"""Where the tests find the checkout's files and the installed commands."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SCRIPTS = CHECKOUT / "scripts"
EXAMPLES = CHECKOUT / "examples"
EXAMPLE_CRAWL = EXAMPLES / "crawl"
SHARED = CHECKOUT.parent / "shared"

WARCGRAPH = Path(sys.executable).with_name("warcgraph")
WARCIO = Path(sys.executable).with_name("warcio")
