import hashlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import photic_command

import photic
from photic.errors import InputError
from photic.models.catalogue import model_path


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.png")}


def test_lock_gives_every_photo_the_mean_grade(photo, command):
    images = [Image.open(photo(f"in/{seed}.png", seed)) for seed in range(3)]
    Path("in/broken.png").write_bytes(Path("in/0.png").read_bytes()[:200])
    assert command("enhance", "in", "-o", "out", "--lock").exit_code == 1
    grade = photic.Grade.mean(map(photic.Enhancer().estimate, images))
    for seed, image in enumerate(images):
        assert np.array_equal(Image.open(f"out/{seed}.png"), grade.apply(image))


def test_a_folders_exported_grade_repeats_the_locked_run(photo, command):
    photo("in/0.png", 0), photo("in/1.png", 1)
    command("enhance", "in", "-o", "locked", "--lock")
    command("lut", "in", "-o", "grade.cube")
    command("enhance", "in", "-o", "saved", "--lut", "grade.cube")
    locked, saved = (np.array(Image.open(f"{run}/1.png"), int) for run in ("locked", "saved"))
    assert np.abs(locked - saved).max() <= 1
    assert command("enhance", "in", "-o", "locked").exit_code == 1


@pytest.mark.parametrize(
    "words", ["lut a.png -o a.png", "lut a.png -o a.cube", "enhance a.png --log a.png"]
)
def test_a_grade_or_log_is_not_written_over_another_file(photo, command, words):
    content = photo("a.png").read_bytes()
    Path("a.cube").write_text("mine")
    with pytest.raises(InputError):
        command(*words.split())
    assert (Path("a.png").read_bytes(), Path("a.cube").read_text()) == (content, "mine")


def test_the_log_records_each_file_of_each_run(photo, command):
    source = photo("in/a.png")
    Path("in/b.png").touch()
    for _ in range(2):
        command("enhance", "in", "-o", "out", "--strength", 0.7, "--log", "run.jsonl")
    failed, written, _, done = map(json.loads, Path("run.jsonl").read_text().splitlines())
    assert (failed["output"], failed["error"]) == (None, "the file is empty")
    assert (written["source"], written["output"]) == (str(source), str(Path.cwd() / "out/a.png"))
    assert written["model_sha256"] == hashlib.sha256(model_path("photic").read_bytes()).hexdigest()
    assert written["settings"]["strength"] == 0.7
    assert written["seconds"] > 0
    assert (written["status"], done["status"]) == ("written", "already done")


def test_a_cluster_gives_the_same_files_even_if_a_worker_is_killed(photo, command):
    distributed = pytest.importorskip("distributed")
    for seed in range(40):
        photo(f"in/{seed}.png", seed, size=(200, 300))
    command("enhance", "in", "-o", "local")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        address = cluster.scheduler_address
        run = subprocess.Popen(photic_command("enhance", "in", "-o", "out", "--scheduler", address))
        while len(contents("out")) < 2 and run.poll() is None:
            time.sleep(0.01)
        os.kill(min(workers.values()), signal.SIGKILL)
        assert len(contents("out")) < 40
        assert run.wait(120) == 0
    assert contents("out") == contents("local")
    assert not list(Path("out").glob("*.partial"))
