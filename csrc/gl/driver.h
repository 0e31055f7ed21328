// Finds a device and makes a context on it: egl.c on Linux, wgl.c on Windows and no_driver.c on
// macOS. Private to context.c, which calls these from the OpenGL thread.
#pragma once

#include "base/job.h"
#include "base/thread.h"

// Makes a context current on this thread: on hardware if any works, and else in software.
ss_status ss_gl_driver_open(ss_job *job);

// Waits for the event, and meanwhile does what the system expects of a thread with a context.
void ss_gl_driver_wait(ss_event *event);

void ss_gl_driver_close(void);
