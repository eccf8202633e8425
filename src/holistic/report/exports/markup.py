"""XML whose attributes may hold any name."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """Characters that XML cannot hold, even as entities, become backslash escapes."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)


def xml_text(element: Element) -> str:
    element.tail = "\n"
    ElementTree.indent(element)
    return xml_safe(ElementTree.tostring(element, encoding="unicode"))
