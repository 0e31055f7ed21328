#include "paint/contest.h"

static size_t first_share(const ss_zones *zones, size_t corner) {
    return zones->shares * (zones->by_corner ? corner : zones->source->faces[corner]);
}

int32_t ss_corner_winner(const ss_zones *zones, size_t corner) {
    const int32_t *labels = zones->labels + first_share(zones, corner);
    const float *weights = zones->weights + first_share(zones, corner);
    size_t best = 0;
    for (size_t i = 1; i < zones->shares; i++)
        if (weights[i] > weights[best] || (weights[i] == weights[best] && labels[i] < labels[best]))
            best = i;
    return labels[best];
}

static void enter(ss_contest *contest, int32_t label, int corner, float weight) {
    int at = 0;
    while (at < contest->count && contest->labels[at] < label)
        at++;
    if (at == contest->count || contest->labels[at] != label) {
        for (int i = contest->count++; i > at; i--) {
            contest->labels[i] = contest->labels[i - 1];
            contest->weights[i] = contest->weights[i - 1];
        }
        contest->labels[at] = label;
        contest->weights[at] = (vec3s){0};
    }
    contest->weights[at].raw[corner] += weight;
}

void ss_contest_open(const ss_zones *zones, size_t triangle, ss_contest *contest) {
    contest->count = 0;
    const int32_t first = ss_corner_winner(zones, 3 * triangle);
    // Weights are linear, so a label that wins all corners wins everywhere.
    if (first == ss_corner_winner(zones, 3 * triangle + 1) &&
        first == ss_corner_winner(zones, 3 * triangle + 2)) {
        enter(contest, first, 0, 1);
        return;
    }
    for (int k = 0; k < 3; k++) {
        const size_t start = first_share(zones, 3 * triangle + k);
        for (size_t i = start; i < start + zones->shares; i++)
            enter(contest, zones->labels[i], k, zones->weights[i]);
    }
}

int32_t ss_contest_winner(const ss_contest *contest, vec3s point) {
    int best = 0;
    for (int i = 1; i < contest->count; i++)
        if (v3_dot(v3_sub(contest->weights[i], contest->weights[best]), point) > 0) best = i;
    return contest->labels[best];
}

static vec3s where_zero(vec3s a, vec3s b, float at_a, float at_b) {
    return v3_madd(a, v3_sub(b, a), at_a / (at_a - at_b));
}

// The line on which `a` and `b` weigh the same, as far as no third label weighs more.
static bool find_tie(const ss_contest *contest, int a, int b, vec3s ends[2]) {
    const vec3s corners[3] = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
    const vec3s lead = v3_sub(contest->weights[a], contest->weights[b]);
    int found = 0;
    for (int k = 0; k < 3 && found < 2; k++) {
        const int next = (k + 1) % 3;
        if ((lead.raw[k] >= 0) != (lead.raw[next] >= 0))
            ends[found++] = where_zero(corners[k], corners[next], lead.raw[k], lead.raw[next]);
    }
    for (int other = 0; other < contest->count && found == 2; other++) {
        if (other == a || other == b) continue;
        const vec3s margin = v3_sub(contest->weights[a], contest->weights[other]);
        const float start = v3_dot(margin, ends[0]), end = v3_dot(margin, ends[1]);
        if (start < 0 && end < 0) return false;
        if (start < 0 || end < 0) ends[end < 0] = where_zero(ends[0], ends[1], start, end);
    }
    return found == 2;
}

int ss_contest_ties(const ss_contest *contest, vec3s ties[SS_MOST_TIES][2]) {
    int count = 0;
    for (int a = 0; a < contest->count; a++)
        for (int b = a + 1; b < contest->count && count < SS_MOST_TIES; b++)
            count += contest->labels[a] >= 0 && find_tie(contest, a, b, ties[count]);
    return count;
}
