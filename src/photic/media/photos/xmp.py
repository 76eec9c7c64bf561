"""Small changes to XMP packets, made in the text so that the rest stays byte for byte."""

import re

_RDF = re.compile(rb"<rdf:RDF\b[^<>]*>(.*)</rdf:RDF>", re.DOTALL)
_LIST_ITEM = re.compile(rb"<rdf:li\b(?:(?!<rdf:li\b).)*?</rdf:li>", re.DOTALL)
_NAMESPACE = re.compile(rb"""\sxmlns:[\w.-]+=(?:"[^"]*"|'[^']*')""")


def without(packet: bytes, name: bytes) -> bytes:
    """The packet less the properties that match `name`, as attributes or as elements."""
    packet = re.sub(rb"""\s%b=(?:"[^"]*"|'[^']*')""" % name, b"", packet)
    return re.sub(rb"<(%b)[\s>](?:(?!<\1[\s>]).)*?</\1>" % name, b"", packet, flags=re.DOTALL)


def without_old_picture(packet: bytes) -> bytes:
    """Less its thumbnails, and Ultra HDR's two mentions of a gain map: an item and a version."""
    packet = _LIST_ITEM.sub(
        lambda item: b"" if re.search(rb"Semantic(=.|>)GainMap", item[0]) else item[0], packet
    )
    packet = without(packet, rb"(?:hdrgm:\w+|x[am]p:Thumbnails)")
    return packet if b"hdrgm:" in packet else without(packet, b"xmlns:hdrgm")


def merged(packet: bytes, extension: bytes) -> bytes:
    """One packet with the properties of a JPEG's main and extended XMP."""
    main, extra = _RDF.search(packet), _RDF.search(extension)
    if not main or not extra:
        return packet
    outer = [
        name for name in _NAMESPACE.findall(extension, 0, extra.start(1)) if name not in extra[1]
    ]
    added = extra[1].replace(
        b"<rdf:Description", b"<rdf:Description" + b"".join(dict.fromkeys(outer))
    )
    return without(packet[: main.end(1)], b"xmpNote:HasExtendedXMP") + added + packet[main.end(1) :]


def pointing_to(digest: bytes) -> bytes:
    """A main packet that only names its extension."""
    return (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        b'<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/"'
        b' xmpNote:HasExtendedXMP="%b"/></rdf:RDF></x:xmpmeta>' % digest
    )
