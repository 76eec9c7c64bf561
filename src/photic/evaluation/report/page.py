"""Filling in the report's template."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from pathlib import Path

import jinja2

from photic.cores import core_count
from photic.evaluation import tables
from photic.evaluation.export import describe
from photic.evaluation.report import pictures, plots
from photic.evaluation.results import INPUT, SCORES, Evaluation, Scored
from photic.files import atomic_write

CASES = 20  # how many images are pictured; every image is in the table
_CAPTION_METRICS = ("psnr", "ssim", "uiqm", "uciqe", "niqe")


def write_report(evaluation: Evaluation, destination: str | PathLike[str]) -> None:
    """Write the tables, plots and pictures of `evaluation` as one HTML file."""
    scored = evaluation.scored_metrics
    ranking = next((m for m in (*_CAPTION_METRICS, *scored) if m in scored), None)
    ranked = sorted(evaluation.images, key=partial(_worst_merit, metric=ranking))
    models = list(evaluation.protocol.models)
    with ThreadPoolExecutor(core_count()) as pool:
        drawn = pool.map(partial(pictures.draw, evaluation), ranked[:CASES])
        distributions = plots.distributions(evaluation) if scored else None
        before_and_after = plots.before_and_after(evaluation) if scored and models else None
        cases = list(zip(ranked, drawn, strict=False))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        evaluation=evaluation,
        protocol=describe(evaluation.protocol),
        tables=tables.tables(evaluation),
        colours=plots.colours(evaluation),
        distributions=distributions,
        before_and_after=before_and_after,
        ranking=ranking,
        ranked=ranked,
        cases=cases,
        models=models,
        scored=scored,
        captioned=[metric for metric in _CAPTION_METRICS if metric in scored] or scored[:3],
        heading=tables.heading,
        number=tables.number,
        INPUT=INPUT,
        SCORES=SCORES,
    )
    with atomic_write(Path(destination)) as unfinished:
        unfinished.write_text(page, encoding="utf-8", errors="backslashreplace")


def _worst_merit(image: Scored, metric: str | None) -> float:
    """The lowest score among the models, or the input's own if there are none."""
    results = [result for method, result in image.methods.items() if method != INPUT]
    return min(
        tables.merit(metric, scores[metric]) if metric and metric in scores else math.inf
        for scores, _ in results or [image.methods[INPUT]]
    )
