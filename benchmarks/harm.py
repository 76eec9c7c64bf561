"""How far a model changes pictures that need no change: python benchmarks/harm.py [MODEL]"""

import sys

import numpy as np
from PIL import Image
from skimage import color, data
from timing import DATA

import photic
from photic.media.photos import read_rgb

IN_AIR = [
    "orientation_1.jpg",
    "gps_makernote_nikon.jpg",
    "adobergb.jpg",
    "ultrahdr.jpg",
    "stereo.mpo",
    "iphone13_p3.HEIC",
]
CAP = 45  # dB, so that untouched pictures cannot carry a mean


def reduced(path):
    picture = Image.fromarray(read_rgb(path))
    picture.thumbnail((600, 600))
    return np.array(picture)


def main(model="photic"):
    enhancer = photic.Enhancer(model)
    land = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    sets = {
        "uieb/val references": [read_rgb(p) for p in (DATA / "uieb/val/reference").iterdir()],
        "photos taken in air": land + [reduced(DATA / "media/formats" / n) for n in IN_AIR],
    }
    for name, images in sets.items():
        scores = [min(photic.metrics.psnr(enhancer(image), image), CAP) for image in images]
        print(f"{len(images)} {name}: {np.mean(scores):.1f} dB, lowest {min(scores):.1f}")

    dark = [*(DATA / "oceandark").iterdir(), *(DATA / "media/photos").glob("gopro*")]
    added = []
    for image in map(reduced, dark):
        before, after = (color.rgb2lab(x)[..., 1].mean() for x in (image, enhancer(image)))
        added.append(after - max(before, 0))
    print(
        f"{len(dark)} lamp-lit frames: mean a* at most {max(added):.1f} over neutral or the input"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
