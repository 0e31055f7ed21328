// What the bakes of meshes, clouds and Gaussians share. They all take a _bake.requests.Request.
#pragma once

#include "python/jobs.h"

#include "cloud/capture.h"

// Reads None, an image, or a colour or label for each of `count` vertices or points.
void ss_py_read_map(ss_py_record request, const char *name, size_t count, ss_map *map);

// The request's source: a mesh with the request's materials, or a capture's points.
void ss_py_read_mesh(ss_arena *arena, ss_py_record request, ss_source *source);
void ss_py_read_points(ss_py_record request, ss_cloud_input *input);

void ss_py_read_image(ss_py_record record, const char *name, ss_image *image);
void ss_py_read_weighted_surface(ss_py_record request, ss_weighted_surface *weighted);

// A dict of all that is in `baked`, and of `further` under its name. It takes that reference.
PyObject *ss_py_baked(ss_arena *arena, const ss_baked *baked, const char *name, PyObject *further);
