"""SQL expressions that keep crawled text as text in each output format."""

from collections.abc import Iterator, Mapping

from warcgraph.query.database import Database

_STARTS_FORMULA = r"^([\t\r\n]|[\s\p{Z}\p{C}]*[-=+@＝＋－＠])"
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_MOVES_CURSOR = r"[\p{Cc}\p{Zl}\p{Zp}\x{202a}-\x{202e}\x{2066}-\x{2069}]"


def csv_text(column: str) -> str:
    """Always quoted, for spreadsheets that also split at semicolons; with an apostrophe before any formula."""
    guard = f"CASE WHEN regexp_matches({column}, '{_STARTS_FORMULA}') THEN '''' ELSE '' END"
    return f"""'"' || {guard} || replace({column}, '"', '""') || '"'"""


def csv_file(database: Database, columns: Mapping[str, str], source: str) -> Iterator[bytes]:
    """`columns` maps each heading to an expression that is safe in a CSV field."""
    yield f"{','.join(columns)}\n".encode()
    yield from database.lines("concat(" + ", ',', ".join(columns.values()) + ")", source)


def xml_text(column: str) -> str:
    """For an attribute or element. XML cannot hold most control characters at all, so they become U+FFFD."""
    escaped = f"regexp_replace({column}, '{_NOT_IN_XML}', '\ufffd', 'g')"
    for character, reference in _XML_ESCAPES.items():
        escaped = f"replace({escaped}, chr({ord(character)}), '{reference}')"
    return escaped


def xml_id(name: str, number: str) -> str:
    """Like `xml_text`, but names that differ only in control characters stay apart."""
    return f"concat({xml_text(name)}, CASE WHEN regexp_matches({name}, '{_NOT_IN_XML}') THEN '#' || {number} END)"


def terminal_text(column: str) -> str:
    return f"regexp_replace(coalesce({column}, ''), '{_MOVES_CURSOR}', '\ufffd', 'g')"
