// What the bindings of discs and of Gaussians on the device share.
#pragma once

#include "python/record.h"

#include "draw/splatting.h"
#include "gl/render.h"

// The names of the capsules of an ss_gl_discs and of an ss_gl_gaussians.
#define SS_PY_DISCS "structsurfel.discs"
#define SS_PY_GAUSSIANS "structsurfel.gaussians"

// Reads a Picture, and returns what it has to be drawn into.
ss_image ss_py_read_picture(ss_py_record record, bool needs_image, ss_picture *picture);
