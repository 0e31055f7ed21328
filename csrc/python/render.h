#pragma once

#include "python/binding.h"

// An "O&" converter from a capsule of discs_new to an ss_gl_discs pointer.
int ss_py_to_discs(PyObject *capsule, void *discs);

// The same, from a capsule of resident_gaussians_new to an ss_gl_gaussians pointer.
int ss_py_to_gaussians(PyObject *capsule, void *gaussians);
