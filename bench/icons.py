"""Perceptual hashes of the icons in Debian's themes: real data, with many equal and near hashes."""

import io

import debian
import numpy as np
from codes import Codes
from PIL import Image
from scipy.fft import dctn

THEMES = ("adwaita-icon-theme", "gnome-icon-theme", "oxygen-icon-theme", "mate-icon-theme")


def perceptual_hash(png: bytes) -> Codes:
    """A bit for each of the 64 lowest frequencies: whether it is above their median."""
    icon = Image.open(io.BytesIO(png)).convert("RGBA")
    grey = Image.alpha_composite(Image.new("RGBA", icon.size, "white"), icon).convert("L")
    lowest = dctn(np.asarray(grey.resize((32, 32)), dtype=float))[:8, :8]
    return np.packbits(lowest > np.median(lowest))


def read_hashes() -> Codes:
    return np.stack(
        [perceptual_hash(png) for theme in THEMES for png in debian.read_files(theme, "*/icons/*.png")]
    )
