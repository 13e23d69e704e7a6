"""Reads samples that are images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from validation.schema.errors import InputError
from validation.stats.tally import Array

MIN_SIDE = 16  # of an array that is taken for an image


def opened(path: Path, *, stretch: bool = True) -> Image.Image:
    """Upright, with eight bits a channel. A deeper one is stretched over those, or keeps its levels."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
            if not image.mode.startswith(("I", "F")):
                return image.convert("RGB")
            pixels = np.asarray(image, np.float32)  # converting would cut it off at 255
            return from_pixels(pixels, pixels.min(), pixels.max()) if stretch else Image.fromarray(pixels)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as cause:
        raise InputError(f"{path} cannot be read as an image. Replace or remove it.") from cause


def are_images(shape: tuple[int, ...]) -> bool:
    """Whether a sample of this shape can be shown as a grey or a colour image."""
    sides = [side for side in shape if side != 1]
    coloured = len(sides) == 3 and 3 in (sides[0], sides[-1])
    return (len(sides) == 2 or coloured) and sorted(sides)[-2] >= MIN_SIDE


def channels_last(pixels: Array) -> Array:
    pixels = np.squeeze(pixels).astype(np.float64)
    return np.moveaxis(pixels, 0, -1) if pixels.ndim == 3 and pixels.shape[0] == 3 else pixels


def from_pixels(pixels: Array, darkest: float, brightest: float) -> Image.Image:
    scaled = 255 * (np.nan_to_num(channels_last(pixels)) - darkest) / ((brightest - darkest) or 1)
    return Image.fromarray(np.clip(scaled.round(), 0, 255).astype(np.uint8)).convert("RGB")
