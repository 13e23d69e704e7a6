"""Finds the test images that a training image copies, though it was resized or saved again.

Perceptual hashes only nominate. Images from a fixed camera all hash alike, so the pixels decide.
"""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import imagehash
import numpy as np
from PIL import Image
from scipy import ndimage

from validation.stats.tally import Array

SIDE, COLOUR_SIDE, GRAIN_SIDE = 16, 4, 512  # in pixels. JPEG keeps little of fine colour
NOMINEES, NEAR_BITS = 16, 16  # the images with the nearest hashes, and all within so many of 128 bits
SHARE = 0.25  # of its source's contrast, and of its distance to other test images, by which a copy differs
NEIGHBOUR = 3  # the third nearest counts, since the test data may hold copies too
VISIBLE_GRAIN, ROUNDING = 0.5, 1.0  # grey levels
OTHER_GRAIN, SAME_GRAIN = 0.3, 0.5  # correlations


class Fingerprint(NamedTuple):
    bits: Array  # each 1 or -1
    thumbnail: Array  # brightness, then colour


def _resized(image: Image.Image, width: int, height: int) -> Array:
    return np.asarray(image.resize((width, height), Image.Resampling.LANCZOS), np.float32)


def fingerprint(image: Image.Image) -> Fingerprint:
    if min(image.size) > 8 * SIDE:
        image = image.resize((8 * SIDE, 8 * SIDE), Image.Resampling.BOX)
    bits = np.concatenate([imagehash.phash(image).hash, imagehash.dhash(image).hash]).reshape(-1)
    colour = _resized(image.convert("YCbCr"), COLOUR_SIDE, COLOUR_SIDE)[..., 1:]
    thumbnail = np.concatenate([_resized(image.convert("F"), SIDE, SIDE).ravel(), colour.ravel()])
    return Fingerprint(np.where(bits, 1, -1).astype(np.float32), thumbnail)


def _distances(thumbnails: Array, other: Array) -> Array:
    """Root mean square, in grey levels."""
    return np.sqrt(np.square(thumbnails - other).mean(1))


def _shared_grain(one: Image.Image, other: Image.Image) -> float:
    """The correlation of the fine detail in their plainest parts. NaN if either has none.

    A copy keeps its source's sensor noise, and another exposure of the same scene has its own.
    """
    if min(*one.size, *other.size) < 2 * SIDE:
        return np.nan
    size = [min(min(sides) // 2, GRAIN_SIDE) for sides in zip(one.size, other.size, strict=True)]
    greys = [_resized(image.convert("F"), *size) for image in (one, other)]
    smooth = ndimage.uniform_filter(greys[0] + greys[1], 3)
    edges = ndimage.maximum_filter(smooth, 3) - ndimage.minimum_filter(smooth, 3)
    grains = [(grey - ndimage.uniform_filter(grey, 3))[edges <= np.quantile(edges, 0.3)] for grey in greys]
    return float(np.corrcoef(*grains)[0, 1]) if min(map(np.std, grains)) >= VISIBLE_GRAIN else np.nan


def copied(count: int, test: Callable[[int], Image.Image], training: Iterable[Image.Image]) -> Array:
    """For each of `count` test images, whether it has a copy. One training image is in memory at a time."""
    bits, thumbnails = map(np.array, zip(*(fingerprint(test(row)) for row in range(count)), strict=True))
    copies, contrasts = np.zeros(count, bool), thumbnails[:, : SIDE * SIDE].std(1)

    @functools.cache
    def neighbour_of(row: int) -> tuple[int, float]:
        distances = _distances(thumbnails, thumbnails[row])
        neighbour = int(np.argsort(distances)[min(NEIGHBOUR, count - 1)])  # the first is its own
        return neighbour, float(distances[neighbour]) if count > 1 else np.inf

    def is_copy(row: int, image: Image.Image, distance: float, nearest: bool) -> bool:
        neighbour, usual = neighbour_of(row)
        if distance <= SHARE * usual:
            return not _shared_grain(test(row), image) < OTHER_GRAIN
        # Among look-alikes only the grain tells, and only if it is no texture that they all have.
        return (
            nearest
            and _shared_grain(test(row), image) >= SAME_GRAIN
            and _shared_grain(test(row), test(neighbour)) < OTHER_GRAIN
        )

    for image in training:
        other, last = fingerprint(image), min(NOMINEES, count) - 1
        differing = (bits.shape[1] - bits @ other.bits) / 2
        rows = np.flatnonzero(differing <= max(NEAR_BITS, np.partition(differing, last)[last]))
        distances = _distances(thumbnails[rows], other.thumbnail)
        near, least = ~copies[rows] & (distances <= SHARE * contrasts[rows] + ROUNDING), distances.min()
        for row, distance in zip(rows[near].tolist(), distances[near].tolist(), strict=True):
            copies[row] = is_copy(row, image, distance, distance == least)
    return copies
