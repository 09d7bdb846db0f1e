"""Hashes 12-megapixel JPEGs with the command and with ImageHash, each on one thread."""

import argparse
import os
import time
from pathlib import Path

import imagehash
from PIL import Image
from programs import run_command, work_folder
from report import BenchError, figure, markdown_table, progress

PHOTOS = Path("/usr/share/backgrounds/mate/nature")  # of Debian's mate-backgrounds
SIZE = (4000, 3000)
QUALITY = 90
MOST_BITS_APART = 2


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pictures", type=int, default=96, help="to make, unless files are given (%(default)s)"
    )


def make_pictures(folder: Path, count: int) -> list[Path]:
    """Enlarges the photos, and turns each a little further whenever its turn comes again."""
    photos = sorted(PHOTOS.glob("*.jpg"))
    files = [folder / f"{number}.jpg" for number in range(count)]
    for number, file in enumerate(files):
        with Image.open(photos[number % len(photos)]) as photo:
            photo.rotate(number // len(photos)).resize(SIZE).save(file, quality=QUALITY)
    return files


def run(options: argparse.Namespace) -> str:
    with work_folder() as folder:
        progress("making pictures")
        files = [file.resolve() for file in options.files] or make_pictures(folder, options.pictures)
        progress("hashing")
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")  # so that no hash is known from an earlier run
        start = time.process_time()
        theirs = {str(file): int(str(imagehash.phash(Image.open(file))), 16) for file in files}
        peer_seconds = time.process_time() - start
        seconds = {"ImageHash, `phash`": peer_seconds}
        for metric in ("pdq", "phash"):
            seconds[f"nearjoin, `{metric}`"] = run_command(folder, {"metric": metric}, "hash", *files).seconds
        lines = (line.split(" ", 1) for line in (folder / "answer").read_text().splitlines())
        ours = {name: int(digits, 16) for digits, name in lines}
        mean_size = sum(file.stat().st_size for file in files) / len(files)
    apart = max((ours[name] ^ code).bit_count() for name, code in theirs.items())
    if apart > MOST_BITS_APART:
        raise BenchError(f"a pHash is {apart} bits from ImageHash's")
    rows = [
        {
            "hasher": name,
            "pictures a second": figure(len(files) / own),
            "speed": f"{figure(peer_seconds / own)}x",
        }
        for name, own in seconds.items()
    ]
    return (
        f"{len(files)} pictures of {figure(mean_size / 1e6)} MB on average, in CPU time on one thread. "
        f"No pHash was more than {apart} bits from ImageHash's:\n\n{markdown_table(rows)}"
    )
