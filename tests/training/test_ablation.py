import json

import pytest
import typer
from typer.testing import CliRunner

from photic.cli.ablate import ablate as command
from photic.errors import InputError
from photic.training.ablation import Scores, ablate, architectures, tabulate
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


@pytest.fixture
def variants_after(pairs_folder, small_recipe, tmp_path):
    """Ablates one variant, and gives the number of seeds of each variant in the results."""

    def run(name, seeds=1, steps=1, data=pairs_folder):
        changes = [{"steps": steps}]
        ablate(
            data, tmp_path, "rsfdm", only=[name], seeds=seeds, recipe=small_recipe, changes=changes
        )
        variants = json.loads((tmp_path / "rsfdm.json").read_text())["variants"]
        return {name: len(scores["psnr"]) for name, scores in variants.items()}

    return run


def test_an_added_variant_joins_the_earlier_ones(variants_after, tmp_path):
    variants_after("s1")
    assert variants_after("tfe", seeds=2) == {"s1": 1, "tfe": 2}
    text = (tmp_path / "rsfdm.md").read_text(encoding="utf-8")
    assert "| S1 (CSRNet) |" in text and "the mean of 1 or 2 seeds" in text


def test_one_table_never_mixes_budgets_or_pairs(variants_after, write_pairs, tmp_path):
    variants_after("s1")
    assert variants_after("tfe", steps=2) == {"tfe": 1}
    assert variants_after("in", steps=2, data=write_pairs(tmp_path / "other")) == {"in": 1}


def test_results_without_a_digest_of_the_pairs_can_be_resumed(variants_after, tmp_path):
    variants_after("s1")
    first_release = json.loads((tmp_path / "rsfdm.json").read_text())
    del first_release["data"]
    (tmp_path / "rsfdm.json").write_text(json.dumps(first_release))
    assert variants_after("s1", seeds=2) == {"s1": 2}


@pytest.mark.parametrize("name", ["rsfdm.md", "rsfdm.json"])
def test_a_file_of_the_users_own_is_not_replaced(variants_after, tmp_path, name):
    (tmp_path / name).write_text("my notes")
    with pytest.raises(InputError, match=f"{name} exists"):
        variants_after("s1")
    assert (tmp_path / name).read_text() == "my notes"


def test_a_recipe_that_names_its_network_chooses_it():
    assert architectures("mien-paper") == ["mien"]
    assert architectures(None) == ["rsfdm", "mien"]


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
