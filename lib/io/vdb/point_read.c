/* Reading a point grid as a cloud. The voxels say how many points each leaf has, so every leaf's
 * place in the cloud is known before any attribute is decoded. A position is its voxel plus the
 * offset in the attribute P, taken to the world in doubles and rounded once. */
#include "base/boxes.h"
#include "base/transform.h"
#include "geometry/labels.h"
#include "io/codec.h"
#include "io/message.h"
#include "io/vdb/point_reader.h"

#include <math.h>

enum { TASK_LEAVES = 32 };

/* Rounding may move a point by this much of a voxel without a warning. */
static const double HARMLESS_ROUNDING = 0.01;

static void free_column(const vxsi_point_reader *reader, const vxsi_point_column *column)
{
    free(reader->in_place ? NULL : column->values);
    vxs_array_release(column->array);
}

static void free_reader(vxsi_point_reader *reader)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        free_column(reader, &reader->columns[i]);
    }
    free_column(reader, &reader->positions);
    free(reader->columns);
    free(reader->strings.strings);
    vxsi_point_layout_free(&reader->layout);
    vxsi_vdb_topology_free(&reader->topology);
}

static vxs_status read_ends(vxsi_cursor *cursor, const vxsi_point_leaf *leaf, uint32_t *ends)
{
    const uint8_t *chunk = NULL;
    cursor->offset = leaf->ends_offset;
    if (leaf->ends_bytes == VXSI_POINT_PLAIN_ENDS) {
        VXSI_TRY(vxsi_cursor_read(cursor, ends, VXSI_POINT_ENDS_BYTES));
    } else {
        VXSI_TRY(vxsi_cursor_take(cursor, leaf->ends_bytes, &chunk));
        VXSI_TRY(vxsi_decompress(VXS_CODEC_BLOSC, chunk, leaf->ends_bytes, leaf->ends_offset, ends,
                                 VXSI_POINT_ENDS_BYTES));
    }
    int descends = 0;
#pragma omp simd reduction(| : descends)
    for (size_t voxel = 1; voxel < VXS_LEAF_VOXELS; voxel++) {
        descends |= ends[voxel] < ends[voxel - 1];
    }
    return descends ? VXSI_FAIL_DAMAGED(leaf->ends_offset, "a voxel's points end before they begin")
                    : VXS_OK;
}

/* Work on each leaf, given the end of each voxel's points. */
typedef struct leaf_pass {
    vxsi_point_reader *reader;
    vxs_status (*visit)(struct leaf_pass *pass, size_t leaf, const uint32_t *ends);
    vxs_map map;    /* to the trimesh's frame */
    double allowed; /* the rounding that is harmless */
    bool is_rounded;
} leaf_pass;

static vxs_status visit_leaves(void *context, uint64_t task)
{
    leaf_pass *pass = context;
    const vxsi_point_layout *layout = &pass->reader->layout;
    const vxsi_source *source = &pass->reader->file->source;
    size_t first = task * TASK_LEAVES, end = VXSI_MIN(first + TASK_LEAVES, layout->leaf_count);
    uint64_t span = layout->leaves[end - 1].ends_offset - layout->leaves[first].ends_offset;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, span + VXSI_POINT_ENDS_BYTES);
    for (size_t leaf = first; leaf < end; leaf++) {
        uint32_t ends[VXS_LEAF_VOXELS];
        VXSI_TRY(read_ends(&cursor, &layout->leaves[leaf], ends));
        VXSI_TRY(pass->visit(pass, leaf, ends));
    }
    return VXS_OK;
}

static vxs_status run_pass(leaf_pass *pass, const double fractions[2])
{
    const vxsi_point_layout *layout = &pass->reader->layout;
    return vxsi_point_tasks(&layout->claim.devices->threads, layout->progress, fractions,
                            vxsi_divide_up(layout->leaf_count, TASK_LEAVES), visit_leaves, pass);
}

static vxs_status count_leaf(leaf_pass *pass, size_t leaf, const uint32_t *ends)
{
    vxsi_point_reader *reader = pass->reader;
    reader->layout.leaves[leaf].point_count = ends[VXS_LEAF_VOXELS - 1];
    for (size_t word = 0; word < VXS_LEAF_VOXELS / 64; word++) {
        for (uint64_t bits = ~reader->topology.masks[leaf].words[word]; bits; bits &= bits - 1) {
            size_t voxel = vxsi_vdb_lowest_slot(word, bits);
            if (ends[voxel] != (voxel ? ends[voxel - 1] : 0)) {
                __atomic_store_n(&reader->has_inactive, true, __ATOMIC_RELAXED);
            }
        }
    }
    return VXS_OK;
}

static vxs_status count_points(vxsi_point_reader *reader)
{
    VXSI_TRY(run_pass(&(leaf_pass){.reader = reader, .visit = count_leaf}, (double[]){0, 0.1}));
    for (size_t i = 0; i < reader->layout.leaf_count; i++) {
        reader->layout.leaves[i].first_point = (uint32_t)reader->point_count;
        reader->point_count += reader->layout.leaves[i].point_count;
    }
    return reader->point_count <= VXS_MAX_VERTICES
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_RANGE, "%" PRIu64 " points; the limit is %u",
                           reader->point_count, VXS_MAX_VERTICES);
}

/* Returns how far the position was rounded, which is NaN or infinite unless it is finite. */
static inline double place_point(const vxs_map *map, vxs_coord voxel, const float *offset,
                                 float *position)
{
    vxs_double3 at = vxs_map_to_world(map, vxs_double3_of(voxel.x + (double)offset[0],
                                                          voxel.y + (double)offset[1],
                                                          voxel.z + (double)offset[2]));
    /* Through memory, so that the compiler keeps the rounding. */
    volatile float *stored = position;
    stored[0] = (float)at.x;
    stored[1] = (float)at.y;
    stored[2] = (float)at.z;
    return fabs(at.x - (double)stored[0]) + fabs(at.y - (double)stored[1]) +
           fabs(at.z - (double)stored[2]);
}

static vxs_status place_leaf(leaf_pass *pass, size_t number, const uint32_t *ends)
{
    const vxsi_point_reader *reader = pass->reader;
    const vxsi_point_leaf *leaf = &reader->layout.leaves[number];
    const float *offsets = (const float *)(void *)reader->offsets->values;
    float *positions = (void *)reader->positions.values;
    const vxs_map map = pass->map;
    double rounding = 0;
    if (ends[VXS_LEAF_VOXELS - 1] != leaf->point_count) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file changed while it was open");
    }
    size_t point = leaf->first_point;
    for (uint32_t slot = 0; slot < VXS_LEAF_VOXELS; slot++) {
        vxs_coord voxel = vxsi_cube_origin(reader->topology.origins[number], slot, 0, 3);
        for (; point < (size_t)leaf->first_point + ends[slot]; point++) {
            rounding += place_point(&map, voxel, offsets + 3 * point, positions + 3 * point);
        }
    }
    if (rounding > pass->allowed * leaf->point_count) {
        __atomic_store_n(&pass->is_rounded, true, __ATOMIC_RELAXED);
    }
    return isfinite(rounding)
               ? VXS_OK
               : VXSI_FAIL_DAMAGED(leaf->ends_offset, "a point's position is not a finite float");
}

static vxsi_bounds bound_leaves(const vxsi_point_reader *reader, const vxs_transform *transform)
{
    vxs_box box = VXSI_EMPTY_BOX;
    for (size_t i = 0; i < reader->layout.leaf_count; i++) {
        box = vxsi_box_union(box, vxsi_box_of_cube(reader->topology.origins[i], 3));
    }
    vxsi_bounds bounds = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
    for (int corner = 0; corner < 8; corner++) {
        double world[3],
            index[3] = {corner & 1 ? box.max.x : box.min.x, corner & 2 ? box.max.y : box.min.y,
                        corner & 4 ? box.max.z : box.min.z};
        vxs_transform_to_world(transform, index, world);
        for (int axis = 0; axis < 3; axis++) {
            bounds.min[axis] = fmin(bounds.min[axis], world[axis]);
            bounds.max[axis] = fmax(bounds.max[axis], world[axis]);
        }
    }
    return bounds;
}

/* The origin is the transform's own, unless the points are far from that. */
static vxs_status place_points(vxsi_point_reader *reader, vxs_transform transform, double origin[3])
{
    double shift[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = transform.matrix[axis][3];
        transform.matrix[axis][3] = 0;
    }
    vxsi_bounds bounds = bound_leaves(reader, &transform);
    vxsi_choose_origin(&bounds, shift);
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] += shift[axis];
        transform.matrix[axis][3] = -shift[axis];
        VXSI_TRY(isfinite(origin[axis])
                     ? VXS_OK
                     : VXSI_FAIL(VXS_ERROR_FORMAT, "its transform puts points at infinity"));
    }
    leaf_pass pass = {reader, place_leaf, vxsi_transform_map(&transform),
                      HARMLESS_ROUNDING * vxsi_transform_shortest_side(&transform), false};
    VXSI_TRY(run_pass(&pass, (double[]){0.8, 1}));
    if (pass.is_rounded) {
        vxsi_warn(reader->layout.claim.devices,
                  "%s: the points are so far apart that their positions are rounded by more than "
                  "%g of a voxel",
                  reader->file->path, HARMLESS_ROUNDING);
    }
    return VXS_OK;
}

static vxs_status upload(const vxsi_point_reader *reader, const vxsi_point_column *column)
{
    return column->array && !reader->in_place
               ? vxsi_array_put(column->array, 0, reader->point_count,
                                vxsi_place_at(column->values, 0, VXS_MEMORY_HOST))
               : VXS_OK;
}

static vxs_status deliver(const vxsi_point_reader *reader, vxs_trimesh *trimesh)
{
    VXSI_ENTER_TRIMESH(trimesh);
    vxs_status status = upload(reader, &reader->positions);
    for (size_t i = 0; status == VXS_OK && i < reader->column_count; i++) {
        status = upload(reader, &reader->columns[i]);
    }
    VXSI_TRY(vxsi_finish(reader->layout.claim.devices, status));
    return vxsi_point_promote_columns(reader, trimesh);
}

static vxs_status create_cloud(vxsi_point_reader *reader, const vxsi_listed_grid *listed,
                               vxs_trimesh **cloud)
{
    vxs_device_mesh *devices = reader->layout.claim.devices;
    VXSI_ENTER(devices);
    const vxs_trimesh_labels labels = {
        .name = listed->name, .metadata = listed->metadata, .transform = &listed->transform};
    VXSI_TRY(vxsi_trimesh_create(devices, vxsi_shares_even(devices, reader->point_count),
                                 vxsi_shares_even(devices, 0), cloud));
    VXSI_TRY(vxsi_trimesh_set_labels(*cloud, &labels));
    return reader->point_count ? vxsi_point_create_columns(reader, *cloud) : VXS_OK;
}

static vxs_status survey(vxsi_point_reader *reader, const vxsi_vdb_tree *tree)
{
    VXSI_CURSOR cursor =
        vxsi_cursor_at(&reader->file->source, tree->offset, tree->end, VXSI_VDB_READ_AHEAD);
    VXSI_TRY(vxsi_vdb_walk_topology(&cursor, tree, &reader->topology));
    reader->layout.leaf_count = reader->topology.leaf_count;
    VXSI_TRY(vxsi_point_read_layout(&cursor, &reader->layout));
    VXSI_TRY(vxsi_vdb_decode_branches(&reader->topology));
    VXSI_TRY(count_points(reader));
    return vxsi_point_find_columns(reader);
}

vxs_status vxsi_vdb_read_points(const vxs_file *file, size_t position, vxs_device_mesh *devices,
                                const vxs_read_options *options, vxs_trimesh **points)
{
    const vxsi_vdb_entry *entry = &((const vxsi_vdb_contents *)file->details)->entries[position];
    const vxsi_listed_grid *listed = &file->grids[position];
    VXSI_TRY(vxsi_vdb_check_entry(file, position, devices));
    __attribute__((cleanup(free_reader))) vxsi_point_reader reader = {
        .file = file,
        .topology = {.claim = {devices, 0}, .progress = &options->progress},
        .layout = {.claim = {devices, 0}, .progress = &options->progress},
        .in_place = vxsi_on_cpu(devices) && devices->count == 1 && !devices->cluster};
    VXSI_OWNED(vxs_trimesh) cloud = NULL;
    VXSI_TRY(survey(&reader, &entry->tree));
    VXSI_TRY(create_cloud(&reader, listed, &cloud));
    if (reader.point_count) {
        VXSI_TRY(vxsi_point_decode_columns(&reader));
        VXSI_TRY(place_points(&reader, listed->transform, cloud->origin));
        VXSI_TRY(deliver(&reader, cloud));
    }
    if (vxsi_reads_part(options)) {
        vxsi_warn(devices, "%s: the box is for volumes, so the points %s are read whole",
                  file->path, vxsi_quote(listed->name).text);
    }
    if (reader.has_inactive) {
        vxsi_warn(devices, "%s: some points are in inactive voxels; they are read like the rest",
                  file->path);
    }
    VXSI_TRY(vxsi_progress_report(&options->progress, 1));
    VXSI_MOVE(*points, cloud);
    return VXS_OK;
}
