// Which label weighs most at each point of a triangle, and where two blocks tie.
#pragma once

#include "paint/label_map.h"

enum { SS_MAX_LABELS = 3 * SS_MAX_LABEL_WIDTH, SS_MAX_LABEL_BORDERS = 3 * SS_MAX_LABELS };

// The labels of one triangle in rising order, each with its weight at the three corners.
typedef struct {
    int count;
    int32_t labels[SS_MAX_LABELS]; // a block, or SS_LABEL_SOFT
    vec3s weights[SS_MAX_LABELS];
} ss_triangle_labels;

// The label that weighs most at a corner of the source. Here and below, the lower one wins a tie.
int32_t ss_corner_argmax(const ss_label_weights *input, size_t corner);

void ss_gather_labels(const ss_label_weights *input, size_t triangle, ss_triangle_labels *labelled);

// Points are the weights of the source's three corners.
int32_t ss_label_argmax(const ss_triangle_labels *labelled, vec3s point);

// The ends of the borders between blocks. Returns how many there are.
int ss_label_borders(const ss_triangle_labels *labelled, vec3s borders[SS_MAX_LABEL_BORDERS][2]);
