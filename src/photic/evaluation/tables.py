"""An evaluation as tables of text, which the terminal and the report both lay out."""

from typing import Literal, NamedTuple

from photic.evaluation.bootstrap import CONFIDENCE, Estimate
from photic.evaluation.results import SCORES, Evaluation


class Cell(NamedTuple):
    value: str
    interval: str = ""
    verdict: Literal["best", "better", "worse", ""] = ""


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[Cell]]  # by the metric's heading


def heading(metric: str) -> str:
    return f"{SCORES[metric].label} {'↑' if SCORES[metric].better == 'higher' else '↓'}"


def number(metric: str, value: float | None, sign: str = "") -> str:
    return "n/a" if value is None else f"{value:{sign}z.{SCORES[metric].decimals}f}"


def merit(metric: str, value: float) -> float:
    """`value`, signed so that more is always better."""
    return value if SCORES[metric].better == "higher" else -value


def tables(evaluation: Evaluation) -> list[Table]:
    """The means, then the paired differences if there are models to compare."""
    count, size = len(evaluation.images), evaluation.protocol.size
    intervals = f" [{CONFIDENCE:.0%} bootstrap interval]" if count > 1 else ""
    scope = f"{count} images" if count > 1 else "1 image"
    scope += f" at {size[0]}x{size[1]}" if size else ""
    means = Table(f"Mean of {scope}{intervals}", list(evaluation.summary), {})
    gains = Table(
        f"Paired difference{intervals}", [f"{a} − {b}" for a, b in evaluation.differences], {}
    )
    for metric in evaluation.scored_metrics:
        estimates = [column.get(metric) for column in evaluation.summary.values()]
        merits = sorted(merit(metric, each.mean) for each in estimates if each)
        best = merits[-1] if merits[-1] > merits[0] else None
        means.rows[heading(metric)] = [
            _cell(metric, each, count)._replace(
                verdict="best" if each and merit(metric, each.mean) == best else ""
            )
            for each in estimates
        ]
        gains.rows[heading(metric)] = [
            _gain(metric, column.get(metric), count) for column in evaluation.differences.values()
        ]
    return [means, gains] if gains.columns else [means]


def _cell(metric: str, estimate: Estimate | None, count: int, sign: str = "") -> Cell:
    if estimate is None:
        return Cell(number(metric, None))
    mean, low, high = (number(metric, value, sign) for value in estimate[:3])
    remarks = [] if estimate.low is None else [f"[{low}, {high}]"]
    remarks += [f"n={estimate.images}"] if estimate.images < count else []
    return Cell(mean, " ".join(remarks))


def _gain(metric: str, estimate: Estimate | None, count: int) -> Cell:
    cell = _cell(metric, estimate, count, "+")
    if estimate is None or not estimate.excludes_zero:
        return cell
    return cell._replace(verdict="better" if merit(metric, estimate.mean) > 0 else "worse")
