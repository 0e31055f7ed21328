"""What Cycles needs for a bake of Spot, beside plain discs with one normal each and no UVs."""

from functools import partial

import blender
from timing import report


def main() -> None:
    cost = partial(blender.addon_results, "render_cost.py")
    cost("BAKE", 1_000_000)
    if not (mesh := cost("MESH", 1_000_000)):
        return
    plain = cost("PLAIN", 1_000_000)
    for look, own in (("mesh", mesh), ("discs", cost("DISCS", 1_000_000))):
        for work in ("first sample", "later frame"):
            added = (f"{each[f'{work} memory']:.0f} MB" for each in (own, plain))
            report(f"Cycles, {look}: {work}", own[work], plain[work], " beside ".join(added))
    cost("BAKE", 10_000_000)
    large = cost("MESH", 10_000_000)
    peak = max(large[f"{work} peak"] for work in ("first sample", "later frame"))
    report("Cycles, 10 million: first sample", large["first sample"], note=f"peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
