import numpy as np
import pytest
from PIL import Image
from support import ROOT

from photic.evaluation import applications
from photic.evaluation.applications import APPLICATIONS, application_scores, edge_agreement


@pytest.fixture(scope="module")
def reef():
    with Image.open(ROOT / "examples" / "reef.jpg") as picture:
        return np.asarray(picture.resize((400, 250)))


def lines(*columns):
    edges = np.zeros((20, 20), bool)
    edges[:, list(columns)] = True
    return edges


@pytest.mark.parametrize(
    ("found", "expected", "score"),
    [([5], [5], 1), ([6], [5], 1), ([7], [5], 0), ([5], [5, 15], 2 / 3), ([], [5], 0), ([], [], 1)],
)
def test_edge_agreement_is_f1_to_within_a_pixel(found, expected, score):
    assert edge_agreement(lines(*found), lines(*expected)) == pytest.approx(score)


def test_haze_costs_edges_keypoints_and_matches(reef):
    clear = application_scores(reef, reef, APPLICATIONS)
    hazy = application_scores(reef // 2 + 60, reef, APPLICATIONS)
    assert clear["edge_f1"] == 1
    assert all(0 < hazy[name] < clear[name] for name in APPLICATIONS)


def test_verified_matches_follow_the_true_motion(reef):
    keypoints, _, verified = applications.match(reef)
    before, after = ((verified - (200, 125)) @ (1, 1j)).T
    assert 50 < len(verified) <= keypoints
    assert np.abs(after - before * 0.8 * np.exp(-1j * np.radians(20))).max() <= 3


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (64, 64)])
def test_a_featureless_picture_scores_nothing(size):
    flat = np.full((*size, 3), 30000, np.uint16)
    scores = application_scores(flat, None, APPLICATIONS)
    assert scores == {"edge_density": 0, "sift_keypoints": 0, "sift_matches": 0}


def test_large_photos_are_tested_at_a_smaller_size():
    assert applications.working_copy(np.zeros((1000, 2000), np.uint8)).shape == (320, 640, 3)
