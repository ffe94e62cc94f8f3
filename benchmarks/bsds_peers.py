"""Other libraries' detectors, each with one setting for all photographs."""

import cv2
import numpy as np
import sureline as sl
from skimage import feature, filters, measure


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def canny(image: np.ndarray) -> np.ndarray:
    """The best of seven settings on BSDS500's training images."""
    return feature.canny(grey(image), 3, 0.11 * 255, 0.16 * 255)


def run_edge_drawing(image: np.ndarray) -> cv2.ximgproc.EdgeDrawing:
    """In its parameter-free mode."""
    detector, parameters = cv2.ximgproc.createEdgeDrawing(), cv2.ximgproc.EdgeDrawing.Params()
    parameters.PFmode = True
    detector.setParams(parameters)
    detector.detectEdges(grey(image))
    return detector


def edge_drawing(image: np.ndarray) -> np.ndarray:
    return run_edge_drawing(image).getEdgeImage() > 0


def edge_drawing_chains(image: np.ndarray) -> list[np.ndarray]:
    """As arrays of (x, y)."""
    return [chain.reshape(-1, 2) for chain in run_edge_drawing(image).getSegments()]


def find_contours(image: np.ndarray) -> sl.Curves:
    """The level lines of the smoothed image at Otsu's threshold."""
    smooth = filters.gaussian(grey(image), 2)
    lines = measure.find_contours(smooth, filters.threshold_otsu(smooth))
    return sl.Curves(np.concatenate(lines)[:, ::-1], np.cumsum([0, *map(len, lines)]))
