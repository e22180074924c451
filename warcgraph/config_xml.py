"""Users' XML configuration files. External entities are never loaded."""

from lxml import etree

from warcgraph import storage
from warcgraph.errors import UsageError

_SIZE_LIMIT = 16 << 20


def read_config_xml(path: str) -> etree._Element:
    """The root element, without comments and namespaces."""
    name = storage.redact(path)
    if storage.stat(path) is None:
        raise UsageError(f"{name}: no such file")
    with storage.open_file(path) as stream:
        content = stream.read(_SIZE_LIMIT + 1)
    if len(content) > _SIZE_LIMIT:
        raise UsageError(f"{name}: larger than {_SIZE_LIMIT >> 20} MB, so no configuration file")
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{name}: not well-formed XML, or it needs an external entity: {error.msg}") from error
    for element in root.iter():
        element.tag = etree.QName(element).localname
    return root


def place_of(name: str, element: etree._Element) -> str:
    return f"{name}, line {element.sourceline}"
