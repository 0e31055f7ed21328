"""A million discs as SPZ, beside gzip's fastest level on the same bytes."""

import gzip
import tempfile
from pathlib import Path

import scenes
from timing import median_ms, report

import structsurfel as ss

ROUNDS = 7


def main() -> None:
    model = scenes.spot()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spot.spz")
        ms = median_ms(lambda _: ss.export(model, path), ROUNDS)
        packed = path.read_bytes()
    plain = gzip.decompress(packed)
    peer = median_ms(lambda _: gzip.compress(plain, 1), ROUNDS)
    report("Spot: export as SPZ", ms, peer, f"{len(packed) / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
