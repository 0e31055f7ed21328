"""A mesh, capture, model or frame as a cell shows it: a picture with its counts."""

import base64
import html
import io
from typing import Any

import numpy as np

from structsurfel._bake.assembly import sample
from structsurfel._base.arrays import Bytes
from structsurfel._base.errors import Error
from structsurfel._base.libraries import library
from structsurfel._model.model import Model
from structsurfel._render.camera import Camera
from structsurfel._render.draw_list import Subject
from structsurfel._render.render import render
from structsurfel._sources.mesh import Mesh
from structsurfel._sources.points import Points, Splats

_SIDE = 320
# More would not show at this size, and finding the normals of a whole scan takes long.
_MOST_SAMPLES = 150_000


def mime_bundle(subject: Subject | Mesh) -> dict[str, Any]:
    """Text alone where there is no picture to be had, as for surfels that are not finite."""
    warnings = subject.report.warnings if isinstance(subject, Model) else ()
    notes = [f"Warning: {warning}" for warning in warnings]
    text = "\n".join([repr(subject), *notes])
    try:
        png = as_png(_picture(subject))
    except Error:
        return {"text/plain": text}
    counts, *notes = map(html.escape, [repr(subject).removeprefix("<").removesuffix(">"), *notes])
    figure = (
        f'<figure style="margin: 0"><img src="data:image/png;base64,{png}" alt="{counts}">'
        f"<figcaption>{'<br>'.join([counts, *notes])}</figcaption></figure>"
    )
    return {"text/plain": text, "text/html": figure, "image/png": png}


def _picture(subject: Subject | Mesh) -> Bytes:
    if isinstance(subject, Model):
        camera = Camera.framing(subject)
        colors = render(subject, camera=camera, size=_SIDE)
        return np.hstack([colors, render(subject, camera=camera, size=_SIDE, color_by="block")])
    if isinstance(subject, Mesh):
        subject = sample(subject, count=_MOST_SAMPLES)
    elif isinstance(subject, Points) and not isinstance(subject, Splats):
        subject = _thinned(subject)
    return render(subject, size=_SIDE)


def _thinned(points: Points) -> Points:
    if len(points) <= _MOST_SAMPLES:
        return points
    # At random, since every nth point of a scanner's lines would make stripes.
    kept = np.random.default_rng(0).choice(len(points), _MOST_SAMPLES, replace=False)
    return points[kept]


def as_png(image: Bytes) -> str:
    """In base64, without the empty rows above and below."""
    rows = np.flatnonzero(image[..., 3].any(axis=1))
    image = image[rows[0] : rows[-1] + 1] if len(rows) else image
    file = io.BytesIO()
    library("PIL.Image", "pillow", "a picture in a cell").fromarray(image).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
