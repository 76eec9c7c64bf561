"""The report's plots, as data URIs. The page's legend names the colours, so no names are drawn."""

import io
import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from photic.evaluation.report.pictures import data_uri
from photic.evaluation.results import INPUT, Evaluation
from photic.evaluation.tables import heading

_HEADLINE = ("psnr", "ssim", "fsim", "edge_f1", "uiqm", "uciqe", "niqe", "ceiq", "ccf", "entropy",
             "edge_density", "sift_matches")  # fmt: skip
_COLUMNS = 4
_GREY = "#7a8791"


def colours(evaluation: Evaluation) -> dict[str, str]:
    palette = colormaps["tab10"]
    models = enumerate(evaluation.protocol.models)
    return {INPUT: _GREY} | {name: to_hex(palette(index % palette.N)) for index, name in models}


def distributions(evaluation: Evaluation) -> str:
    """Each image's score by method, with the mean and its interval."""
    figure, panels = _panels(evaluation)
    rng = np.random.default_rng(0)
    for metric, axes in panels.items():
        for place, (method, colour) in enumerate(colours(evaluation).items()):
            values = list(evaluation.values(method, metric).values())
            scatter = place + rng.uniform(-0.22, 0.22, len(values))
            axes.plot(scatter, values, "o", color=colour, markersize=3.5, alpha=0.55, mew=0)
            if estimate := evaluation.summary[method].get(metric):
                axes.plot(place, estimate.mean, "_", color="black", markersize=16, mew=2)
                if estimate.low is not None and estimate.high is not None:
                    axes.vlines(place, estimate.low, estimate.high, color="black", zorder=3)
        axes.set(xticks=[], xlim=(-0.6, len(evaluation.methods) - 0.4))
    return _png(figure)


def before_and_after(evaluation: Evaluation) -> str:
    """Each image's score after a model, against its score before."""
    figure, panels = _panels(evaluation)
    palette = colours(evaluation)
    for metric, axes in panels.items():
        before = evaluation.values(INPUT, metric)
        for model in evaluation.protocol.models:
            after = evaluation.values(model, metric)
            points = np.reshape([(before[n], after[n]) for n in after if n in before], (-1, 2))
            axes.plot(*points.T, "o", color=palette[model], markersize=3.5, alpha=0.7, mew=0)
        limits = (*axes.get_xlim(), *axes.get_ylim())
        span = min(limits), max(limits)
        axes.plot(span, span, color=_GREY, linewidth=0.8)
        axes.set(xlim=span, ylim=span)
    figure.supxlabel("input", fontsize=10)
    figure.supylabel("after the model", fontsize=10)
    return _png(figure)


def _panels(evaluation: Evaluation) -> tuple[Figure, dict[str, Axes]]:
    scored = evaluation.scored_metrics
    metrics = scored if len(scored) <= len(_HEADLINE) else [m for m in _HEADLINE if m in scored]
    rows = math.ceil(len(metrics) / _COLUMNS)
    height = 2.2 * rows + 0.3
    figure = Figure(figsize=(11, height))
    # Fixed margins: a layout engine would take longer than the drawing.
    figure.subplots_adjust(0.075, 0.55 / height, 0.985, 1 - 0.3 / height, wspace=0.28, hspace=0.38)
    panels = {}
    for index, metric in enumerate(metrics, 1):
        axes = panels[metric] = figure.add_subplot(rows, _COLUMNS, index)
        axes.set_title(heading(metric), fontsize=10, y=1)
        axes.tick_params(labelsize=8)
        axes.locator_params(nbins=4)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _png(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=150, metadata={"Software": None})
    return data_uri(buffer.getvalue(), "png")
