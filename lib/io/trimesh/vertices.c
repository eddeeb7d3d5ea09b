/* From a soup's vertices in the world to a trimesh's, which are floats from an origin. */
#include "io/intake.h"
#include "io/trimesh/soup.h"

enum { PIECE_VERTICES = 1 << 13 };

static const vxsi_bounds NO_BOUNDS = {{INFINITY, INFINITY, INFINITY},
                                      {-INFINITY, -INFINITY, -INFINITY}};

/* A stray vertex that no triangle uses must not cost the others their precision. */
typedef struct bounding {
    vxsi_soup *soup;
    vxsi_bounds used, stray;
} bounding;

/* A NaN changes nothing. */
static inline void enclose(vxsi_bounds *bounds, const double min[3], const double max[3])
{
    for (int axis = 0; axis < 3; axis++) {
        bounds->min[axis] = VXSI_MIN(min[axis], bounds->min[axis]);
        bounds->max[axis] = VXSI_MAX(max[axis], bounds->max[axis]);
    }
}

static vxs_status bound_piece(void *context, uint64_t piece)
{
    bounding *all = context;
    vxsi_soup *soup = all->soup;
    vxsi_bounds used = NO_BOUNDS, stray = NO_BOUNDS;
    uint64_t end = VXSI_MIN((piece + 1) * PIECE_VERTICES, soup->total.vertices);
    for (uint64_t i = piece * PIECE_VERTICES; i < end; i++) {
        double position[3];
        vxsi_get_position(soup, i, position);
        if (!soup->used || soup->used[i]) {
            enclose(&used, position, position);
        } else {
            enclose(&stray, position, position);
        }
    }
    pthread_mutex_lock(&soup->lock);
    enclose(&all->used, used.min, used.max);
    enclose(&all->stray, stray.min, stray.max);
    pthread_mutex_unlock(&soup->lock);
    return VXS_OK;
}

static vxs_status choose_origin(vxsi_soup *soup, double origin[3])
{
    bounding all = {soup, NO_BOUNDS, NO_BOUNDS};
    VXSI_TRY(vxsi_soup_run(soup, 0.93, vxsi_divide_up(soup->total.vertices, PIECE_VERTICES),
                           bound_piece, &all));
    vxsi_choose_origin(&all.used, origin);
    for (int axis = 0; axis < 3; axis++) {
        if (all.stray.max[axis] - origin[axis] >= VXSI_FLOAT_OVERFLOW ||
            origin[axis] - all.stray.min[axis] >= VXSI_FLOAT_OVERFLOW) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "a vertex of no face is too far from the others");
        }
    }
    return VXS_OK;
}

void vxsi_soup_gather(const vxsi_soup *soup, const void *values, size_t size, uint64_t first,
                      uint64_t count, void *run)
{
    if (!soup->kept) {
        memcpy(run, (const char *)values + first * size, count * size);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        memcpy((char *)run + i * size, (const char *)values + soup->kept[first + i] * size, size);
    }
}

static vxs_status fill_vertices(void *context, uint64_t first, uint64_t count, void *const *runs)
{
    const vxsi_soup *soup = context;
    const double *origin = soup->trimesh->origin;
    float *offsets = *runs++;
    for (uint64_t i = first; i < first + count; i++) {
        double position[3];
        vxsi_get_position(soup, soup->kept ? soup->kept[i] : i, position);
        *offsets++ = (float)(position[0] - origin[0]);
        *offsets++ = (float)(position[1] - origin[1]);
        *offsets++ = (float)(position[2] - origin[2]);
    }
    if (soup->normals) {
        vxsi_soup_gather(soup, soup->normals, 3 * sizeof(float), first, count, *runs++);
    }
    if (soup->radii) {
        vxsi_soup_gather(soup, soup->radii, sizeof(float), first, count, *runs);
    }
    return VXS_OK;
}

static vxs_status create_arrays(vxsi_soup *soup, uint64_t count, vxsi_filling *filling)
{
    vxs_trimesh *trimesh = soup->trimesh;
    VXSI_ENTER(soup->device_mesh);
    vxs_array *positions = NULL;
    VXSI_TRY(vxsi_array_create(soup->device_mesh, vxsi_shares_even(soup->device_mesh, count),
                               3 * sizeof(float), &positions));
    vxsi_array_replace(&trimesh->buffers[VXS_TRIMESH_POSITIONS], &positions);
    VXSI_TRY(soup->normals ? vxsi_trimesh_add_buffer(trimesh, VXS_TRIMESH_NORMALS) : VXS_OK);
    VXSI_TRY(soup->radii ? vxsi_trimesh_add_buffer(trimesh, VXS_TRIMESH_RADII) : VXS_OK);
    VXSI_TRY(vxsi_trimesh_add_lines(trimesh, soup->edges, soup->total.edges, VXS_MEMORY_HOST));
    for (vxs_trimesh_buffer buffer = 0; buffer <= VXS_TRIMESH_RADII; buffer++) {
        if (buffer != VXS_TRIMESH_TRIANGLES && trimesh->buffers[buffer]) {
            filling->arrays[filling->array_count++] = trimesh->buffers[buffer];
        }
    }
    return VXS_OK;
}

vxs_status vxsi_soup_place_vertices(vxsi_soup *soup)
{
    uint64_t count = soup->total.vertices - soup->dropped_count;
    if (soup->dropped_count) {
        VXSI_SOUP_WARN(soup, "%" PRIu64 " of %" PRIu64 " %s are NaN, and are left out",
                       soup->dropped_count, soup->total.vertices,
                       soup->total.triangles ? "vertices" : "points");
    }
    if (!count) {
        return VXS_OK;
    }
    VXSI_TRY(choose_origin(soup, soup->trimesh->origin));
    vxsi_filling filling = {.piece_elements = PIECE_VERTICES,
                            .fill = fill_vertices,
                            .context = soup,
                            .progress = &soup->progress};
    VXSI_TRY(create_arrays(soup, count, &filling));
    vxsi_soup_begin_phase(soup, 1);
    return vxsi_fill_arrays(&filling);
}
