import logging
import pickle

import pytest

from warcgraph.errors import UsageError
from warcgraph.parsers import ParserConfig, ParserRegistry
from warcgraph.settings import Settings

NUTCH = """<?xml version="1.0"?>
<parse-plugins>
  <mimeType name="*"><plugin id="parse-tika"/></mimeType>
  <mimeType name="text/html"><plugin id="text"/></mimeType>
  <mimeType name="text/html"><plugin id="parse-html"/><plugin id="second" order="1"/></mimeType>
  <mimeType name="text/xml"><plugin id="parse-tika"/><plugin id="feed"/></mimeType>
  <mimeType name="application/x-gzip"><plugin id="parse-zip"/></mimeType>
  <mimeType name="application/javascript"><plugin id="parse-js"/><plugin id="ours"/></mimeType>
  <aliases>
    <alias name="parse-html" extension-id="org.apache.nutch.parse.html.HtmlParser"/>
    <alias name="parse-tika" extension-id="org.apache.nutch.parse.tika.TikaParser"/>
    <alias name="parse-js" extension-id="JSParser"/>
    <alias name="second" extension-id="html-lxml"/>
    <alias name="ours" extension-id="org.example.Parser"/>
  </aliases>
</parse-plugins>
"""


def test_a_nutch_file_loads_with_one_warning_and_is_not_needed_again(tmp_path, caplog):
    (path := tmp_path / "parse-plugins.xml").write_text(NUTCH)
    config = ParserConfig.from_setting(path)
    path.unlink()
    found = ParserRegistry(Settings(parsers=pickle.loads(pickle.dumps(config))))
    assert found.for_type("text/html") == ["html-lxml", "html"]
    assert found.for_type("text/xml") == ["sitemap", "feed"]
    assert found.for_type("application/x-gzip") == ["sitemap"]
    assert found.for_type("application/javascript") == found.for_type("image/png") == ["binary"]
    assert found.get("parse-html") is found.get("html")
    assert [(each.levelno, each.getMessage().rpartition(": ")[2]) for each in caplog.records] == [
        (logging.WARNING, "parse-zip, parse-js, ours")
    ]
    assert ParserConfig.from_setting(config.describe()) == config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('id="parse-html"/><', 'id="parse-htlm"/><', "line 5: unknown parser 'parse-htlm'; did you mean parse-html"),
        ('<plugin id="text"/>', '<plugins id="text"/>', "line 4: unknown element 'plugins'; did you mean plugin"),
        ('order="1"', 'order="first"', "line 5: order must be"),
        ('id="text"', "", "line 4: <plugin> needs the attribute id"),
        ("</aliases>", "", "not well-formed"),
        ("parse-plugins>", "urlNormalizer>", "expected <parse-plugins>"),
    ],
)
def test_a_mistake_in_a_nutch_file_is_refused_with_its_line(tmp_path, old, new, message):
    (path := tmp_path / "parse-plugins.xml").write_text(NUTCH.replace(old, new))
    with pytest.raises(UsageError, match=message):
        Settings(parsers=path)
