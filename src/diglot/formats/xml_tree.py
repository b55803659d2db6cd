"""Parsing XML safely, and building it."""

from lxml import etree

from diglot.formats.characters import one_line
from diglot.formats.source import Source

Element = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def parse(source: Source, root_name: str, title: str) -> Element:
    """The root element. A DTD may be named, but is never opened, and no entity of one is expanded."""
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    # Editors leave empty lines above the declaration, where XML allows none.
    data = source.data.lstrip()
    skipped_lines = source.data.count(b"\n", 0, len(source.data) - len(data))
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        cause = error.msg.rpartition(", line ")[0] or error.msg
        raise source.error((error.lineno or 1) + skipped_lines, f"not well-formed XML: {cause}") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise source.error(1, "declares XML entities, which diglot does not expand")
    for entry in parser.error_log:
        if entry.type_name == "WAR_UNDECLARED_ENTITY":
            raise source.error(entry.line + skipped_lines, f"{entry.message}; write the character itself")
    for element in root.iter() if skipped_lines else ():
        element.sourceline = (element.sourceline or 1) + skipped_lines  # type: ignore[misc]
    if local_name(root) != root_name:
        raise source.error(
            root.sourceline, f"not {title}: the root is <{local_name(root)}>, not <{root_name}>"
        )
    return root


def required(element: Element, attribute: str) -> str:
    value = element.get(attribute)
    if value is None:
        raise ValueError(f"<{local_name(element)}> has no {attribute}")
    return value


def add(parent: Element, tag: str, attributes: dict[str, str | None] | None = None) -> Element:
    """A new last child, on a line of its own, with those attributes that have a value."""
    known = {name: one_line(value) for name, value in (attributes or {}).items() if value is not None}
    child = etree.SubElement(parent, tag, known)
    parent.text = parent.text or "\n"
    child.tail = "\n"
    return child


def serialised(root: Element, encoding: str = "UTF-8", doctype: str = "") -> bytes:
    head = f'<?xml version="1.0" encoding="{encoding}"?>\n' + (f"{doctype}\n" if doctype else "")
    return f"{head}{etree.tostring(root, encoding='unicode')}\n".encode(encoding)
