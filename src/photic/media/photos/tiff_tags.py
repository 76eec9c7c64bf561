"""The metadata in a TIFF directory, and putting it back."""

import re

from photic.media.ifd import (
    ASCII,
    BYTE,
    LONG,
    RATIONAL,
    SHORT,
    UNDEFINED,
    Directory,
    Field,
    Layout,
    Tag,
)
from photic.media.photos import exif, photoshop
from photic.media.photos.photo import Metadata

# How the samples are stored, which the encoder states afresh.
STORAGE = {
    *range(254, 267),
    *(273, 277, 278, 279, 280, 281, 284, 288, 289, 290, 291, 292, 293, 317, 320),
    *(322, 323, 324, 325, 330, 332, 334, 338, 339, 340, 341, 347, 400),
    *range(512, 522),
    *(529, 530, 532, 50674),
}
GEOREFERENCING = {33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113, 50844}
NO_DATA = 42113
LAYERS = 37724
_OWN_FIELDS = {Tag.XMP, Tag.IPTC, Tag.ICC, Tag.PHOTOSHOP}
_POINTER_KINDS = (13, 18)
_DESCRIPTION, _GDAL_METADATA = 270, 42112
_DOTS_PER_INCH = {2: 1, 3: 2.54}


def metadata_of(layout: Layout, fields: Directory) -> Metadata:
    """Descriptive tags become an EXIF block, which is what other formats call them."""
    values = {tag: field.value for tag, field in fields.items()}
    elsewhere = STORAGE | GEOREFERENCING | _OWN_FIELDS | {LAYERS}
    described = {
        tag: field
        for tag, field in fields.items()
        if tag not in elsewhere and (field.kind not in _POINTER_KINDS or field.directory)
    }
    return Metadata(
        exif=layout.block(described) if described else None,
        xmp=values.get(Tag.XMP),
        iptc=values.get(Tag.IPTC) or photoshop.iptc_of(values.get(Tag.PHOTOSHOP, b"")),
        resources=values.get(Tag.PHOTOSHOP),
        icc=values.get(Tag.ICC),
        dpi=_dpi_of(layout, fields),
    )


def fields_of(metadata: Metadata, layout: Layout) -> Directory:
    """Tags for a file with this layout. EXIF in the other byte order cannot join them."""
    exif_layout, fields = exif.parse(metadata.exif)
    if exif_layout.order != layout.order:
        fields = {}
    fields = {tag: field for tag, field in fields.items() if tag not in STORAGE}
    if Tag.X_RESOLUTION in fields:
        fields.setdefault(Tag.RESOLUTION_UNIT, layout.field(SHORT, 2))
    fields = _resolution((1, 1), 1, layout) | beside_exif(metadata, layout) | fields
    if metadata.xmp:
        fields[Tag.XMP] = Field(BYTE, metadata.xmp)
    if metadata.resources:
        fields[Tag.PHOTOSHOP] = Field(BYTE, metadata.resources)
    if metadata.icc:
        fields[Tag.ICC] = Field(UNDEFINED, metadata.icc)
    return fields


def without_statistics(fields: Directory) -> Directory:
    """GDAL notes each band's range, by which map viewers would stretch the new picture."""
    if _GDAL_METADATA not in fields:
        return fields
    text = re.sub(rb'\s*<Item name="STATISTICS_[^<]*</Item>', b"", fields[_GDAL_METADATA].value)
    return fields | {_GDAL_METADATA: Field(ASCII, text)}


def beside_exif(metadata: Metadata, layout: Layout) -> Directory:
    """Tags for the resolution, IPTC and comment, which JPEG and PNG keep outside their EXIF."""
    fields = _resolution(metadata.dpi, 2, layout) if metadata.dpi else {}
    if metadata.iptc:
        fields[Tag.IPTC] = Field(LONG, metadata.iptc + bytes(-len(metadata.iptc) % 4))
    if metadata.comment:
        fields[_DESCRIPTION] = Field(ASCII, metadata.comment.rstrip(b"\0") + b"\0")
    return fields


def _resolution(dpi: tuple[float, float], unit: int, layout: Layout) -> Directory:
    across, down = (layout.field(RATIONAL, min(round(dots * 10), 2**32 - 1), 10) for dots in dpi)
    return {
        Tag.X_RESOLUTION: across,
        Tag.Y_RESOLUTION: down,
        Tag.RESOLUTION_UNIT: layout.field(SHORT, unit),
    }


def _dpi_of(layout: Layout, fields: Directory) -> tuple[float, float] | None:
    scale = _DOTS_PER_INCH.get(layout.number(fields.get(Tag.RESOLUTION_UNIT), 2))
    across, down = (layout.numbers(fields.get(tag)) for tag in (Tag.X_RESOLUTION, Tag.Y_RESOLUTION))
    if scale and len(across) == len(down) == 2 and all(across + down):
        return scale * across[0] / across[1], scale * down[0] / down[1]
    return None
