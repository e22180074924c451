import codecs
import re

import pytest

from warcgraph.parsers import PageParser, Response
from warcgraph.settings import Settings

PARSERS = [PageParser(Settings(parsers={"types": {"text/html": [name]}})) for name in ("html", "html-lxml")]


@pytest.fixture(params=PARSERS, ids=["html", "html-lxml"])
def parse(request):
    return lambda body, header="text/html": request.param.parse(Response("http://h.test/", body, 200, header))


@pytest.mark.parametrize(
    ("start", "header", "codec", "charset"),
    [
        (codecs.BOM_UTF8 + b"<meta charset=koi8-r>", "; charset=gbk", "utf-8", "utf-8"),
        (codecs.BOM_UTF16_BE, "; charset=gbk", "utf-16-be", "utf-16be"),
        (b"<meta charset=koi8-r>", ';CHARSET="CP1251"', "cp1251", "windows-1251"),
        (b"<meta charset=koi8-r>", "; charset=nonsense", "koi8-r", "koi8-r"),
        (b"<!--" + b" " * 5000 + b"--><meta charset=koi8-r>", "", "koi8-r", "koi8-r"),
        (b" " * 5000 + b"<script>'<meta charset=gbk>'</script><meta charset=koi8-r>", "", "koi8-r", "koi8-r"),
        (b" " * 5000 + b"<link charset=gbk>" + b" " * 500 + b"<meta charset=koi8-r>", "", "koi8-r", "koi8-r"),
        (b"<meta charset=nonsense>", "", "utf-8", "utf-8"),
        (b"<meta charset=iso-2022-kr>", "; charset=hz-gb-2312", "utf-8", "utf-8"),
    ],
    ids=[
        "mark",
        "UTF-16 mark",
        "header",
        "unknown header",
        "late meta",
        "in a script",
        "link",
        "unknown meta",
        "refused labels",
    ],
)
def test_the_first_source_that_names_a_charset_wins(parse, start, header, codec, charset):
    page = parse(start + "<title>Привет</title>".encode(codec), "text/html" + header)
    assert (page.charset, page.title) == (charset, "Привет")


def test_labels_mean_what_they_do_in_a_browser(parse):
    page = parse(b"<title>\x80\x81</title>", "text/html; charset=ISO-8859-1")
    assert (page.charset, page.title) == ("windows-1252", "€\x81")


def test_bytes_that_the_charset_lacks_are_replaced(parse):
    assert parse(b"<title>a\xffb</title>", "text/html; charset=utf-8").title == "a\ufffdb"


def test_a_stray_byte_does_not_undo_utf_8(parse):
    assert parse("<title>Größe über Maß</title>".encode() + b"\xa9 2026").title == "Größe über Maß"


@pytest.mark.parametrize("title", ["Café menu", "© 2026 Acme", "It’s here", "Größe"])
def test_a_few_undeclared_bytes_are_read_as_windows_1252(parse, title):
    assert parse(f"<title>{title}</title>".encode("cp1252")).title == title


def test_utf_8_that_is_cut_off_in_a_character_is_still_utf_8(parse):
    page = parse("<title>Größe</title>€".encode()[:-1])
    assert (page.charset, page.title) == ("utf-8", "Größe")


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("cp1251", "Сегодня в городе открылась новая библиотека, и жители очень рады этому событию."),
        ("cp1252", "Die Bücherei öffnet täglich für Schüler, außer an Feiertagen. Schöne Grüße."),
        ("shift_jis", "今日は新しい図書館が開館しました。市民はとても喜んでいます。"),
        ("gbk", "今天市里新开了一家图书馆，市民们都非常高兴，纷纷前来借书。"),
        ("euc-kr", "오늘 시내에 새 도서관이 문을 열었고 시민들은 매우 기뻐했습니다."),
        ("iso2022_jp", "今日は新しい図書館が開館しました。"),
    ],
)
def test_an_undeclared_charset_is_detected_behind_long_scripts(parse, codec, text):
    assert parse(f"<script>{'var a;' * 5000}</script><title>{text}</title><p>{text}".encode(codec)).title == text


def test_the_html5lib_cases_get_their_charsets(shared):
    cases = [
        case
        for path in (shared / "data/vectors/encoding").glob("*.dat")
        for case in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", path.read_bytes(), re.DOTALL)
    ]
    assert len(cases) > 80
    for body, label in cases:
        found = PARSERS[0].parse(Response("http://h.test/", body)).charset
        # The cases end with windows-1252 where nothing is declared; here valid UTF-8 comes first.
        allowed = {"windows-1252", "utf-8"} if label.lower() == b"windows-1252" else {label.decode().lower()}
        assert found in allowed, body[:200]
