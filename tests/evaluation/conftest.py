import numpy as np
import pytest
import typer
from metrics.parameter_fixtures import host, loopback, published  # noqa: F401
from PIL import Image
from support import underwater
from typer.testing import CliRunner

from photic.cli.evaluate import evaluate
from photic.grade.grade import lattice


def restore(colours):
    """Undo the haze of `support.underwater`, on a scale of 0 to 1."""
    return (colours * 255 - (8, 70, 85)) / (70, 140, 130)


@pytest.fixture
def pairs(tmp_path):
    """Four pairs in raw/ and reference/. The later a pair, the noisier its reference."""
    folder = tmp_path / "pairs"
    for side in ("raw", "reference"):
        (folder / side).mkdir(parents=True)
    for index, stem in enumerate("abcd"):
        raw = underwater(100, 200, seed=index)
        noise = np.random.default_rng(index).normal(0, 1 + 4 * index, raw.shape)
        clear = np.clip(255 * restore(raw / 255) + noise, 0, 255).astype(np.uint8)
        Image.fromarray(raw).save(folder / "raw" / f"{stem}.png")
        Image.fromarray(clear).save(folder / "reference" / f"{stem}.png")
    return folder


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The files of a model that restores `pairs`, and of one that only darkens them."""
    onnx = pytest.importorskip("onnx")
    helper, real = onnx.helper, onnx.TensorProto.FLOAT

    def save(name, table):
        value = onnx.numpy_helper.from_array(table.astype(np.float32))
        graph = helper.make_graph(
            [helper.make_node("Constant", [], ["table"], value=value)],
            name,
            [helper.make_tensor_value_info("thumbnail", real, (1, 3, 16, 16))],
            [helper.make_tensor_value_info("table", real, table.shape)],
        )
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
        helper.set_model_props(model, {"photic_format": "1"})
        path = tmp_path_factory.mktemp(name) / "model.onnx"
        onnx.save(model, path)
        return str(path)

    return save("good", restore(lattice()).clip(0, 1)), save("dark", lattice() / 4)


@pytest.fixture
def command():
    """Run `photic evaluate` in this process, where the download goes to the loopback server."""
    app = typer.Typer(rich_markup_mode=None)
    app.command()(evaluate)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
