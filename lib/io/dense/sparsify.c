/* Dense to sparse, as the values stream in. A voxel is active if any channel differs from the
 * background by more than the tolerance, and a leaf is allocated at its first active voxel. The
 * host thus holds those leaves and a table for one slab, never the whole array. */
#include "io/dense/sparsify.h"

#include "base/boxes.h"
#include "grid/desc.h"
#include "grid/draft.h"

#include <voxspan/draft.h>

#include <math.h>

/* A line of voxels fills a 64th of its leaves. These bound what such a file can ask for. */
enum { FREE_LEAVES = 1 << 14, LEAST_VOXELS_PER_LEAF = 32 };
enum { UPLOAD_LEAVES = 512, LEAVES_BETWEEN_CHECKS = 1024 };

/* Its voxels are in the file's order, so that each row of 8 is stored in one cache line. */
typedef struct vxsi_kept_leaf {
    vxs_mask mask;
    vxs_coord origin;
    _Alignas(double) uint8_t elements[]; /* 512 for each channel in turn */
} kept_leaf;

static vxs_coord present_voxel(const vxsi_sparsifier *sparse)
{
    int32_t fast = (int32_t)sparse->at[0], slow = (int32_t)sparse->at[2];
    return (vxs_coord){sparse->x_fastest ? fast : slow, (int32_t)sparse->at[1],
                       sparse->x_fastest ? slow : fast};
}

static void fill_with_background(const vxs_grid_desc *desc, uint8_t *elements)
{
    size_t size = desc->element_size;
    for (size_t c = 0; c < desc->channels; c++, elements += VXS_LEAF_VOXELS * size) {
        vxsi_repeat(elements, VXS_LEAF_VOXELS, (const uint8_t *)desc->background + c * size, size);
    }
}

/* A grid that will not fit is refused before the host has gathered all of it. */
static vxs_status require_room(const vxsi_sparsifier *sparse)
{
    VXSI_ENTER(sparse->device_mesh);
    vxs_status status = vxsi_pool_require(
        sparse->device_mesh, sparse->leaf_count * VXS_LEAF_VOXELS * vxsi_value_size(sparse->desc));
    return status == VXS_OK ? VXS_OK
                            : VXSI_FAIL(status, "after its first %zu leaves: %s",
                                        sparse->leaf_count, vxs_last_error());
}

static vxs_status add_leaf(vxsi_sparsifier *sparse)
{
    const vxs_grid_desc *desc = sparse->desc;
    uint64_t voxels = sparse->size[0] * sparse->size[1] * sparse->size[2];
    uint64_t most = VXSI_MIN(FREE_LEAVES + voxels / LEAST_VOXELS_PER_LEAF, (uint64_t)INT32_MAX);
    if (sparse->leaf_count == most) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the array is too long and thin: it needs over %" PRIu64 " leaves", most);
    }
    VXSI_TRY(sparse->leaf_count % LEAVES_BETWEEN_CHECKS ? VXS_OK : require_room(sparse));
    VXSI_TRY(vxsi_reserve(&sparse->leaves, &sparse->leaf_capacity, sparse->leaf_count + 1,
                          sizeof *sparse->leaves));
    kept_leaf *leaf =
        vxsi_allocate(1, sizeof *leaf + (size_t)VXS_LEAF_VOXELS * vxsi_value_size(desc));
    if (!leaf) {
        return VXS_ERROR_MEMORY;
    }
    vxs_coord at = present_voxel(sparse);
    leaf->origin = (vxs_coord){at.x & ~7, at.y & ~7, at.z & ~7};
    fill_with_background(desc, leaf->elements);
    sparse->leaves[sparse->leaf_count++] = leaf;
    return VXS_OK;
}

static vxs_status find_leaf(vxsi_sparsifier *sparse, kept_leaf **leaf)
{
    uint64_t row_cells = vxsi_divide_up(sparse->size[0], 8);
    if (!sparse->cells) {
        VXSI_TRY(VXSI_NEW(sparse->cells, row_cells * vxsi_divide_up(sparse->size[1], 8)));
    }
    uint32_t *cell = &sparse->cells[sparse->at[1] / 8 * row_cells + sparse->at[0] / 8];
    if (*cell <= sparse->earlier_leaves) {
        VXSI_TRY(add_leaf(sparse));
        *cell = (uint32_t)sparse->leaf_count;
    }
    *leaf = sparse->leaves[*cell - 1];
    return VXS_OK;
}

/* Takes voxels of one row of one cell. The background is finite, so a NaN is never near it. */
#define DEFINE_ADD_ROW(type)                                                                       \
    static vxs_status add_row_##type(vxsi_sparsifier *sparse, const type *values, size_t count)    \
    {                                                                                              \
        size_t channels = sparse->desc->channels;                                                  \
        const type *background = sparse->desc->background;                                         \
        double tolerance = sparse->tolerance;                                                      \
        unsigned active = 0;                                                                       \
        for (size_t c = 0; c < channels; c++) {                                                    \
            for (size_t i = 0; i < count; i++) {                                                   \
                type value = values[i * channels + c];                                             \
                bool differs = tolerance > 0                                                       \
                                   ? !(fabs((double)value - (double)background[c]) <= tolerance)   \
                                   : value != background[c];                                       \
                active |= (unsigned)differs << i;                                                  \
            }                                                                                      \
        }                                                                                          \
        if (!active) {                                                                             \
            return VXS_OK;                                                                         \
        }                                                                                          \
        kept_leaf *leaf = NULL;                                                                    \
        VXSI_TRY(find_leaf(sparse, &leaf));                                                        \
        size_t first = sparse->at[2] % 8 * 64 + sparse->at[1] % 8 * 8 + sparse->at[0] % 8;         \
        type *row = (type *)leaf->elements + first;                                                \
        leaf->mask.words[first / 64] |= (uint64_t)active << first % 64;                            \
        if (active == UINT8_MAX && channels == 1) {                                                \
            memcpy(row, values, 8 * sizeof *row);                                                  \
            return VXS_OK;                                                                         \
        }                                                                                          \
        for (; active; active &= active - 1) {                                                     \
            size_t i = (size_t)__builtin_ctz(active);                                              \
            for (size_t c = 0; c < channels; c++) {                                                \
                row[c * VXS_LEAF_VOXELS + i] = values[i * channels + c];                           \
            }                                                                                      \
        }                                                                                          \
        return VXS_OK;                                                                             \
    }
DEFINE_ADD_ROW(float)
DEFINE_ADD_ROW(double)
DEFINE_ADD_ROW(int32_t)
DEFINE_ADD_ROW(uint32_t)
DEFINE_ADD_ROW(int64_t)

static vxs_status add_row(vxsi_sparsifier *sparse, const void *values, size_t count)
{
    switch (sparse->desc->type) {
    case VXS_TYPE_FLOAT:
        return add_row_float(sparse, values, count);
    case VXS_TYPE_DOUBLE:
        return add_row_double(sparse, values, count);
    case VXS_TYPE_INT32:
        return add_row_int32_t(sparse, values, count);
    case VXS_TYPE_UINT32:
        return add_row_uint32_t(sparse, values, count);
    default:
        return add_row_int64_t(sparse, values, count);
    }
}

static void advance(vxsi_sparsifier *sparse, size_t count)
{
    sparse->at[0] += count;
    for (int axis = 0; axis < 2 && sparse->at[axis] == sparse->size[axis]; axis++) {
        sparse->at[axis] = 0;
        if (++sparse->at[axis + 1] % 8 == 0 && axis == 1) {
            sparse->earlier_leaves = (uint32_t)sparse->leaf_count;
        }
    }
}

vxs_status vxsi_sparsifier_add(vxsi_sparsifier *sparse, const void *values, size_t count)
{
    size_t value_size = vxsi_value_size(sparse->desc);
    for (size_t done = 0; done < count;) {
        const void *next = (const uint8_t *)values + done * value_size;
        size_t run = VXSI_MIN(sparse->size[0] - sparse->at[0], count - done);
        /* Most rows of a sparse array repeat the background, which one comparison shows. */
        bool empty = sparse->at[0] == 0 && !memcmp(next, sparse->desc->background, value_size) &&
                     !memcmp(next, (const uint8_t *)next + value_size, (run - 1) * value_size);
        if (!empty) {
            run = VXSI_MIN(run, 8 - sparse->at[0] % 8);
            VXSI_TRY(add_row(sparse, next, run));
        }
        advance(sparse, run);
        done += run;
    }
    return VXS_OK;
}

static int compare_leaves(const void *first, const void *second)
{
    return vxsi_compare_in_tree_order((*(kept_leaf *const *)first)->origin,
                                      (*(kept_leaf *const *)second)->origin);
}

static vxs_mask swap_mask_axes(const vxs_mask *mask)
{
    vxs_mask swapped = {{0}};
    for (int x = 0; x < 8; x++) {
        for (int z = 0; z < 8; z++) {
            swapped.words[x] |= (mask->words[z] >> x & 0x0101010101010101U) << z;
        }
    }
    return swapped;
}

static inline void swap_leaf_axes(uint8_t *to, const uint8_t *from, size_t size)
{
    for (size_t row = 0; row < 64; row++) {
        for (size_t z = 0; z < 8; z++) {
            memcpy(to + (row * 8 + z) * size, from + (z * 64 + row % 8 * 8 + row / 8) * size, size);
        }
    }
}

/* Into the grid's order, with z fastest. */
static void copy_leaf(const vxsi_sparsifier *sparse, uint8_t *to, const uint8_t *from)
{
    if (!sparse->x_fastest) {
        memcpy(to, from, (size_t)VXS_LEAF_VOXELS * sparse->desc->element_size);
    } else if (sparse->desc->element_size == sizeof(float)) {
        swap_leaf_axes(to, from, sizeof(float));
    } else {
        swap_leaf_axes(to, from, sizeof(double));
    }
}

static vxs_status make_draft(vxsi_sparsifier *sparse, vxs_draft **draft)
{
    VXSI_FREED vxs_coord *origins = NULL;
    VXSI_FREED vxs_mask *masks = NULL;
    VXSI_TRY(VXSI_NEW(origins, sparse->leaf_count));
    VXSI_TRY(VXSI_NEW(masks, sparse->leaf_count));
    if (sparse->leaf_count) {
        qsort(sparse->leaves, sparse->leaf_count, sizeof *sparse->leaves, compare_leaves);
    }
    for (size_t i = 0; i < sparse->leaf_count; i++) {
        origins[i] = sparse->leaves[i]->origin;
        const vxs_mask *mask = &sparse->leaves[i]->mask;
        masks[i] = sparse->x_fastest ? swap_mask_axes(mask) : *mask;
    }
    vxs_layout layout = {.struct_size = sizeof layout,
                         .leaf_count = sparse->leaf_count,
                         .origins = origins,
                         .masks = masks};
    return vxs_draft_from_layout(sparse->device_mesh, sparse->desc, &layout, draft);
}

vxs_status vxsi_sparsifier_make_grid(vxsi_sparsifier *sparse, vxs_grid **grid)
{
    size_t leaf_bytes = (size_t)VXS_LEAF_VOXELS * sparse->desc->element_size;
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_FREED uint8_t *batch = NULL;
    VXSI_TRY(make_draft(sparse, &draft));
    VXSI_TRY(VXSI_NEW(batch, VXSI_MIN(sparse->leaf_count, (size_t)UPLOAD_LEAVES) * leaf_bytes));
    for (size_t first = 0; first < sparse->leaf_count; first += UPLOAD_LEAVES) {
        size_t count = VXSI_MIN(sparse->leaf_count - first, (size_t)UPLOAD_LEAVES);
        for (uint32_t c = 0; c < sparse->desc->channels; c++) {
            for (size_t i = 0; i < count; i++) {
                copy_leaf(sparse, batch + i * leaf_bytes,
                          sparse->leaves[first + i]->elements + c * leaf_bytes);
            }
            VXSI_TRY(vxs_draft_write_values(draft, c, first, count, batch));
        }
    }
    return vxsi_draft_finish(&draft, grid);
}

void vxsi_sparsifier_free(vxsi_sparsifier *sparse)
{
    for (size_t i = 0; i < sparse->leaf_count; i++) {
        free(sparse->leaves[i]);
    }
    free(sparse->leaves);
    free(sparse->cells);
}
