import errno

import pytest

from photic.files import atomic_write


def test_a_failed_write_names_its_destination_and_leaves_the_old_file(tmp_path):
    destination = tmp_path / "grade.cube"
    destination.write_text("old")
    with pytest.raises(OSError) as raised, atomic_write(destination) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.filename == str(destination)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
