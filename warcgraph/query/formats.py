"""The export formats, each as pieces of bytes. DuckDB builds every line."""

from collections.abc import Iterator

from warcgraph.query.database import Database, sql_text
from warcgraph.query.quoting import csv_file, csv_text, xml_id, xml_text
from warcgraph.query.subgraph import edge_attributes, node_attributes
from warcgraph.urls.domains import domain_of

Files = dict[str, Iterator[bytes]]
"""By name within a folder; the empty name stands for the output itself. To be written one after the other."""

_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_REVERSED = """CASE WHEN regexp_matches(name, ':|^[0-9.]+$') THEN name
               ELSE array_to_string(list_reverse(string_split(name, '.')), '.') END"""


def gexf(database: Database, level: str) -> Files:
    def declare(owner: str, names: tuple[str, ...]) -> str:
        each = "".join(f'<attribute id="{owner}_{name}" title="{name}" type="{_type(name)}"/>\n' for name in names)
        return f'<attributes class="{owner}">\n{each}</attributes>\n'

    def values(owner: str, names: tuple[str, ...]) -> str:
        each = ", ".join(f"""'<attvalue for="{owner}_{name}" value="' || {name} || '"/>'""" for name in names)
        return f"'<attvalues>', {each}, '</attvalues></{owner}>'"

    def document() -> Iterator[bytes]:
        # Version 1.2 is the one that old and new releases of both Gephi and NetworkX read.
        yield (
            f'{_XML}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
            '<graph mode="static" defaultedgetype="directed">\n'
            f"{declare('node', of_nodes)}{declare('edge', of_edges)}<nodes>\n"
        ).encode()
        node = f"""'<node id="', key, '" label="', {xml_text("name")}, '">', {values("node", of_nodes)}"""
        yield from database.lines(f"concat({node})", "numbered_nodes")
        yield b"</nodes>\n<edges>\n"
        edge = """'<edge id="', rowid, '" source="', source, '" target="', target, '" weight="', links, '">'"""
        yield from database.lines(f"concat({edge}, {values('edge', of_edges)})", "numbered_edges")
        yield b"</edges>\n</graph>\n</gexf>\n"

    of_nodes, of_edges = node_attributes(level), edge_attributes(level)
    _number(database, level, key=xml_id("name", "id"))
    return {"": document()}


def graphml(database: Database, level: str) -> Files:
    def declare(owner: str, columns: dict[str, str]) -> str:
        return "".join(
            f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{_type(name)}"/>\n'
            for name in columns
        )

    def values(owner: str, columns: dict[str, str]) -> str:
        each = (f"""'<data key="{owner}_{name}">' || {value} || '</data>'""" for name, value in columns.items())
        return f"{', '.join(each)}, '</{owner}>'"

    def document() -> Iterator[bytes]:
        yield (
            f'{_XML}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
            f'{declare("node", of_nodes)}{declare("edge", of_edges)}<graph edgedefault="directed">\n'
        ).encode()
        yield from database.lines(f"""concat('<node id="', key, '">', {values("node", of_nodes)})""", "numbered_nodes")
        edge = f"""'<edge source="', source, '" target="', target, '">', {values("edge", of_edges)}"""
        yield from database.lines(f"concat({edge})", "numbered_edges")
        yield b"</graph>\n</graphml>\n"

    of_nodes = {"label": xml_text("name")} | {name: name for name in node_attributes(level)}
    of_edges = {"weight": "links"} | {name: name for name in edge_attributes(level)}
    _number(database, level, key=xml_id("name", "id"))
    return {"": document()}


def csv(database: Database, level: str) -> Files:
    _number(database, level, key=csv_text("name"))
    nodes = {"id": "key", "label": csv_text("name")} | {name: name for name in node_attributes(level)}
    edges = {"source": "source", "target": "target", "weight": "links"} | {
        name: name for name in edge_attributes(level)
    }
    return {
        "nodes.csv": csv_file(database, nodes, "numbered_nodes"),
        "edges.csv": csv_file(database, edges, "numbered_edges"),
    }


def commoncrawl(database: Database, level: str) -> Files:
    label = "name" if level == "page" else _REVERSED
    _number(database, level, key="id", order=label)
    for character in "\t\n\r":
        label = f"replace({label}, {sql_text(character)}, '%{ord(character):02X}')"
    columns, nodes = f"id, {label}", "numbered_nodes"
    if level == "domain":
        database.connection.create_function("domain_of", domain_of.__wrapped__)
        hosts = f"SELECT domain_of(name) AS name, count(*) AS hosts FROM {database.scan('hosts', ['name'])} GROUP BY 1"
        columns, nodes = f"{columns}, coalesce(hosts, 0)", f"{nodes} LEFT JOIN ({hosts}) USING (name) ORDER BY id"
    return {
        "vertices.txt.gz": database.lines(f"concat_ws('\t', {columns})", nodes),
        "edges.txt.gz": database.lines("concat_ws('\t', source, target)", "numbered_edges"),
    }


def _type(attribute: str) -> str:
    return {"label": "string", "pagerank": "double", "weight": "double"}.get(attribute, "long")


def _number(database: Database, level: str, key: str, order: str = "name") -> None:
    """Give nodes dense ids in `order`, and sort both tables by them. Files call a node by its `key`."""
    database.run(f"""
        CREATE TABLE numbered_nodes AS SELECT *, {"id" if level == "page" else key} AS key
        FROM (SELECT *, row_number() OVER (ORDER BY {order}, name) - 1 AS id FROM nodes) ORDER BY id""")
    database.run(f"""
        CREATE TABLE numbered_edges AS
        SELECT s.key AS source, t.key AS target, {", ".join(f"edges.{name}" for name in edge_attributes(level))}
        FROM edges JOIN numbered_nodes s ON src = s.name JOIN numbered_nodes t ON dst = t.name ORDER BY s.id, t.id""")
