"""What the benchmarks share: where the real files are, timers, and one way to print a ratio."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("PHOTIC_SHARED", ROOT.parent / "shared")) / "data"
PHOTIC = [sys.executable, "-m", "photic"]


def seconds(*actions, repeats=5):
    """The median time of each action. They take turns, so that drift touches all alike."""
    times = [[] for _ in actions]
    for _ in range(repeats + 1):
        for action, record in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            record.append(time.perf_counter() - start)
    return [statistics.median(record[1:]) for record in times]  # the first turn warms up


def run(*command):
    """Run a command to its end. Returns its seconds and its peak memory in megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def report(case, ours, baseline_name, baseline, remark=""):
    ratio = baseline / ours
    verdict = f"{ratio:.1f}x as fast" if ratio > 1.5 else f"{1 / ratio:.2f}x the time"
    print(
        f"{case:<44}{ours * 1e3:>10.1f} ms | {baseline_name:<28}{baseline * 1e3:>10.1f} ms"
        f" | {verdict} {remark}",
        flush=True,
    )
