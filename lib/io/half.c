/* Whether a grid's values are too faint for 16-bit floats. The faint edge of a cloud is not: what
 * it loses is less than the rounding of its largest value. So the search ends at the first value
 * that a half holds at full precision, which in most grids is in the first leaves. */
#include "io/half.h"

#include "grid/grid.h"
#include "io/tiles.h"
#include "kernel/element.h"

#include <math.h>

#define SMALLEST_NORMAL_HALF 0x1p-14
#define LARGEST_FLUSHED 0x1p-25

/* Of the active values that are finite and not zero. */
typedef struct tally {
    double count, flushed, largest;
} tally;

static void count_element(tally *found, const vxs_grid_desc *desc, const uint8_t *elements,
                          size_t position, double voxels)
{
    double size = fabs(vxsi_element_number(elements + position * desc->element_size, desc->type));
    if (size > 0 && isfinite(size)) {
        found->count += voxels;
        found->flushed += size <= LARGEST_FLUSHED ? voxels : 0;
        found->largest = VXSI_MAX(found->largest, size);
    }
}

static vxs_status count_leaves(const vxs_grid *grid, const vxs_progress *progress, tally *found)
{
    enum { STEP = 128 };
    const vxs_grid_desc *desc = grid->desc;
    uint64_t total = vxs_grid_leaf_count(grid);
    vxs_mask masks[STEP];
    VXSI_FREED uint8_t *elements = NULL;
    VXSI_TRY(VXSI_NEW(elements, VXSI_MIN(total, STEP) * VXS_LEAF_VOXELS * desc->element_size));
    for (uint64_t first = 0; first < total && found->largest < SMALLEST_NORMAL_HALF;
         first += STEP) {
        uint64_t count = VXSI_MIN(total - first, STEP);
        VXSI_TRY(vxsi_progress_report(progress, 0));
        VXSI_TRY(vxs_grid_read_leaves(grid, first, count, NULL, masks));
        for (uint32_t c = 0; c < desc->channels; c++) {
            VXSI_TRY(vxs_grid_read_values(grid, c, first, count, elements));
            for (size_t i = 0; i < count * VXS_LEAF_VOXELS; i++) {
                if (vxs_mask_test(&masks[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS)) {
                    count_element(found, desc, elements, i, 1);
                }
            }
        }
    }
    return VXS_OK;
}

static vxs_status count_tiles(const vxs_grid *grid, tally *found)
{
    const vxs_grid_desc *desc = grid->desc;
    uint64_t count = 0;
    VXSI_CLAIM claim = {vxs_grid_device_mesh(grid), 0};
    VXSI_FREED vxs_tile *tiles = NULL;
    VXSI_FREED uint8_t *values = NULL;
    VXSI_TRY(vxsi_list_tiles(grid, &claim, &tiles, &values, &count));
    for (size_t i = 0; i < count * desc->channels; i++) {
        const vxs_tile *tile = &tiles[i / desc->channels];
        if (tile->active) {
            count_element(found, desc, values, i, (double)tile->side * tile->side * tile->side);
        }
    }
    return VXS_OK;
}

vxs_status vxsi_check_half_underflow(const vxs_grid *grid, const vxs_progress *progress)
{
    if (grid->desc->type != VXS_TYPE_FLOAT && grid->desc->type != VXS_TYPE_DOUBLE) {
        return VXS_OK;
    }
    tally found = {0};
    VXSI_TRY(count_leaves(grid, progress, &found));
    VXSI_TRY(found.largest < SMALLEST_NORMAL_HALF ? count_tiles(grid, &found) : VXS_OK);
    if (found.largest >= SMALLEST_NORMAL_HALF || 2 * found.flushed <= found.count) {
        return VXS_OK;
    }
    return VXSI_FAIL(VXS_ERROR_RANGE,
                     "half storage, which begins at 6e-08, would flush %.0f%% of the values to "
                     "zero, since the largest is %g; scale them up, or give half=no",
                     100 * found.flushed / found.count, found.largest);
}
