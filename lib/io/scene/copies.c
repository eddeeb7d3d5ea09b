/* Joining the copies of shapes, in parallel: vertices into the soup, triangles onto the devices. */
#include "io/scene/copies.h"

#include "base/vector.h"
#include "io/intake.h"
#include "io/trimesh/columns.h"

enum { PIECE_ELEMENTS = 1 << 13 };

typedef struct joining {
    const vxsi_scene *scene;
    vxsi_position *positions; /* the scene's, which the soup may have taken over */
    const vxsi_instance *copies;
    size_t count;
} joining;

/* The copy that has this vertex or triangle of the trimesh. */
static const vxsi_instance *find_copy(const joining *all, uint64_t element, bool is_triangle)
{
    size_t low = 0;
    for (size_t high = all->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        const vxsi_instance *copy = &all->copies[middle];
        *((is_triangle ? copy->first_triangle : copy->first_vertex) <= element ? &low : &high) =
            middle;
    }
    return &all->copies[low];
}

static bool only_translates(const vxsi_pose *pose)
{
    bool is_identity = true;
    for (int i = 0; i < 9; i++) {
        is_identity &= pose->rows[i / 3][i % 3] == (i / 3 == i % 3);
    }
    return is_identity;
}

/* The rows of the map of normals, but for a positive factor. Returns whether the pose mirrors. */
static bool find_normal_map(const vxsi_pose *pose, vxs_double3 map[3])
{
    for (int r = 0; r < 3; r++) {
        map[r] =
            vxsi_cross(vxsi_load3(pose->rows[(r + 1) % 3]), vxsi_load3(pose->rows[(r + 2) % 3]));
    }
    bool mirrors = vxsi_dot(vxsi_load3(pose->rows[0]), map[0]) < 0;
    for (int r = 0; mirrors && r < 3; r++) {
        map[r] = vxsi_scale(map[r], -1);
    }
    return mirrors;
}

/* Terms that are 0 are skipped, so that -0 keeps its sign. */
static vxs_status place_positions(const vxsi_pose *pose, vxsi_position *from, uint64_t count,
                                  vxsi_position *to)
{
    bool is_upright = only_translates(pose);
    for (uint64_t i = 0; i < count; i++) {
        vxs_double3 own = vxsi_load3(from[i]);
        for (int axis = 0; axis < 3; axis++) {
            const double *row = pose->rows[axis];
            double turned = is_upright ? vxsi_component(own, axis) : vxsi_dot(vxsi_load3(row), own);
            to[i][axis] = row[3] == 0 ? turned : turned + row[3];
            if (!(fabs(to[i][axis]) < VXSI_FLOAT_OVERFLOW)) {
                return VXSI_FAIL_FORMAT("a vertex is placed at %g, which a float cannot hold",
                                        to[i][axis]);
            }
        }
    }
    return VXS_OK;
}

static void place_normals(const vxsi_pose *pose, vxsi_normal *from, uint64_t count, float *to)
{
    if (only_translates(pose)) {
        memcpy(to, from, count * sizeof *from);
        return;
    }
    vxs_double3 map[3];
    find_normal_map(pose, map);
    for (uint64_t i = 0; i < count; i++) {
        vxs_double3 own = vxs_double3_of(from[i][0], from[i][1], from[i][2]);
        vxs_double3 turned =
            vxs_double3_of(vxsi_dot(map[0], own), vxsi_dot(map[1], own), vxsi_dot(map[2], own));
        vxsi_store_floats(to + 3 * i, isnormal(vxsi_length_squared(turned))
                                          ? vxsi_normalized(turned)
                                          : vxs_double3_of(0, 0, 0));
    }
}

static void turn_vectors(const vxsi_pose *pose, float *vectors, uint64_t count)
{
    for (float *at = vectors; !only_translates(pose) && at < vectors + 3 * count; at += 3) {
        vxs_double3 own = vxs_double3_of(at[0], at[1], at[2]);
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = (float)vxsi_dot(vxsi_load3(pose->rows[axis]), own);
        }
    }
}

static void place_extras(const vxsi_scene *scene, const vxsi_pose *pose, uint64_t from,
                         uint64_t count, uint64_t to)
{
    for (size_t c = 0, offset = 0; c < scene->soup->column_count; c++) {
        const vxsi_column *column = &scene->soup->columns[c];
        const vxs_attribute *desc = &column->attribute->desc;
        float *values = (float *)(void *)column->values + to * desc->channels;
        for (uint64_t i = 0; i < count; i++) {
            memcpy(values + i * desc->channels, vxsi_extras_of(scene, from + i) + offset,
                   column->vertex_bytes);
        }
        if (desc->role == VXS_ROLE_VECTOR) {
            turn_vectors(pose, values, count);
        } else if (desc->role == VXS_ROLE_NORMAL && !only_translates(pose)) {
            place_normals(pose, (vxsi_normal *)values, count, values);
        }
        offset += desc->channels;
    }
}

static vxs_status place_vertices(void *context, uint64_t piece)
{
    const joining *all = context;
    const vxsi_soup *soup = all->scene->soup;
    uint64_t at = piece * PIECE_ELEMENTS, end = VXSI_MIN(at + PIECE_ELEMENTS, soup->total.vertices);
    for (const vxsi_instance *copy = find_copy(all, at, false); at < end; copy++) {
        const vxsi_shape *shape = copy->shape;
        uint64_t first = at - copy->first_vertex;
        uint64_t count = VXSI_MIN(shape->vertex_count - first, end - at);
        VXSI_TRY(place_positions(&copy->pose, all->positions + shape->first_vertex + first, count,
                                 (vxsi_position *)soup->positions + at));
        if (soup->normals) {
            place_normals(&copy->pose, all->scene->normals.items + shape->first_normal + first,
                          count, soup->normals + 3 * at);
        }
        place_extras(all->scene, &copy->pose, shape->first_vertex + first, count, at);
        at += count;
    }
    return VXS_OK;
}

/* A mirror reverses triangles, so that they still face outward. */
static vxs_status fill_triangles(void *context, uint64_t at, uint64_t wanted, void *const *runs)
{
    const joining *all = context;
    uint32_t *to = runs[0];
    uint64_t end = at + wanted;
    for (const vxsi_instance *copy = find_copy(all, at, true); at < end; copy++) {
        int mirrors = find_normal_map(&copy->pose, (vxs_double3[3]){0});
        uint64_t first = at - copy->first_triangle;
        uint64_t count = VXSI_MIN(copy->shape->triangle_count - first, end - at);
        vxsi_corners *from = all->scene->triangles.items + copy->shape->first_triangle + first;
        uint32_t base = (uint32_t)copy->first_vertex;
        for (uint64_t i = 0; i < count; i++) {
            *to++ = base + from[i][0];
            *to++ = base + from[i][1 + mirrors];
            *to++ = base + from[i][2 - mirrors];
        }
        at += count;
    }
    return VXS_OK;
}

static vxs_status allocate_vertices(vxsi_scene *scene, const vxsi_instance *copies, size_t count)
{
    vxsi_soup *soup = scene->soup;
    bool has_normals = true;
    for (size_t i = 0; i < count; i++) {
        has_normals &= copies[i].shape->has_normals;
    }
    VXSI_TRY(has_normals ? VXSI_SOUP_NEW(soup, soup->normals, 3 * soup->total.vertices) : VXS_OK);
    VXSI_TRY(vxsi_soup_allocate_columns(soup));
    /* Most files hold one mesh, which can be moved where it lies. */
    if (count == 1 && copies->shape->first_vertex == 0) {
        VXSI_MOVE(soup->positions, scene->positions.items);
        return VXS_OK;
    }
    return vxsi_soup_allocate(soup, soup->total.vertices * sizeof(vxsi_position), &soup->positions);
}

vxs_status vxsi_join_copies(vxsi_scene *scene, const vxsi_instance *copies, size_t count)
{
    vxsi_soup *soup = scene->soup;
    if (soup->total.vertices > VXS_MAX_VERTICES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more vertices than a trimesh can hold");
    }
    VXSI_TRY(vxsi_soup_create_trimesh(soup));
    if (!count) {
        return VXS_OK;
    }
    joining all = {scene, scene->positions.items, copies, count};
    VXSI_TRY(allocate_vertices(scene, copies, count));
    VXSI_TRY(vxsi_soup_run(soup, 0.85, vxsi_divide_up(soup->total.vertices, PIECE_ELEMENTS),
                           place_vertices, &all));
    vxsi_soup_begin_phase(soup, 0.9);
    vxsi_filling filling = {.arrays = {soup->trimesh->buffers[VXS_TRIMESH_TRIANGLES]},
                            .array_count = 1,
                            .piece_elements = PIECE_ELEMENTS,
                            .fill = fill_triangles,
                            .context = &all,
                            .progress = &soup->progress};
    return soup->total.triangles ? vxsi_fill_arrays(&filling) : VXS_OK;
}

/* The one factor by which a pose scales every length. */
static vxs_status find_scale(const vxsi_pose *pose, double *scale)
{
    double square = vxsi_length_squared(vxsi_load3(pose->rows[0]));
    for (int i = 0; i < 9; i++) {
        double product = vxsi_dot(vxsi_load3(pose->rows[i / 3]), vxsi_load3(pose->rows[i % 3]));
        if (!(fabs(product - (i / 3 == i % 3 ? square : 0)) <= 2e-3 * square)) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "a beam lattice is stretched or sheared, and "
                                                    "struts must be round; scale it evenly");
        }
    }
    *scale = sqrt(square);
    return VXS_OK;
}

static vxs_status place_beams(const vxsi_scene *scene, const vxsi_instance *copy, vxs_line *lines)
{
    vxsi_soup *soup = scene->soup;
    double scale = 0;
    VXSI_TRY(find_scale(&copy->pose, &scale));
    for (uint64_t i = 0; i < copy->shape->beam_count; i++) {
        vxsi_beam *beam = &scene->beams.items[copy->shape->first_beam + i];
        VXSI_TRY(place_positions(&copy->pose, beam->ends, 2,
                                 (vxsi_position *)soup->positions + soup->total.vertices));
        for (int end = 0; end < 2; end++) {
            double radius = scale * (double)beam->radii[end];
            VXSI_TRY(radius < VXSI_FLOAT_OVERFLOW
                         ? VXS_OK
                         : VXSI_FAIL_FORMAT("a radius of %g is too large", radius));
            soup->radii[soup->total.vertices] = (float)radius;
            lines[i].vertices[end] = (uint32_t)soup->total.vertices++;
            lines[i].caps[end] = beam->caps[end];
        }
    }
    return VXS_OK;
}

/* No format has both beams and normals. */
vxs_status vxsi_join_lattices(vxsi_scene *scene, const vxsi_instance *copies, size_t count)
{
    vxsi_soup *soup = scene->soup;
    uint64_t vertices = soup->total.vertices + 2 * soup->total.edges;
    if (!count) {
        return VXS_OK;
    }
    if (vertices > VXS_MAX_VERTICES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more beams than a trimesh can hold");
    }
    size_t capacity = soup->total.vertices;
    VXSI_TRY(vxsi_grow_list(soup, &soup->positions, &capacity, vertices, sizeof(vxsi_position)));
    VXSI_TRY(VXSI_SOUP_NEW(soup, soup->radii, vertices));
    VXSI_TRY(VXSI_SOUP_NEW(soup, soup->edges, soup->total.edges));
    vxs_line *lines = soup->edges;
    for (size_t i = 0; i < count; lines += copies[i++].shape->beam_count) {
        VXSI_TRY(place_beams(scene, &copies[i], lines));
    }
    return VXS_OK;
}
