// How far layers of discs reach, which a camera needs to know. For any thread.
#pragma once

#include "gl/scene.h"

enum { SS_GL_REACHES = 6 };

// For each unit direction, the furthest that a disc's sphere gets from `origin`, or -INFINITY.
ss_status ss_gl_reach(ss_job *job, const ss_gl_layer *layers, size_t layer_count,
                      const double origin[3], const vec3s directions[SS_GL_REACHES],
                      double reaches[SS_GL_REACHES]);
