"""The application tests of the MIEN paper: does the picture serve edge and feature detectors?"""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np

from photic.metrics.catalogue import Metric
from photic.metrics.inputs import as_bytes
from photic.metrics.planes import grey

LONGEST_SIDE = 640  # SIFT would take 6 GB on a 27 MP photo
_BLUR, _LOW, _HIGH = 1.0, 50, 100  # fixed, so that restored contrast shows as more edges
_DEGREES, _ZOOM = 20, 0.8
_RATIO, _TOLERANCE = 0.75, 3

_SIZE = f"at most {LONGEST_SIDE} pixels a side"
_CANNY = f"Canny {_LOW}/{_HIGH} after a blur of {_BLUR:g}, {_SIZE}"
APPLICATIONS = {
    "edge_density": Metric("Edge density", "higher", 4, f"share of pixels; {_CANNY}"),
    "edge_f1": Metric("Edge F1", "higher", 3, f"to within one pixel; {_CANNY}", True),
    "sift_keypoints": Metric("SIFT keypoints", "higher", 0, f"OpenCV's defaults, {_SIZE}"),
    "sift_matches": Metric(
        "SIFT matches",
        "higher",
        0,
        f"with a copy turned {_DEGREES} degrees and scaled by {_ZOOM}; ratio test {_RATIO}; "
        f"within {_TOLERANCE} pixels of the true place",
    ),
}


class Matches(NamedTuple):
    keypoints: int
    transform: np.ndarray  # 2x3, from the picture to its second view
    verified: np.ndarray  # Nx2x2: x and y in the picture, and in the second view


def working_copy(image: np.ndarray) -> np.ndarray:
    """`image` as 8-bit RGB, no larger than the tests need."""
    rgb = as_bytes(image)
    scale = LONGEST_SIDE / max(rgb.shape[:2])
    if scale >= 1:
        return rgb
    size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def edges(rgb: np.ndarray) -> np.ndarray:
    """The Canny edge map of a `working_copy`, as booleans."""
    smooth = cv2.GaussianBlur(grey(rgb), (0, 0), _BLUR)
    return cv2.Canny(smooth, _LOW, _HIGH, L2gradient=True) > 0


def near(edge_map: np.ndarray) -> np.ndarray:
    """The pixels that are on an edge or next to one."""
    return cv2.dilate(edge_map.view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def edge_agreement(found: np.ndarray, expected: np.ndarray) -> float:
    """The F1 score of one edge map against another. Two maps without edges agree."""
    if not (found.any() and expected.any()):
        return float(found.any() == expected.any())
    precision, recall = near(expected)[found].mean(), near(found)[expected].mean()
    return float(2 * precision * recall / (precision + recall)) if precision else 0.0


def second_view(picture: np.ndarray, transform: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(picture, transform, picture.shape[1::-1])


def match(rgb: np.ndarray) -> Matches:
    """Match a `working_copy` with a turned copy. The known motion says which matches are right."""
    plane = grey(rgb)
    transform = cv2.getRotationMatrix2D((plane.shape[1] / 2, plane.shape[0] / 2), _DEGREES, _ZOOM)
    sift = cv2.SIFT.create()
    points, descriptors = sift.detectAndCompute(plane, None)
    others, other_descriptors = sift.detectAndCompute(second_view(plane, transform), None)
    if not points or len(others) < 2:
        return Matches(len(points), transform, np.empty((0, 2, 2)))
    distinct = [
        (points[best.queryIdx].pt, others[best.trainIdx].pt)
        for best, runner_up in cv2.BFMatcher().knnMatch(descriptors, other_descriptors, k=2)
        if best.distance < _RATIO * runner_up.distance
    ]
    pairs = np.array(distinct).reshape(-1, 2, 2)
    miss = pairs[:, 0] @ transform[:, :2].T + transform[:, 2] - pairs[:, 1]
    return Matches(len(points), transform, pairs[np.linalg.norm(miss, axis=1) <= _TOLERANCE])


def application_scores(
    image: np.ndarray, reference: np.ndarray | None, names: Collection[str]
) -> dict[str, float]:
    """The scores among `names` that are APPLICATIONS."""
    if APPLICATIONS.keys().isdisjoint(names):
        return {}
    rgb = working_copy(image)
    found = edges(rgb)
    scores = {"edge_density": float(found.mean())}
    if reference is not None:
        scores["edge_f1"] = edge_agreement(found, edges(working_copy(reference)))
    if "sift_keypoints" in names or "sift_matches" in names:
        matches = match(rgb)
        scores |= {"sift_keypoints": matches.keypoints, "sift_matches": len(matches.verified)}
    return {name: value for name, value in scores.items() if name in names}
