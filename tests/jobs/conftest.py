import pytest
from PIL import Image
from support import underwater
from typer.testing import CliRunner

from photic.cli.app import app


@pytest.fixture
def photo(tmp_path, monkeypatch):
    """Saves a photo under a path relative to the test's folder, which becomes the current one."""
    monkeypatch.chdir(tmp_path)

    def save(name, seed=0, size=(48, 64), **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(underwater(*size, seed)).save(path, **options)
        return path

    return save


@pytest.fixture
def command():
    """Runs the command in this process. Errors that stop a whole run are raised."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
