import json

import pytest
import typer
from typer.testing import CliRunner

from photic.cli.ablate import ablate as command
from photic.errors import InputError
from photic.training.ablation import Scores, ablate, tabulate
from photic.training.learner import Learner
from photic.training.variants import TABLES


def test_every_row_of_the_papers_tables_is_there():
    rows = {arch: [len(table) for table in tables.values()] for arch, tables in TABLES.items()}
    assert rows == {"rsfdm": [7], "mien": [5, 9, 6]}


def test_the_table_gives_the_mean_and_spread_beside_the_paper():
    text = tabulate("rsfdm", {"s1": Scores(36489, [20.0, 21.0], [0.8, 0.9])}, "The budget.")
    assert "| S1 (CSRNet) | 36,489 | 20.50 ± 0.50 | 0.850 ± 0.050 | 22.37 | 0.874 |" in text


def test_ablate_tabulates_and_trains_only_what_is_missing(
    pairs_folder, small_recipe, tmp_path, monkeypatch
):
    app, steps, learn = typer.Typer(), [], Learner.learn
    app.command()(command)
    monkeypatch.setattr(Learner, "learn", lambda *given: steps.append(1) or learn(*given))
    words = [pairs_folder, "-o", tmp_path, "--arch=rsfdm", "--recipe", small_recipe, "--steps=3"]

    def results(*more):
        printed = CliRunner().invoke(app, [*map(str, words), *more], catch_exceptions=False).output
        assert (tmp_path / "rsfdm.md").read_text(encoding="utf-8") in printed
        return json.loads((tmp_path / "rsfdm.json").read_text())["variants"]

    first = results("--only=s1", "--seeds=1")
    second = results("--only=s1", "--only=tfe")
    assert len(steps) == 2 * 2 * 3
    assert second["s1"]["psnr"][0] == first["s1"]["psnr"][0] != second["s1"]["psnr"][1]
    assert second["tfe"]["parameters"] > second["s1"]["parameters"]
    assert "3 steps of 4 samples" in (tmp_path / "rsfdm.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arch", "options", "cause"),
    [
        ("photic", {}, "rsfdm and mien"),
        ("mien", {"only": ["s1"]}, "no-fenet"),
        ("mien", {"changes": [{"data": {"holdout": 0}}]}, "no pairs to score on"),
    ],
)
def test_an_impossible_ablation_is_refused(arch, options, cause, pairs_folder, tmp_path):
    with pytest.raises(InputError, match=cause):
        ablate(pairs_folder, tmp_path, arch, **options)
