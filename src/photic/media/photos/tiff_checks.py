"""The kinds of TIFF that cannot be enhanced, each refused by name."""

import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from photic.errors import MediaError

_GREY = {PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK}


def check_imagej(stack: tifffile.TiffPageSeries) -> None:
    if "C" in stack.axes and "S" not in stack.axes:
        raise MediaError(
            "an ImageJ composite holds each colour as a grey page; save it with the type RGB Color"
        )
    if stack.is_truncated:  # as ImageJ saves one of over 4 GB
        raise MediaError("the ImageJ stack has more pictures than pages; save it as a sequence")


def check_supported(page: tifffile.TiffPage) -> None:
    bands, kind = page.samplesperpixel, page.photometric
    in_jpeg = kind == PHOTOMETRIC.YCBCR and page.compression in (
        COMPRESSION.JPEG,
        COMPRESSION.OJPEG,
    )
    if kind == PHOTOMETRIC.SEPARATED:
        bands_fit = bands in (4, 5) and page.sampleformat == 1
    else:
        bands_fit = bands <= (1 if kind == PHOTOMETRIC.PALETTE else 4)
    if not (
        in_jpeg or kind in {*_GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED}
    ):
        problem = f"{getattr(kind, 'name', kind)} colour"
    elif not bands_fit:
        problem = f"{bands} bands"
    elif bands == 3 and page.planarconfig == 2 and page.compression == COMPRESSION.JPEG:
        problem = "each band as a JPEG of its own"
    elif page.imagedepth > 1:
        problem = "a volume for a page"
    elif (
        page.dtype is None
        or page.dtype.char not in "?BHefd"
        or isinstance(page.bitspersample, tuple)
    ):
        problem = f"{page.dtype or 'mixed'} samples"
    else:
        return
    raise MediaError(f"a TIFF with {problem} is not supported; convert it to 8- or 16-bit RGB")
