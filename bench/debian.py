"""Data from Debian's packages, which are downloaded once and never installed."""

import subprocess
import sys
import tarfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from programs import BUILD, work_folder
from report import BenchError, progress

DOWNLOADS = BUILD / "debian"


def download(package: str) -> Path:
    kept = DOWNLOADS / f"{package}.deb"
    if not kept.exists():
        DOWNLOADS.mkdir(exist_ok=True)
        with work_folder() as folder:
            command = ["apt-get", "download", package]
            if subprocess.run(command, cwd=folder, stdout=sys.stderr, check=False).returncode != 0:
                raise BenchError(f"could not download {package}: run apt-get update, or save it as {kept}")
            next(folder.glob("*.deb")).rename(kept)
    return kept


def read_files(package: str, pattern: str) -> Iterator[bytes]:
    """The regular files whose paths match. In the pattern, * matches slashes too."""
    command = ["dpkg-deb", "--fsys-tarfile", str(download(package))]
    progress(f"Unpacking {package}")
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as unpacker,
        tarfile.open(fileobj=unpacker.stdout, mode="r|") as archive,
    ):
        for member in archive:
            if member.isfile() and fnmatch(member.name, pattern) and (file := archive.extractfile(member)):
                yield file.read()
