"""What a bake made, merged and has doubts about."""

from dataclasses import dataclass

ALL_CLEAR = "the whole mesh is see-through, and is baked as if it were opaque"
ALL_CUT = "the alpha of its textures would cut the whole mesh away, and was ignored"
ALPHA_WARNINGS = ALL_CLEAR, ALL_CUT
"""They do not hold where the source's own materials are rendered."""
_LISTED_BLOCKS = 30
_FINDINGS = ("duplicates", "crowded points", "outliers", "estimated normals")
_LEFT_OUT = {
    "clear triangles": "{:,} see-through triangle{}",
    "cut triangles": "what an alpha texture cuts from {:,} triangle{}",
    "hull triangles": "{:,} triangle{} of a single-sided shell that faces inward",
    "surroundings": "{:,} point{} of the ground, backdrop and floaters",
}


@dataclass(frozen=True, repr=False)
class Report:
    """Print it for a summary in plain words."""

    counts: dict[str, int]
    """Of "surfels", "hard", "soft", "blocks", "feature points", "cage faces" and "links".

    For a point cloud also of "duplicates", "crowded points", "outliers" and "estimated normals".
    For a mesh also of "clear triangles", "cut triangles" and "hull triangles", if it has any.
    For an auto-rigged capture also of "surroundings" and "patches", and for a mesh of "caps".
    """
    block_sizes: dict[str, int]
    """Surfels by block name."""
    merges: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def left_out(self) -> tuple[str, ...]:
        """What a mesh's materials do not show, and a rigged capture's surroundings."""
        found = ((text, self.counts.get(name)) for name, text in _LEFT_OUT.items())
        return tuple(text.format(count, "s" * (count != 1)) for text, count in found if count)

    def __repr__(self) -> str:
        counts = self.counts
        soft_share = counts["soft"] / max(counts["surfels"], 1)
        lines = [
            f"{counts['surfels']:,} surfels: {counts['hard']:,} hard, "
            f"{counts['soft']:,} soft ({soft_share:.0%})",
            f"{counts['feature points']:,} feature points, {counts['cage faces']:,} cage faces, "
            f"{counts['links']:,} links",
            f"{counts['blocks']:,} block{'' if counts['blocks'] == 1 else 's'}:",
        ]
        sizes = list(self.block_sizes.items())
        width = max([8, *(len(name) for name, _ in sizes[:_LISTED_BLOCKS])])
        lines += [f"  {name:<{width}} {size:>11,} surfels" for name, size in sizes[:_LISTED_BLOCKS]]
        if len(sizes) > _LISTED_BLOCKS:
            lines.append(f"  and {len(sizes) - _LISTED_BLOCKS:,} more")
        if found := [f"{name} {counts[name]:,}" for name in _FINDINGS if counts.get(name)]:
            lines.append(f"Among the points: {', '.join(found)}")
        if patches := counts.get("patches"):
            lines.append(f"Closed what was never seen, with {patches:,} more surfels")
        if caps := counts.get("caps"):
            lines.append(f"Parted the fused limbs, and closed them with {caps:,} triangles")
        lines += [f"Left out: {part}" for part in self.left_out]
        lines += [f"Merged: {merge}" for merge in self.merges]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join(lines)
