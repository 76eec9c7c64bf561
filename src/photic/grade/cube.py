"""The .cube format of Resolve, Premiere and ffmpeg."""

from pathlib import Path

import numpy as np

from photic.files import atomic_write


def write_cube(table: np.ndarray, path: Path) -> None:
    """Write an NxNxNx3 table that is indexed by red, green and blue."""
    rows = table.transpose(2, 1, 0, 3).reshape(-1, 3)  # in the file, red changes fastest
    text = f'TITLE "Photic"\nLUT_3D_SIZE {len(table)}\n'
    text += ("%.6f %.6f %.6f\n" * len(rows)) % tuple(rows.ravel().tolist())
    with atomic_write(path) as partial:
        partial.write_bytes(text.encode("ascii"))
