"""Synthetic texts, images and embeddings, each made from a number, and altered copies of them."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def text(number, is_copy=False):
    letters = np.random.default_rng(number).choice(list("abcdefghijklmnop"), (14, 5))
    words = " ".join(map("".join, letters))
    return f"{words.capitalize()}, indeed!" if is_copy else f"{words}."


def embedding(number, is_copy=False):
    return (np.random.default_rng(number).normal(size=24) + 0.01 * is_copy).round(3).tolist()


def image(number, is_copy=False):
    """A JPEG, whose copy is a smaller PNG."""
    pixels = gaussian_filter(np.random.default_rng(number).random((64, 64)), 2)
    picture = Image.fromarray((255 * (pixels - pixels.min()) / np.ptp(pixels)).astype(np.uint8))
    file = io.BytesIO()
    if is_copy:
        picture.resize((56, 56)).save(file, "PNG")
    else:
        picture.save(file, "JPEG", quality=90)
    return file.getvalue()
