"""The metrics pdq and phash: pictures as bodies, and their hashes as rows. It needs the vips command."""

import json
import math
import random
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

from harness import ApiTest, C, Reply, pairs_in

P = "/v1/collections/pictures"
WIDTH, HEIGHT = 24, 18  # of a scene, in blobs


def nearest(one: list[int], other: list[int]) -> int:
    return min(
        (a ^ b).bit_count()
        for ours, theirs in ((one, other), (other, one))
        for a in ours[::8]
        for b in theirs
    )


def distance(one: list[int], other: list[int]) -> int:
    if one[8:] and other[8:] and nearest(one[8:], other[8:]) >= 64:
        return min(nearest(one[8:], other), nearest(one, other[8:]))
    return nearest(one, other)


def crowded_values(radius: int) -> list[list[int]]:
    """Lists of codes, in which any code may lie about the radius from any earlier one."""
    rng = random.Random(radius)
    values: list[list[int]] = []
    for _ in range(240):
        codes = [rng.getrandbits(256) & rng.getrandbits(256) for _ in range(rng.choice((1, 8, 16)))]
        if values:
            count = max(0, radius + rng.randint(-1, 1))
            # Flips that are spread evenly leave as few pieces as possible near each other.
            spread = [(15 - i % 16) * 16 + i // 16 for i in range(count)]
            flips = rng.choice((spread, spread, rng.sample(range(256), count)))
            earlier = rng.choice(values)
            if codes[8:] and earlier[8:]:
                codes[8] = earlier[8] ^ (1 << rng.choice((63, 64))) - 1
            near = rng.choice((earlier[0], rng.choice(earlier))) ^ sum(1 << bit for bit in flips)
            codes[rng.choice((0, len(codes) // 2, rng.randrange(len(codes))))] = near
        values.append(codes)
    return values


class Pictures(ApiTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def create(self, path: str = P, **settings: object) -> None:
        self.server.call("PUT", path, {"metric": "pdq"} | settings).ok()

    def vips(self, operation: str, source: str, target: str, *words: object) -> str:
        command = ["vips", operation, source, target, *map(str, words)]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        return target.partition("[")[0]

    def grey(self, name: str, width: int, pixels: bytes) -> str:
        (self.folder / f"{name}.pgm").write_bytes(b"P5 %d %d 255\n" % (width, len(pixels) // width) + pixels)
        return f"{name}.pgm"

    def scene(self, seed: int) -> str:
        blobs = self.grey("blobs", WIDTH, random.Random(seed).randbytes(WIDTH * HEIGHT))
        return self.vips("colourspace", self.vips("resize", blobs, "large.v", 30), f"{seed}.png", "srgb")

    def send(self, route: str, name: str, path: str = P, **parameters: object) -> Reply:
        body = (self.folder / name).read_bytes()
        return self.server.post(
            f"{path}/{route}", body, headers={"Content-Type": "image/png"}, id=name, **parameters
        )

    def found(self, name: str, path: str = P) -> list[str]:
        return [match["id"] for match in self.send("search", name, path).rows()[0]["matches"]]

    def test_a_picture_is_hashed_as_it_would_be_stored(self) -> None:
        scene = self.scene(1)
        body = (self.folder / scene).read_bytes()
        for metric in "pdq", "phash":
            path = f"/v1/collections/{metric}"
            self.create(path, metric=metric)
            self.send("records", scene, path).ok()
            picture = self.server.post("/v1/hash", body, metric=metric).json()
            self.assertEqual((picture["width"], picture["height"]), (30 * WIDTH, 30 * HEIGHT))
            self.assertEqual(picture["value"], self.server.get(f"{path}/records").rows()[0]["value"])
            self.assertEqual(picture["hash"], self.server.get(f"{path}/record", id=scene).json()["value"])
        small = self.server.post("/v1/hash", body, output="thumbnail").ok()
        self.assertEqual(small.headers["Content-Type"], "image/jpeg")
        self.assertEqual(self.server.post("/v1/hash", small.body).json()["width"], 240)
        for broken in b"", b"words", body[: len(body) // 2]:
            for output in "hash", "thumbnail":
                self.server.post("/v1/hash", broken, output=output).error(400, "bad_value")

    def test_every_format_is_read(self) -> None:
        scene, other = self.scene(1), self.scene(2)
        endings = ("jpg[Q=30]", "progressive.jpg[interlace]", "webp", "gif", "tif", "heic", "avif[effort=0]")
        small = self.vips("thumbnail", scene, "small.png", 200)
        copies = [small, *(self.vips("copy", small, f"copy.{ending}") for ending in endings)]
        copies += [
            self.vips("colourspace", scene, "cmyk.jpg", "cmyk"),
            self.vips("colourspace", scene, "deep.png[bitdepth=16]", "rgb16"),
            self.vips("colourspace", scene, "deep.tif", "grey16"),
            self.vips("bandjoin_const", scene, "alpha.png", 200),
            self.vips("resize", scene, "large.jpg", 3),
        ]
        # The least EXIF there is: one tag, which says to turn the picture right.
        exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
        lying = (self.folder / self.vips("rot", scene, "lying.jpg[strip]", "d270")).read_bytes()
        (self.folder / "exif.jpg").write_bytes(
            b"\xff\xd8\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + lying[2:]
        )
        for metric, settings in (("pdq", {"transforms": False}), ("phash", {})):
            path = f"/v1/collections/{metric}"
            self.create(path, metric=metric, **settings)
            for name in (scene, other):
                self.send("records", name, path).ok()
            for name in [*copies, "exif.jpg"]:
                self.assertEqual(self.found(name, path), [scene], (metric, name))
            self.assertEqual(self.found("lying.jpg", path), [])

    def test_the_hashes_follow_their_definitions(self) -> None:
        """At these sizes nothing is shrunk, which leaves the transform and the order of the bits."""
        for metric, side, waves in (("pdq", 64, range(16, 0, -1)), ("phash", 32, range(8))):
            pixels = random.Random(side).randbytes(side * side)
            cosines = [[math.cos(math.pi * k * (i + 0.5) / side) for i in range(side)] for k in waves]
            sums = [
                sum(pixel * down[i // side] * across[i % side] for i, pixel in enumerate(pixels))
                for down in cosines
                for across in cosines
            ]
            median = sorted(sums)[len(sums) // 2 - 1]
            expected = int("".join(str(int(number > median)) for number in sums), 2)
            path = f"/v1/collections/{metric}"
            self.create(path, metric=metric)
            self.send("records", self.vips("copy", self.grey("noise", side, pixels), "noise.png"), path).ok()
            self.assertEqual(
                int(self.server.get(f"{path}/record", id="noise.png").json()["value"], 16), expected
            )

    def test_an_upload_is_skipped_if_it_is_turned_mirrored_or_framed(self) -> None:
        self.create()
        scene = self.scene(1)
        self.send("records", scene).ok()
        copies = [self.vips("rot", scene, f"{angle}.jpg", angle) for angle in ("d90", "d180", "d270")]
        copies += [self.vips("flip", name, f"mirror-{name}", "horizontal") for name in (scene, *copies)]
        copies += [
            self.vips("gravity", scene, "framed.jpg", "centre", 900, 700, "--extend", "white"),
            self.vips("gravity", "d90.jpg", "bars.png", "centre", 1280, 720, "--extend", "black"),
        ]
        for name in copies:
            self.assertEqual(self.send("records", name, on_match="skip").json()["skipped"], 1, name)
        self.assertEqual(self.send("records", self.scene(2), on_match="skip").json()["stored"], 1)

    def test_a_flat_or_moving_picture_matches_only_its_exact_copy(self) -> None:
        names = [self.vips("copy", self.grey("flat", 50, bytes([n]) * 2500), f"{n}.png") for n in (0, 1, 255)]
        names += [
            self.vips("gravity", f"{n}.png", f"in{n}.png", "centre", 99, 99, "--extend", "white")
            for n in (0, 1)
        ]
        first_frame = random.Random(0).randbytes(4096)
        for n in (1, 2):
            frames = self.grey("frames", 64, first_frame + random.Random(n).randbytes(4096))
            names.append(self.vips("copy", frames, f"{n}.gif[page-height=64]"))
        for metric in ("pdq", "phash"):
            path = f"/v1/collections/{metric}"
            self.create(path, metric=metric)
            for name in names:
                self.send("records", name, path).ok()
            self.assertEqual([self.found(name, path) for name in names], [[name] for name in names])

    def test_pages_of_different_text_do_not_match(self) -> None:
        self.create()
        rng = random.Random(1)
        for page in range(20):
            pixels = b"\xff" * 400 * 40
            for _ in range(16):
                words = b"".join(b"\x20\xc0\x60" * rng.randint(2, 10) + b"\xff" * 4 for _ in range(40))
                pixels += (b"\xff" * 40 + words[:320] + b"\xff" * 40) * 6 + b"\xff" * 400 * 6
            name = self.vips("copy", self.grey("page", 400, pixels + b"\xff" * 400 * 330), f"{page}.png")
            self.assertEqual(self.send("records", name).json()["matched"], 0)
        self.assertEqual(self.found(self.vips("copy", "3.png", "scan.jpg")), ["3.png"])

    def test_a_record_shows_its_hash_and_an_export_loses_nothing(self) -> None:
        self.create()
        scene = self.scene(1)
        framed = self.vips("gravity", scene, "framed.png", "centre", 900, 700, "--extend", "white")
        flat = self.vips("copy", self.grey("flat", 8, bytes(64)), "flat.png")
        for name in (framed, flat):
            self.send("records", name).ok()
            self.assertRegex(self.server.get(f"{P}/record", id=name).json()["value"], "^[0-9a-f]{64}$")
        self.server.stop()
        self.server.start()
        for number, kind in enumerate(("application/x-ndjson", "text/csv")):
            export = self.server.get(f"{P}/records", headers={"Accept": kind}).ok().body
            self.create(f"{P}{number}")
            self.server.post(f"{P}{number}/records", export).ok()
            for path in (P, f"{P}{number}"):
                self.assertEqual([self.found(scene, path), self.found(flat, path)], [[framed], [flat]])

    def test_what_is_no_whole_picture_is_refused(self) -> None:
        self.create()
        scene = self.vips("thumbnail", self.scene(1), "small.png", 200)
        for ending in ("jpg", "png", "webp", "gif", "tif", "heic"):
            file = self.folder / self.vips("copy", scene, f"cut.{ending}")
            file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
            self.assertIn("cut short", self.send("records", file.name).error(400, "bad_value")["message"])
        png = (self.folder / scene).read_bytes()
        header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
        vast = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
        for body, cause in ((vast, "250 million"), (b"", "not a JPEG"), (b"<svg></svg>", "not a JPEG")):
            (self.folder / "bad").write_bytes(body)
            self.assertIn(cause, self.send("records", "bad").error(400, "bad_value")["message"])
        for value in ("ab:cd", f"{0:064x}:{1:064x}", f"{0:064x}:exact:", f"{0:064x}:" * 8):
            self.server.post(f"{P}/records", [value]).error(400, "bad_value")
        self.assertIn("pdq or phash", self.send("records", scene, C).complaint())
        self.assertIn("names a picture", self.server.post(f"{P}/records", f"{0:064x}\n", id="a").complaint())
        self.assertEqual(self.server.get(P).json()["records"], 0)

    def test_a_picture_that_outgrows_the_memory_is_refused(self) -> None:
        self.server = self.start_server("--memory", "16MiB")
        self.create()
        large = self.vips("resize", self.scene(1), "large.jpg", 6)
        self.send("records", large).ok()
        progressive = self.vips("copy", large, "progressive.jpg[interlace]")
        self.assertIn(
            "decoding the picture", self.send("records", progressive).error(413, "too_large")["message"]
        )

    def test_the_index_agrees_with_brute_force(self) -> None:
        for radius in (0, 7, 16, 31, 40):
            values = crowded_values(radius)
            lines = "".join(
                ":".join(f"{code:064x}" for code in codes) + f" {i}\n" for i, codes in enumerate(values)
            )
            for transforms, algorithm in (("true", "multi_index"), ("true", "naive"), ("false", "auto")):
                kept = [codes if transforms == "true" else codes[:1] for codes in values]
                every = (
                    (str(i), str(j), distance(a, b))
                    for j, b in enumerate(kept)
                    for i, a in enumerate(kept[:j])
                )
                expected = sorted(pair for pair in every if pair[2] <= radius)
                self.assertTrue(expected)
                settings = {
                    "metric": "pdq",
                    "radius": radius,
                    "transforms": transforms,
                    "algorithm": algorithm,
                }
                self.assertEqual(pairs_in(self.server.post("/v1/join", lines, **settings).rows()), expected)
                self.create(**settings)
                self.server.post(f"{P}/records", lines).ok()
                self.assertEqual(pairs_in(self.server.get(f"{P}/pairs").rows()), expected)
                totals = [row["total"] for row in self.server.post(f"{P}/search", lines).rows()]
                self.assertEqual(sum(totals), len(values) + 2 * len(expected))
                self.server.call("DELETE", P).ok()

    def test_a_rule_may_hold_a_picture(self) -> None:
        values = crowded_values(31)[:60]
        rows = [
            {"id": str(i), "photo": ":".join(f"{code:064x}" for code in codes)}
            for i, codes in enumerate(values)
        ]
        pairs = self.server.post(
            "/v1/join", rows, rule=json.dumps({"field": "photo", "metric": "pdq"})
        ).rows()
        expected = {
            (i, j) for j, b in enumerate(values) for i, a in enumerate(values[:j]) if distance(a, b) <= 31
        }
        self.assertEqual({(int(pair["a"]), int(pair["b"])) for pair in pairs}, expected)
