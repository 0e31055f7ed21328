// A polygon is split as a fan from its first corner, or by ear clipping if that fan would fold
// over.
#include "formats/polygons.h"

#include <math.h>

// These bound the work for each corner, whatever a file holds.
enum { MOST_CLIPPED_CORNERS = 2000, TRIES_PER_CORNER = 20, POLYGONS_PER_POLL = 1 << 16 };

typedef struct {
    double at[3];
} point;

typedef struct {
    const double *vertices;
    const int32_t *corners;
    int32_t sides;
} polygon;

static inline point spoke(polygon shape, int32_t corner) {
    const double *a = shape.vertices + 3 * (size_t)shape.corners[0];
    const double *b = shape.vertices + 3 * (size_t)shape.corners[corner];
    return (point){{b[0] - a[0], b[1] - a[1], b[2] - a[2]}};
}

// Twice the vector area of the fan's triangle that has `corner` and the next.
static inline point blade(polygon shape, int32_t corner) {
    const point a = spoke(shape, corner), b = spoke(shape, corner + 1);
    return (point){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                    a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static bool fan_folds(polygon shape, point *normal) {
    *normal = (point){0};
    for (int32_t corner = 1; corner + 1 < shape.sides; corner++) {
        const point area = blade(shape, corner);
        for (int axis = 0; axis < 3; axis++)
            normal->at[axis] += area.at[axis];
    }
    for (int32_t corner = 1; corner + 1 < shape.sides; corner++) {
        const point area = blade(shape, corner);
        if (area.at[0] * normal->at[0] + area.at[1] * normal->at[1] + area.at[2] * normal->at[2] <
            0)
            return true;
    }
    return false;
}

typedef struct {
    double x, y;
    int32_t previous, next;
} ring_corner;

static bool is_left(const ring_corner *from, const ring_corner *to, const ring_corner *place) {
    return (to->x - from->x) * (place->y - from->y) - (to->y - from->y) * (place->x - from->x) >= 0;
}

static bool coincide(const ring_corner *a, const ring_corner *b) {
    return a->x == b->x && a->y == b->y;
}

static bool starts_ear(const ring_corner *ring, const ring_corner *a) {
    const ring_corner *b = &ring[a->next], *c = &ring[b->next];
    if (!is_left(a, b, c)) return false;
    for (const ring_corner *other = &ring[c->next]; other != a; other = &ring[other->next])
        if (is_left(a, b, other) && is_left(b, c, other) && is_left(c, a, other) &&
            !coincide(other, a) && !coincide(other, b) && !coincide(other, c))
            return false;
    return true;
}

static int32_t *put(int32_t *triangle, int32_t a, int32_t b, int32_t c) {
    triangle[0] = a;
    triangle[1] = b;
    triangle[2] = c;
    return triangle + 3;
}

__attribute__((noinline)) static void clip_ears(polygon shape, point normal, int32_t *triangles) {
    int axis = 0;
    for (int other = 1; other < 3; other++)
        if (fabs(normal.at[other]) > fabs(normal.at[axis])) axis = other;
    ring_corner ring[MOST_CLIPPED_CORNERS] = {0};
    const int32_t sides = shape.sides;
    for (int32_t corner = 0; corner < sides; corner++) {
        const point place = spoke(shape, corner);
        ring[corner] = (ring_corner){place.at[(axis + 1) % 3],
                                     place.at[(axis + 2) % 3] * copysign(1, normal.at[axis]),
                                     (corner + sides - 1) % sides, (corner + 1) % sides};
    }
    int32_t first = 0, left = sides, refused = 0;
    // A polygon that crosses itself may have no ear at all.
    for (int32_t tries = TRIES_PER_CORNER * sides; tries && left > 3 && refused <= left; tries--) {
        const int32_t tip = ring[first].next, last = ring[tip].next;
        if (starts_ear(ring, &ring[first])) {
            triangles = put(triangles, first, tip, last);
            ring[first].next = last;
            ring[last].previous = first;
            // The corner before may have become an ear, and is otherwise a whole round away.
            first = ring[first].previous;
            left--;
            refused = 0;
        } else {
            first = tip;
            refused++;
        }
    }
    for (int32_t corner = ring[first].next; left > 2; left--, corner = ring[corner].next)
        triangles = put(triangles, first, corner, ring[corner].next);
}

// Returns whether it took long.
static bool split(polygon shape, int32_t *triangles) {
    point normal = {0};
    const bool folds =
        shape.sides > 3 && shape.sides <= MOST_CLIPPED_CORNERS && fan_folds(shape, &normal);
    if (!folds) {
        for (int32_t corner = 1; corner + 1 < shape.sides; corner++)
            triangles = put(triangles, 0, corner, corner + 1);
    } else if (shape.sides == 4) {
        put(put(triangles, 1, 2, 3), 1, 3, 0);
    } else {
        clip_ears(shape, normal, triangles);
    }
    return folds && shape.sides > 100;
}

ss_status ss_triangulate(ss_job *job, const ss_polygons *polygons, int32_t *faces, int32_t *places,
                         size_t room) {
    bool is_sound = polygons->corner_count <= INT32_MAX;
    for (size_t corner = 0; corner < polygons->corner_count; corner++)
        is_sound &= (size_t)polygons->corners[corner] < polygons->vertex_count;
    for (size_t i = 0; is_sound && i < polygons->count; i++) {
        const int32_t start = polygons->starts[i], sides = polygons->sides[i];
        is_sound = start >= 0 && sides >= 3 && (size_t)sides - 2 <= room &&
                   (size_t)start + (size_t)sides <= polygons->corner_count;
        if (!is_sound) break;
        const polygon shape = {polygons->vertices, polygons->corners + start, sides};
        const bool took_long = split(shape, places);
        room -= (size_t)sides - 2;
        for (size_t written = 3 * ((size_t)sides - 2); written; written--) {
            *faces++ = shape.corners[*places];
            *places++ += start;
        }
        if (took_long || i % POLYGONS_PER_POLL == 0) SS_TRY(ss_job_poll(job));
    }
    return is_sound && !room ? SS_OK : SS_FAIL(job, SS_BAD_INPUT, "a polygon is out of range");
}
