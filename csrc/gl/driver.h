// Finds a device and makes a context on it: egl.c on Linux, wgl.c on Windows and no_driver.c on
// macOS. Private to context.c, which calls these from the OpenGL thread.
#pragma once

#include "base/thread.h"
#include "gl/card_choice.h"

// Makes a context current on this thread, on the first card that works and that `choice` takes.
// Hardware comes before software.
ss_status ss_gl_driver_open(ss_job *job, ss_gl_card_choice *choice);

// Waits for the event, and meanwhile does what the system expects of a thread with a context.
void ss_gl_driver_wait(ss_event *event);

void ss_gl_driver_close(void);
