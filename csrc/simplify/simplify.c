// Runs the steps of simplifying in order: a dense mesh of the source, decimation, mending,
// remeshing and colours.
#include "simplify/simplify.h"

#include "base/parallel.h"
#include "simplify/capture_mesh.h"
#include "simplify/decimation.h"
#include "simplify/parts.h"
#include "simplify/remeshing.h"
#include "simplify/vertex_colors.h"

#include <string.h>

// Sizes on the way, for each face that is asked for: the points that are triangulated, the faces of
// the reference and of the mesh that is remeshed, and the samples of colour.
enum { POINTS = 4, REFERENCE_FACES = 6, DECIMATED_FACES = 2, COLOR_SAMPLES = 16 };
// A smaller proxy goes by way of these sizes too, since decimation pinches thin parts.
enum { FEWEST_PLANNED = 4000, MOST_COLOR_SAMPLES = 8000000 };
// A part is a floater if its area would get fewer faces than this, or in a capture if it has
// less than this share of the area. One with that share always stays.
static const double SMALLEST_PART = 4, CAPTURE_PART = 0.01;
// Beyond the first few parts of a mesh, each needs this many faces on average.
enum { FEW_PARTS = 4, FACES_PER_PART = 80 };
// The longest rim of a hole that is closed, in edges: of the proxy, and of a cloud's dense mesh.
static const float HOLE = 3, CLOUD_HOLE = 60;

// A capture is open if this share of it is sheet. Gaussians lie too loosely for links to join up
// anything but a plain sheet.
static const float OPEN_CLOUD = 0.2F, OPEN_GAUSSIANS = 0.8F;

typedef enum { MESH, LINKS, SOLID } dense_kind;

typedef struct {
    const ss_simplify_input *input;
    size_t planned; // the faces that the sizes on the way are reckoned from
    ss_color_samples samples;
    float scale; // a power of two, from the source's units to those of the meshes here
    ss_half_edges mesh;
} simplifying;

static ss_status weld_mesh(ss_job *job, ss_arena *arena, simplifying *task, ss_triangles *dense) {
    SS_SCRATCH(scratch);
    const ss_source *source = &task->input->mesh;
    const ss_bake_input sampling = {
        .source = *source,
        .count = fmin(COLOR_SAMPLES * (double)task->planned, MOST_COLOR_SAMPLES)};
    ss_surface surface;
    ss_baked baked;
    SS_TRY(ss_bake_surface(job, scratch, &sampling, &baked, &surface));
    ss_arena_move(scratch, arena, baked.positions);
    ss_arena_move(scratch, arena, baked.colors);
    ss_arena_move(scratch, arena, surface.corners);
    task->samples = (ss_color_samples){baked.count, baked.positions, baked.colors, NULL};
    *dense = (ss_triangles){.vertex_count = source->vertex_count, .corners = surface.corners};
    SS_ALLOC(arena, dense->vertices, source->vertex_count);
    memcpy(dense->vertices, source->vertices, source->vertex_count * sizeof *dense->vertices);
    for (size_t face = 0; face < source->face_count; face++)
        if (surface.parts[face] != SS_NONE)
            memmove(dense->corners + 3 * dense->face_count++, surface.corners + 3 * face,
                    3 * sizeof *dense->corners);
    return SS_OK;
}

// Brings a mesh to a size near 1, where areas and their squares fit a float. It rounds nothing.
static void rescale(simplifying *task, const ss_triangles *dense) {
    ss_aabb box = ss_aabb_of(NULL, 0);
    for (size_t corner = 0; corner < 3 * dense->face_count; corner++)
        box = ss_aabb_union(box, ss_aabb_at(dense->vertices[dense->corners[corner]]));
    const float size = glms_vec3_max(v3_sub(v3_scale(box.high, 0.5F), v3_scale(box.low, 0.5F)));
    task->scale = ldexpf(1, -ilogbf(glm_clamp(size, 1e-36F, 1e36F)));
    for (size_t vertex = 0; vertex < dense->vertex_count; vertex++)
        dense->vertices[vertex] = v3_scale(dense->vertices[vertex], task->scale);
}

// Leaves `list` as it is.
static ss_status decimated_copy(ss_job *job, ss_arena *arena, ss_triangles list, size_t faces,
                                ss_half_edges *mesh) {
    SS_SCRATCH(scratch);
    const uint32_t *corners = list.corners;
    SS_ALLOC(scratch, list.corners, 3 * list.face_count);
    memcpy(list.corners, corners, 3 * list.face_count * sizeof *corners);
    SS_TRY(ss_decimate(job, &list, faces));
    return ss_make_manifold(arena, &list, mesh);
}

// Where the topology needs more faces than are asked for, it gives way: meshoptimizer pinches
// handles shut. If even that does not do, the last faces go.
static ss_status force_count(ss_job *job, ss_arena *arena, ss_half_edges *mesh, size_t faces) {
    for (size_t goal = faces; mesh->list.face_count > faces && goal > faces / 2;
         goal -= goal / 8 + 1) {
        ss_half_edges pinched;
        SS_TRY(decimated_copy(job, arena, mesh->list, goal, &pinched));
        if (pinched.list.face_count) *mesh = pinched;
    }
    for (size_t goal = faces; mesh->list.face_count > faces; goal--) {
        ss_triangles list = mesh->list;
        list.face_count = goal;
        SS_TRY(ss_make_manifold(arena, &list, mesh));
    }
    return SS_OK;
}

// Makes the task's mesh of a dense one, which is used up. It leaves no faces if there is no area,
// or if a mesh is in more pieces than the faces can show.
static ss_status reduce(ss_job *job, ss_arena *arena, simplifying *task, ss_triangles *dense,
                        dense_kind kind) {
    const bool is_mesh = kind == MESH,
               is_light = is_mesh && dense->face_count <= task->input->faces;
    const size_t faces =
        is_mesh ? task->input->faces : ss_least(task->input->faces, dense->face_count);
    ss_half_edges *mesh = &task->mesh, reference;
    SS_TRY(ss_job_enter(job, "decimating", 0.6));
    if (!faces) return SS_OK;
    SS_TRY(ss_decimate(job, dense, REFERENCE_FACES * task->planned));
    SS_TRY(ss_make_manifold(arena, dense, &reference));
    SS_TRY(ss_orient_parts(&reference, kind == SOLID));
    const double area = ss_total_area(&reference.list);
    const double smallest =
        is_mesh ? fmin(SMALLEST_PART / (double)faces, CAPTURE_PART) : CAPTURE_PART;
    SS_TRY(ss_remove_small_parts(&reference, is_light ? 0 : smallest));
    *mesh = reference;
    size_t parts;
    SS_TRY(ss_count_parts(&reference, &parts));
    const bool is_scattered =
        ss_total_area(&reference.list) < area / 2 || parts > FEW_PARTS + faces / FACES_PER_PART;
    if (!(area > 0) || (is_mesh && !is_light && is_scattered)) {
        mesh->list.face_count = 0;
        return SS_OK;
    }
    if (is_light && mesh->list.face_count <= faces) return SS_OK;
    SS_TRY(ss_fill_holes(&reference, HOLE * ss_even_edge(area, faces)));
    SS_TRY(ss_remove_degenerates(&reference));
    SS_TRY(decimated_copy(job, arena, reference.list, DECIMATED_FACES * task->planned, mesh));
    SS_TRY(ss_remove_small_parts(mesh, smallest / 2));
    if (!mesh->list.face_count) return SS_OK;
    SS_TRY(ss_job_enter(job, "remeshing", 0.8));
    SS_TRY(ss_remesh(job, mesh, &reference.list, faces));
    return force_count(job, arena, mesh, faces);
}

// Too few samples, or a line of them, have no solid.
static ss_status try_solid(ss_job *job, ss_arena *arena, const simplifying *task,
                           const bool *is_left_out, ss_solid *solid, bool *is_made) {
    const ss_shape shape = {.count = task->samples.count,
                            .places = task->samples.positions,
                            .is_left_out = is_left_out};
    const ss_status status = ss_make_solid(job, arena, &shape, solid);
    *is_made = status == SS_OK;
    return status == SS_BAD_INPUT ? SS_OK : status;
}

static ss_status from_solid(ss_job *job, ss_arena *arena, simplifying *task,
                            const ss_solid *solid) {
    ss_triangles dense;
    SS_TRY(ss_job_enter(job, "surface", 0.6));
    SS_TRY(ss_mesh_solid(job, arena, solid, &dense));
    rescale(task, &dense);
    return reduce(job, arena, task, &dense, SOLID);
}

// A mesh of too many loose pieces, such as foliage, gets the solid round it.
static ss_status from_mesh(ss_job *job, ss_arena *arena, simplifying *task) {
    ss_triangles dense;
    ss_solid solid;
    bool is_made;
    SS_TRY(weld_mesh(job, arena, task, &dense));
    rescale(task, &dense);
    SS_TRY(reduce(job, arena, task, &dense, MESH));
    if (task->mesh.list.face_count) return SS_OK;
    SS_TRY(try_solid(job, arena, task, NULL, &solid, &is_made));
    return is_made ? from_solid(job, arena, task, &solid) : SS_OK;
}

static ss_status link_points(ss_job *job, ss_arena *arena, simplifying *task,
                             ss_half_edges *linked) {
    ss_triangles dense;
    SS_TRY(ss_mesh_cloud(job, arena, &task->input->capture, task->input->is_left_out,
                         POINTS * task->planned, &dense));
    rescale(task, &dense);
    SS_TRY(ss_make_manifold(arena, &dense, linked));
    if (!linked->list.face_count) return SS_OK;
    SS_TRY(ss_remove_small_parts(linked, CAPTURE_PART));
    SS_TRY(ss_fill_holes(
        linked, CLOUD_HOLE * ss_even_edge(ss_total_area(&linked->list), linked->list.face_count)));
    return ss_remove_degenerates(linked);
}

static bool is_closed(const ss_half_edges *mesh) {
    for (size_t half = 0; half < 3 * mesh->list.face_count; half++)
        if (mesh->opposite[half] == SS_NONE) return false;
    return mesh->list.face_count;
}

static bool is_solid_better(const simplifying *task, const ss_solid *solid,
                            const ss_triangles *linked) {
    const double area = solid->area * pow(task->scale * solid->voxel_size, 2);
    return ss_sheet_share(solid) < (task->input->opacity ? OPEN_GAUSSIANS : OPEN_CLOUD) ||
           ss_total_area(linked) < area / 2;
}

// Links lie closer to the points, and keep a sheet one layer. The solid closes what they leave
// open.
static ss_status from_capture(ss_job *job, ss_arena *arena, simplifying *task) {
    const ss_simplify_input *input = task->input;
    const ss_cloud_input *capture = &input->capture;
    ss_half_edges linked;
    task->samples =
        (ss_color_samples){capture->count, capture->positions, capture->colors, input->opacity};
    SS_TRY(link_points(job, arena, task, &linked));
    if (!is_closed(&linked)) {
        ss_solid solid;
        bool is_made;
        SS_TRY(try_solid(job, arena, task, input->is_left_out, &solid, &is_made));
        if (is_made && is_solid_better(task, &solid, &linked.list))
            return from_solid(job, arena, task, &solid);
    }
    if (input->up && linked.list.face_count) SS_TRY(ss_turn_sheets_up(&linked, *input->up));
    return reduce(job, arena, task, &linked.list, LINKS);
}

ss_status ss_simplify(ss_job *job, ss_arena *arena, const ss_simplify_input *input,
                      ss_proxy *proxy) {
    SS_SCRATCH(scratch);
    if (input->faces < SS_FEWEST_PROXY_FACES || input->faces > INT32_MAX)
        return SS_FAIL(job, SS_BAD_INPUT, "faces must be from %d to %d", SS_FEWEST_PROXY_FACES,
                       INT32_MAX);
    const size_t needed =
        input->mesh.face_count ? ss_least(input->faces, input->mesh.face_count) : input->faces;
    simplifying task = {.input = input,
                        .planned = needed > FEWEST_PLANNED ? needed : FEWEST_PLANNED};
    const ss_triangles *list = &task.mesh.list;
    SS_TRY(input->mesh.face_count ? from_mesh(job, scratch, &task)
                                  : from_capture(job, scratch, &task));
    if (list->face_count) SS_TRY(ss_remove_degenerates(&task.mesh));
    if (!list->face_count)
        return SS_FAIL(job, SS_BAD_INPUT, "the source shows too little surface to simplify");
    SS_TRY(ss_job_enter(job, "colours", 0.9));
    SS_ALLOC(arena, proxy->colors, list->vertex_count);
    SS_TRY(ss_average_colors(job, list, &task.samples, task.scale,
                             input->mesh.face_count ? SIZE_MAX : COLOR_SAMPLES * task.planned,
                             proxy->colors));
    for (size_t vertex = 0; vertex < list->vertex_count; vertex++)
        list->vertices[vertex] = v3_scale(list->vertices[vertex], 1 / task.scale);
    ss_arena_move(scratch, arena, list->vertices);
    ss_arena_move(scratch, arena, list->corners);
    proxy->mesh = *list;
    return ss_job_enter(job, "done", 1);
}
