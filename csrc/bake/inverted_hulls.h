// Inverted hulls: single-sided shells that face inward, close round other surface. Renderers cull
// their near side, so that they draw an outline. Surfels have two sides, and would hide the model.
#pragma once

#include "bake/surface.h"

// Sets the part of each triangle of a hull to SS_NONE, and counts them. The surface's chains and
// adjacency still hold them, so it must be trimmed before it is sampled.
ss_status ss_drop_inverted_hulls(ss_job *job, ss_surface *surface, size_t *count);
