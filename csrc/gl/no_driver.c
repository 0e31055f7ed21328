// macOS stopped at OpenGL 4.1, which has no compute shaders, so its OpenGL is never loaded.
#include "gl/driver.h"

#ifdef __APPLE__
ss_status ss_gl_driver_open(ss_job *job, ss_gl_card_choice *choice) {
    (void)choice;
    return SS_FAIL(job, SS_NO_DEVICE,
                   "OpenGL 4.3 is not available: macOS has none. Give device=\"cpu\"");
}

void ss_gl_driver_wait(ss_event *event) {
    ss_event_wait(event);
}

void ss_gl_driver_close(void) {
}
#endif
