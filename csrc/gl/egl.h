// Finds a device and makes a context on it, through EGL. Private to context.c.
#pragma once

#include "gl/context.h"

// Makes a context current on this thread: on hardware if any works, and else in software.
ss_status ss_egl_open(ss_job *job, ss_gl_device *out);

void ss_egl_close(void);
