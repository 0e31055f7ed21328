// The view and the size of a picture, on any device.
#pragma once

#include "base/job.h"

#include <stdint.h>

enum { SS_MAX_PICTURE_SIDE = 8192 };

typedef struct {
    double eye[3];
    double axes[3][3]; // The directions to the right, down and ahead.
} ss_viewpoint;

typedef struct {
    ss_viewpoint viewpoint;
    int width, height;
    float focal_length;    // in pixels
    uint8_t background[4]; // sRGB with straight alpha
} ss_picture;

static inline ss_status ss_check_picture(ss_job *job, const ss_picture *picture) {
    if (picture->width < 1 || picture->height < 1 || picture->width > SS_MAX_PICTURE_SIDE ||
        picture->height > SS_MAX_PICTURE_SIDE)
        return SS_FAIL(job, SS_PAST_LIMIT, "size must be from 1 to %d pixels each way",
                       SS_MAX_PICTURE_SIDE);
    return SS_OK;
}
