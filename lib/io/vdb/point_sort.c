/* Putting a cloud's points in the order of the tree. Each gets its voxel and its offset in that.
 * Unless they are in order already, as when they came from a point grid, a stable radix sort goes
 * up the tree a level at a time, so the points of one voxel keep their order. */
#include "base/boxes.h"
#include "base/transform.h"
#include "io/vdb/point_writer.h"

#include <math.h>

enum { GRAIN = 16384, MOST_CHUNKS = 32, DIGIT_BITS = 12, BINS = 1 << DIGIT_BITS };
enum { BITS_BELOW_ROOT = 36, ROOT_SHIFT = 12 };

/* Of the largest coordinate: a few roundings of a float. */
static const double POSITION_SLACK = 0x1p-20;

void vxsi_host_view_free(vxsi_host_view *view)
{
    free(view->copy);
    vxsi_claim_release(&view->claim);
    *view = (vxsi_host_view){0};
}

vxs_status vxsi_host_view_create(vxs_device_mesh *devices, uint64_t bytes, vxsi_host_view *view)
{
    view->claim.devices = devices;
    VXSI_TRY(vxsi_claim_resize(&view->claim, bytes));
    view->data = view->copy = vxsi_allocate_undefined(VXSI_MAX(bytes, 1U));
    return view->copy ? VXS_OK : VXS_ERROR_MEMORY;
}

vxs_status vxsi_host_view_of(const vxs_array *array, vxsi_host_view *view)
{
    vxs_device_mesh *devices = array->devices;
    uint64_t count = vxsi_array_count(array);
    if (vxsi_on_cpu(devices) && devices->count == 1 && !devices->cluster) {
        view->data = vxsi_array_data(array, VXSI_LEADER);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_host_view_create(devices, count * array->element_size, view));
    return count ? vxs_array_read(array, 0, count, view->copy, VXS_MEMORY_HOST) : VXS_OK;
}

typedef struct placing {
    vxs_map map;  /* to the cloud's frame */
    double slack; /* in voxels, for each unit of a position */
    const float *positions, *hints;
    float *offsets;
    vxsi_placed_point *placed;
    bool is_outside, is_permuted;
} placing;

/* Adding this leaves a double no fraction, and its low bits are then the whole number. */
static const double ROUNDER = 0x1.8p52;

/* The nearest voxel along one axis. What is left of the index goes to rest. */
static inline int32_t round_to_voxel(double index, double *rest)
{
    double shifted = index + ROUNDER;
    int32_t voxel = 0;
    memcpy(&voxel, &shifted, sizeof voxel);
    *rest = index - voxel;
    return voxel;
}

/* Whether the offset that the point had in its file still leads to its index. */
static inline bool follow_hint(vxs_double3 index, const float *hint, double slack, vxs_coord *voxel)
{
    double x = 0, y = 0, z = 0;
    *voxel = vxs_coord_of(round_to_voxel(index.x - (double)hint[0], &x),
                          round_to_voxel(index.y - (double)hint[1], &y),
                          round_to_voxel(index.z - (double)hint[2], &z));
    return fabs(x) + fabs(y) + fabs(z) <= VXSI_MIN(slack, 1.5);
}

/* False if the voxel is beyond the 32-bit range. */
static inline bool find_offset(vxs_double3 index, float *offset, vxs_coord *voxel)
{
    double x = 0, y = 0, z = 0;
    *voxel = vxs_coord_of(round_to_voxel(index.x, &x), round_to_voxel(index.y, &y),
                          round_to_voxel(index.z, &z));
    offset[0] = (float)x;
    offset[1] = (float)y;
    offset[2] = (float)z;
    return fabs(x) + fabs(y) + fabs(z) <= 1.5;
}

static void place_points(void *context, uint64_t begin, uint64_t end)
{
    placing *shared = context;
    const placing job = {.map = shared->map,
                         .slack = shared->slack,
                         .positions = shared->positions,
                         .hints = shared->hints,
                         .offsets = shared->offsets,
                         .placed = shared->placed};
    bool is_inside = true;
    for (uint64_t i = begin; i < end; i++) {
        const float *stored = job.positions + 3 * i;
        vxs_double3 at = vxs_double3_of((double)stored[0], (double)stored[1], (double)stored[2]);
        vxs_double3 index = vxs_map_to_index(&job.map, at);
        double slack = job.slack * (fabs(at.x) + fabs(at.y) + fabs(at.z));
        vxs_coord voxel;
        if (job.hints && follow_hint(index, job.hints + 3 * i, slack, &voxel)) {
            memcpy(job.offsets + 3 * i, job.hints + 3 * i, 3 * sizeof(float));
        } else {
            is_inside &= find_offset(index, job.offsets + 3 * i, &voxel);
        }
        job.placed[i] = (vxsi_placed_point){voxel, (uint32_t)i};
    }
    if (!is_inside) {
        __atomic_store_n(&shared->is_outside, true, __ATOMIC_RELAXED);
    }
}

static inline uint64_t key_below_root(vxs_coord at)
{
    return (uint64_t)vxsi_cube_offset(at, 7, 5) << 21 | vxsi_cube_offset(at, 3, 4) << 9 |
           vxsi_cube_offset(at, 0, 3);
}

static inline bool is_in_order(vxs_coord a, vxs_coord b)
{
    if (((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z)) >> 3 == 0) {
        return vxsi_cube_offset(a, 0, 3) <= vxsi_cube_offset(b, 0, 3);
    }
    return vxsi_compare_in_tree_order(a, b) < 0;
}

static void check_order(void *context, uint64_t begin, uint64_t end)
{
    placing *job = context;
    for (uint64_t i = VXSI_MAX(begin, 1U); i < end; i++) {
        vxs_coord a = job->placed[i - 1].voxel, b = job->placed[i].voxel;
        if (!is_in_order(a, b)) {
            __atomic_store_n(&job->is_permuted, true, __ATOMIC_RELAXED);
            return;
        }
    }
}

typedef struct sorting {
    const vxsi_threads *threads;
    vxsi_placed_point *from, *to;
    uint64_t count, chunks;
    uint32_t (*bins)[BINS]; /* for each chunk */
    uint32_t shift;         /* of the digit, in the key below the root and then the root's */
    vxs_coord first_root;
    uint64_t roots[3]; /* along each axis */
} sorting;

static inline uint32_t digit_of(const sorting *sort, vxs_coord at)
{
    if (sort->shift < BITS_BELOW_ROOT) {
        return key_below_root(at) >> sort->shift & (BINS - 1);
    }
    uint64_t x = (uint64_t)((at.x >> ROOT_SHIFT) - sort->first_root.x);
    uint64_t y = (uint64_t)((at.y >> ROOT_SHIFT) - sort->first_root.y);
    uint64_t z = (uint64_t)((at.z >> ROOT_SHIFT) - sort->first_root.z);
    return ((x * sort->roots[1] + y) * sort->roots[2] + z) >> (sort->shift - BITS_BELOW_ROOT) &
           (BINS - 1);
}

static void count_digits(void *context, uint64_t begin, uint64_t end)
{
    const sorting sort = *(const sorting *)context;
    for (uint64_t chunk = begin; chunk < end; chunk++) {
        uint64_t last = (chunk + 1) * sort.count / sort.chunks;
        memset(sort.bins[chunk], 0, sizeof *sort.bins);
        for (uint64_t i = chunk * sort.count / sort.chunks; i < last; i++) {
            sort.bins[chunk][digit_of(&sort, sort.from[i].voxel)]++;
        }
    }
}

static void scatter(void *context, uint64_t begin, uint64_t end)
{
    const sorting sort = *(const sorting *)context;
    for (uint64_t chunk = begin; chunk < end; chunk++) {
        uint64_t last = (chunk + 1) * sort.count / sort.chunks;
        for (uint64_t i = chunk * sort.count / sort.chunks; i < last; i++) {
            sort.to[sort.bins[chunk][digit_of(&sort, sort.from[i].voxel)]++] = sort.from[i];
        }
    }
}

static vxs_status sort_by_digit(sorting *sort)
{
    VXSI_TRY(vxsi_cancellable_for(sort->threads, sort->chunks, 1, count_digits, sort));
    uint32_t next = 0;
    for (size_t digit = 0; digit < BINS; digit++) {
        for (uint64_t chunk = 0; chunk < sort->chunks; chunk++) {
            uint32_t count = sort->bins[chunk][digit];
            sort->bins[chunk][digit] = next;
            next += count;
        }
    }
    return vxsi_cancellable_for(sort->threads, sort->chunks, 1, scatter, sort);
}

/* Returns the bits in the number of a cell of the root. */
static uint32_t bound_roots(sorting *sort)
{
    vxs_box box = VXSI_EMPTY_BOX;
    for (uint64_t i = 0; i < sort->count; i++) {
        box = vxsi_box_union(box, (vxs_box){sort->from[i].voxel, sort->from[i].voxel});
    }
    vxs_coord first = {box.min.x >> ROOT_SHIFT, box.min.y >> ROOT_SHIFT, box.min.z >> ROOT_SHIFT};
    sort->first_root = first;
    sort->roots[0] = (uint64_t)((box.max.x >> ROOT_SHIFT) - first.x) + 1;
    sort->roots[1] = (uint64_t)((box.max.y >> ROOT_SHIFT) - first.y) + 1;
    sort->roots[2] = (uint64_t)((box.max.z >> ROOT_SHIFT) - first.z) + 1;
    uint64_t last = sort->roots[0] * sort->roots[1] * sort->roots[2] - 1;
    return last ? 64 - (uint32_t)__builtin_clzll(last) : 0;
}

static vxs_status sort_points(vxs_device_mesh *devices, vxsi_point_order *order)
{
    VXSI_HOST_VIEW spare = {0};
    VXSI_FREED uint32_t(*bins)[BINS] = NULL;
    sorting sort = {.threads = &devices->threads,
                    .from = order->placed.copy,
                    .count = order->count,
                    .chunks = VXSI_MIN(vxsi_divide_up(order->count, 16 * GRAIN), MOST_CHUNKS)};
    VXSI_TRY(vxsi_host_view_create(devices, order->count * sizeof *sort.from, &spare));
    VXSI_TRY(VXSI_NEW(bins, sort.chunks));
    sort.bins = bins;
    for (uint32_t bits = BITS_BELOW_ROOT + bound_roots(&sort); sort.shift < bits;
         sort.shift += DIGIT_BITS) {
        sort.from = order->placed.copy;
        sort.to = spare.copy;
        VXSI_TRY(sort_by_digit(&sort));
        vxsi_host_view sorted = spare;
        spare = order->placed;
        order->placed = sorted;
    }
    return VXS_OK;
}

static vxs_status find_transform(const vxs_trimesh *cloud, const float *positions,
                                 vxs_transform *transform)
{
    if (cloud->labels && cloud->labels->has_transform) {
        *transform = cloud->labels->transform;
        return VXS_OK;
    }
    double size = 0;
    VXSI_TRY(vxsi_point_choose_voxel(positions, vxsi_vertex_count(cloud), &size));
    *transform = vxs_transform_uniform(size);
    for (int axis = 0; axis < 3; axis++) {
        transform->matrix[axis][3] = cloud->origin[axis];
    }
    return VXS_OK;
}

static vxs_status place_cloud(const vxs_trimesh *cloud, vxsi_point_order *order, placing *job)
{
    const vxs_array *hinted = cloud->labels ? cloud->labels->offsets : NULL;
    VXSI_HOST_VIEW positions = {0};
    VXSI_HOST_VIEW hints = {0};
    VXSI_TRY(vxsi_host_view_of(cloud->buffers[VXS_TRIMESH_POSITIONS], &positions));
    if (hinted && vxsi_array_count(hinted) == order->count) {
        VXSI_TRY(vxsi_host_view_of(hinted, &hints));
    }
    VXSI_TRY(find_transform(cloud, positions.data, &order->transform));
    vxs_transform local = order->transform;
    for (int axis = 0; axis < 3; axis++) {
        local.matrix[axis][3] -= cloud->origin[axis];
    }
    job->map = vxsi_transform_map(&local);
    job->slack = POSITION_SLACK / vxsi_transform_shortest_side(&local);
    job->positions = positions.data;
    job->hints = hints.data;
    return vxsi_cancellable_for(&vxs_trimesh_device_mesh(cloud)->threads, order->count, GRAIN,
                                place_points, job);
}

vxs_status vxsi_point_sort(const vxs_trimesh *cloud, vxsi_point_order *order)
{
    vxs_device_mesh *devices = vxs_trimesh_device_mesh(cloud);
    uint64_t count = order->count = vxsi_vertex_count(cloud);
    VXSI_TRY(vxsi_host_view_create(devices, count * sizeof(vxsi_placed_point), &order->placed));
    VXSI_TRY(vxsi_host_view_create(devices, count * 3 * sizeof(float), &order->offsets));
    placing job = {.offsets = order->offsets.copy, .placed = order->placed.copy};
    VXSI_TRY(place_cloud(cloud, order, &job));
    if (job.is_outside) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "some points lie beyond the 32-bit coordinates of the cloud's voxels; "
                         "give it larger ones");
    }
    VXSI_TRY(vxsi_cancellable_for(&devices->threads, count, GRAIN, check_order, &job));
    order->is_permuted = job.is_permuted;
    return order->is_permuted ? sort_points(devices, order) : VXS_OK;
}
