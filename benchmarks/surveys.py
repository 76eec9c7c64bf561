"""Folders of 1,000 and 10,000 small photos, on this machine's threads and on a Dask cluster."""

import io
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from distributed import LocalCluster
from PIL import Image
from timing import DATA, PHOTIC, report, run

from photic.cores import core_count

COUNTS = (1_000, 10_000)


def make_survey(folder, count):
    photos = []
    for path in sorted((DATA / "u45").iterdir()):
        Image.open(path).convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=92)
        photos.append(buffer.getvalue())
    for index in range(count):
        path = folder / f"transect{index // 1000}" / f"{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photos[index % len(photos)])


def recode(folder, output):
    output.mkdir()
    start = time.perf_counter()
    with ThreadPoolExecutor(core_count()) as pool:
        paths = folder.rglob("*.jpg")
        list(pool.map(lambda p: Image.open(p).save(output / p.name, quality=95), paths))
    return time.perf_counter() - start


def main():
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as scratch:
            survey, output = Path(scratch, "survey"), Path(scratch, "out")
            make_survey(survey, count)
            floor = recode(survey, Path(scratch, "recoded"))

            def measure(label, *options, count=count, floor=floor, survey=survey, output=output):
                took, memory = run(*PHOTIC, "enhance", survey, "-o", output, *options)
                report(f"{count} files, {label}", took, "Pillow recode", floor, f"{memory:.0f} MB")

            measure("threads")
            measure("resuming when done")
            shutil.rmtree(output)
            measure("threads, --lock", "--lock")
            shutil.rmtree(output)
            with LocalCluster(
                n_workers=core_count(), threads_per_worker=1, dashboard_address="127.0.0.1:0"
            ) as cluster:
                measure("Dask", "--scheduler", cluster.scheduler_address)


if __name__ == "__main__":
    main()
