// The argmax of linearly interpolated label weights over a triangle, and the segments where it
// changes.
#include "paint/label_argmax.h"

static size_t first_entry(const ss_label_weights *input, size_t corner) {
    return input->width * (input->by_corner ? corner : input->source->faces[corner]);
}

int32_t ss_corner_argmax(const ss_label_weights *input, size_t corner) {
    const int32_t *labels = input->labels + first_entry(input, corner);
    const float *weights = input->weights + first_entry(input, corner);
    size_t best = 0;
    for (size_t i = 1; i < input->width; i++)
        if (weights[i] > weights[best] || (weights[i] == weights[best] && labels[i] < labels[best]))
            best = i;
    return labels[best];
}

static void enter(ss_triangle_labels *labelled, int32_t label, int corner, float weight) {
    int at = 0;
    while (at < labelled->count && labelled->labels[at] < label)
        at++;
    if (at == labelled->count || labelled->labels[at] != label) {
        for (int i = labelled->count++; i > at; i--) {
            labelled->labels[i] = labelled->labels[i - 1];
            labelled->weights[i] = labelled->weights[i - 1];
        }
        labelled->labels[at] = label;
        labelled->weights[at] = (vec3s){0};
    }
    labelled->weights[at].raw[corner] += weight;
}

void ss_gather_labels(const ss_label_weights *input, size_t triangle,
                      ss_triangle_labels *labelled) {
    labelled->count = 0;
    const int32_t first = ss_corner_argmax(input, 3 * triangle);
    // Weights are linear, so a label that wins all corners wins everywhere.
    if (first == ss_corner_argmax(input, 3 * triangle + 1) &&
        first == ss_corner_argmax(input, 3 * triangle + 2)) {
        enter(labelled, first, 0, 1);
        return;
    }
    for (int k = 0; k < 3; k++) {
        const size_t start = first_entry(input, 3 * triangle + k);
        for (size_t i = start; i < start + input->width; i++)
            enter(labelled, input->labels[i], k, input->weights[i]);
    }
}

int32_t ss_label_argmax(const ss_triangle_labels *labelled, vec3s point) {
    int best = 0;
    for (int i = 1; i < labelled->count; i++)
        if (v3_dot(v3_sub(labelled->weights[i], labelled->weights[best]), point) > 0) best = i;
    return labelled->labels[best];
}

static vec3s where_zero(vec3s a, vec3s b, float at_a, float at_b) {
    return v3_madd(a, v3_sub(b, a), at_a / (at_a - at_b));
}

// The line on which `a` and `b` weigh the same, as far as no third label weighs more.
static bool find_border(const ss_triangle_labels *labelled, int a, int b, vec3s ends[2]) {
    const vec3s corners[3] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
    const vec3s lead = v3_sub(labelled->weights[a], labelled->weights[b]);
    int found = 0;
    for (int k = 0; k < 3 && found < 2; k++) {
        const int next = (k + 1) % 3;
        if ((lead.raw[k] >= 0) != (lead.raw[next] >= 0))
            ends[found++] = where_zero(corners[k], corners[next], lead.raw[k], lead.raw[next]);
    }
    for (int other = 0; other < labelled->count && found == 2; other++) {
        if (other == a || other == b) continue;
        const vec3s margin = v3_sub(labelled->weights[a], labelled->weights[other]);
        const float start = v3_dot(margin, ends[0]), end = v3_dot(margin, ends[1]);
        if (start < 0 && end < 0) return false;
        if (start < 0 || end < 0) ends[end < 0] = where_zero(ends[0], ends[1], start, end);
    }
    return found == 2;
}

int ss_label_borders(const ss_triangle_labels *labelled, vec3s borders[SS_MAX_LABEL_BORDERS][2]) {
    int count = 0;
    for (int a = 0; a < labelled->count; a++)
        for (int b = a + 1; b < labelled->count && count < SS_MAX_LABEL_BORDERS; b++)
            count += labelled->labels[a] >= 0 && find_border(labelled, a, b, borders[count]);
    return count;
}
