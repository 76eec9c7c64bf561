"""`photic ablate`: training every variant of a paper's tables at one budget, and tabulating."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

from photic.errors import InputError
from photic.files import atomic_write
from photic.training.checkpoint import Record
from photic.training.hardware import claim_hardware
from photic.training.pairs import fingerprint
from photic.training.recipe import Recipe
from photic.training.recipe_files import make_recipe, merged
from photic.training.run import choose_recipe, split_pairs
from photic.training.trainer import Observer, Trainer
from photic.training.variants import TABLES, variants

RESULTS_FORMAT = 1


@dataclass
class Scores:
    """One variant's results, with an entry for each seed."""

    parameters: int = 0
    psnr: list[float] = field(default_factory=list)
    ssim: list[float] = field(default_factory=list)


def ablate(
    data: str | PathLike[str],
    folder: str | PathLike[str],
    arch: str,
    *,
    seeds: int = 2,
    only: Sequence[str] = (),
    recipe: str | PathLike[str] | None = None,
    changes: Sequence[Mapping[str, Any]] = (),
    validation: str | PathLike[str] | None = None,
    device: str = "cpu",
    observer: Observer | None = None,
) -> str:
    """Train the variants of `arch`, or resume, and return the tables as Markdown.

    They are also written to ARCH.md and ARCH.json in `folder`. Each run's last weights are
    scored, so the validation pairs choose nothing.
    """
    if arch not in TABLES:
        raise InputError(f"the papers' ablations are of {' and '.join(TABLES)}, not {arch!r}")
    known = variants(arch)
    if unknown := [name for name in only if name not in known]:
        raise InputError(f"{arch} has no variant {unknown[0]!r}: choose from {', '.join(known)}")
    shared = choose_recipe(arch, recipe, changes, preset=f"{arch}-ablation")
    folder, results = Path(folder), {name: Scores() for name in only or known}

    with claim_hardware(device) as hardware:
        observer = observer if observer and hardware.leads else Observer()
        training, held = split_pairs(Path(data), validation, shared, observer)
        if not held:
            raise InputError("there are no pairs to score on: raise data.holdout, or --validation")
        digest = fingerprint([*training, *held])
        for seed in range(shared.seed, shared.seed + seeds):
            for name, scores in results.items():
                change = {"seed": seed, "network": known[name].network}
                settings = make_recipe(merged(shared.model_dump(), change))
                record = Record(recipe=settings.model_dump(mode="json"), data=digest)
                run = folder / arch / f"{name}-seed-{seed}"
                trainer = Trainer(settings, training, held, run, hardware, record)
                trainer.resume(advice="choose another folder")
                done = " is done" if trainer.record.step == trainer.total else ""
                observer.status(f"{arch} {name}, seed {seed}{done}")
                trainer.run(observer)
                if hardware.leads:
                    scores.parameters = sum(p.numel() for p in trainer.learner.network.parameters())
                    scores.psnr.append(trainer.record.history[-1].psnr)
                    scores.ssim.append(trainer.record.history[-1].ssim)
        if not hardware.leads:
            return ""

    text = tabulate(arch, results, _budget(shared, len(training), len(held), seeds))
    details = {
        "format": RESULTS_FORMAT,
        "recipe": shared.model_dump(mode="json"),
        "variants": {name: asdict(scores) for name, scores in results.items()},
    }
    for suffix, content in ((".md", text), (".json", json.dumps(details, indent=1))):
        with atomic_write(folder / f"{arch}{suffix}") as partial:
            partial.write_text(content, encoding="utf-8")
    return text


def tabulate(arch: str, results: Mapping[str, Scores], budget: str) -> str:
    lines = [budget]
    for title, table in TABLES[arch].items():
        rows = [
            f"| {row.label} | {scores.parameters:,} | {_spread(scores.psnr, 2)} "
            f"| {_spread(scores.ssim, 3)} | {row.paper_psnr:.2f} | {row.paper_ssim:.3f} |"
            for row in table
            if (scores := results.get(row.name))
        ]
        if rows:
            header = f"| {title} | Parameters | PSNR | SSIM | Paper's PSNR | Paper's SSIM |"
            lines += ["", header, "|---|--:|--:|--:|--:|--:|", *rows]
    return "\n".join(lines) + "\n"


def _spread(values: Sequence[float], digits: int) -> str:
    mean = f"{fmean(values):.{digits}f}"
    return f"{mean} ± {(max(values) - min(values)) / 2:.{digits}f}" if len(values) > 1 else mean


def _budget(recipe: Recipe, training: int, held: int, seeds: int) -> str:
    size = recipe.sampling.size
    spread = f"the mean of {seeds} seeds ± half their range" if seeds > 1 else "from one seed"
    return (
        f"Each variant had {recipe.total_steps(training)} steps of {recipe.batch} samples of "
        f"{size}x{size} from {training} pairs, and was scored on {held} others. Figures are "
        f"{spread}. The paper's are from other data and a far longer run."
    )
