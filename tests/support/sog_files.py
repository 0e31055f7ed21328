"""Writes SOG as PlayCanvas's specification describes it, with a palette entry for each Gaussian."""

import io
import json
import zipfile

import numpy as np
from PIL import Image


def webp(rows, width=7):
    """Of (N, 3 or 4) bytes, filled up to whole rows."""
    rows = np.pad(np.rint(rows).astype(np.uint8), ((0, -len(rows) % width), (0, 0)))
    file = io.BytesIO()
    image = Image.fromarray(rows.reshape(-1, width, rows.shape[1]))
    image.save(file, "WEBP", lossless=True, exact=True, method=0)
    return file.getvalue()


def _quantized(values, version, axis=0):
    """The bytes, and what meta.json says of them."""
    if version == 1:
        low, high = values.min(axis), values.max(axis)
        return 255 * (values - low) / (high - low), {"mins": low.tolist(), "maxs": high.tolist()}
    codebook = np.linspace(values.max(), values.min(), 256)
    return np.abs(values[..., None] - codebook).argmin(-1), {"codebook": codebook.tolist()}


def encoded(splats, version):
    """The files by name, and the contents of meta.json."""
    count, terms = splats.harmonics.shape[:2]
    logs = np.sign(splats.positions) * np.log1p(np.abs(splats.positions.astype(float)))
    steps, means = _quantized(logs, 1)
    steps = np.rint(steps * 257).astype(int)
    turns = splats.rotations
    largest = np.abs(turns).argmax(axis=1)
    smallest = [np.delete(q, at) * np.sign(q[at]) for q, at in zip(turns, largest, strict=True)]
    quats = np.column_stack([(np.divide(smallest, 2**0.5) + 0.5) * 255, 252 + largest])
    sizes, scales = _quantized(np.log(splats.scales), version)
    if version == 1:
        logits = np.log(splats.opacity / (1 - splats.opacity))
        colors, sh0 = _quantized(np.column_stack([splats.harmonics[:, 0], logits]), 1)
    else:
        colors, sh0 = _quantized(splats.harmonics[:, 0], 2)
        colors = np.column_stack([colors, 255 * splats.opacity])
    entries = {
        "means": (means | {"shape": [count, 3]}, [webp(steps & 255), webp(steps >> 8)]),
        "scales": (scales, [webp(sizes)]),
        "quats": ({}, [webp(quats)]),
        "sh0": (sh0, [webp(colors)]),
    }
    if terms > 1:
        palette, further = _quantized(splats.harmonics[::-1, 1:], version, axis=None)
        further |= {"count": count, "bands": round(terms**0.5) - 1} if version == 2 else {}
        labels = np.arange(count)[::-1]
        labels = np.column_stack([labels & 255, labels >> 8, 0 * labels])
        entries["shN"] = further, [webp(palette.reshape(-1, 3), 64 * (terms - 1)), webp(labels)]
    files, meta = {}, {"version": 2, "count": count} if version == 2 else {}
    for key, (entry, images) in entries.items():
        named = {f"{key}_{index}.webp": image for index, image in enumerate(images)}
        files, meta[key] = files | named, entry | {"files": list(named)}
    return files | {"meta.json": json.dumps(meta).encode()}, meta


def zipped(files, folder="", method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(folder + name, contents)
    return file.getvalue()
