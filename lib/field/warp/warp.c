/* Making and inspecting warps: the maps from new voxels to positions in a source grid. */
#include "field/warp/warp.h"

#include "base/transform.h"
#include "base/vector.h"
#include "field/sample.h"
#include "grid/voxels.h"

static const double SLOPE_TOLERANCE = 1e-6;

vxs_status vxsi_frustum_bounds(const vxs_grid *grid, const vxs_transform *frustum, vxsi_bbox *bbox)
{
    uint64_t active = 0;
    vxs_box box;
    VXSI_TRY(vxsi_count_active(grid->topology, &active, &box));
    for (int axis = 0; axis < 3; axis++) {
        bbox->low[axis] = active ? vxsi_coord_along(box.min, axis) : frustum->frustum.min[axis];
        bbox->high[axis] = active ? vxsi_coord_along(box.max, axis) : frustum->frustum.max[axis];
    }
    return VXS_OK;
}

static vxs_status taper(const vxs_grid *grid, const vxs_transform *frustum, vxsi_warp *warp)
{
    vxs_map map = vxsi_transform_map(frustum);
    for (int column = 0; column < 4; column++) {
        warp->to_source.rows[2][column] /= map.z_step;
    }
    warp->to_source.rows[2][3] += map.first_k;
    warp->tapers = true;
    warp->shift[0] = map.middle[0];
    warp->shift[1] = map.middle[1];
    warp->widening = map.z_step * map.widening;
    warp->spread = map.spread - map.first_k * warp->widening;
    vxsi_bbox bounds;
    VXSI_TRY(vxsi_frustum_bounds(grid, frustum, &bounds));
    warp->least_spread =
        VXSI_MIN(vxsi_warp_spread(warp, bounds.low[2]), vxsi_warp_spread(warp, bounds.high[2])) / 2;
    VXSI_REQUIRE(warp->least_spread > 0,
                 "the active voxels reach the frustum's apex, where they have no width");
    return VXS_OK;
}

vxs_status vxsi_warp_between(const vxs_grid *grid, const vxs_transform *from,
                             const vxs_transform *to, vxs_interpolation interpolation,
                             vxsi_warp *warp)
{
    *warp = (vxsi_warp){
        .to_source = vxsi_affine_between(to, from), .spread = 1, .interpolation = interpolation};
    VXSI_TRY(from->kind == VXS_TRANSFORM_FRUSTUM ? taper(grid, from, warp) : VXS_OK);
    for (int axis = 0; axis < 3; axis++) {
        if (!isnormal(vxsi_warp_rate(warp, axis)) || !isfinite(warp->to_source.rows[axis][3])) {
            return VXSI_FAIL(VXS_ERROR_RANGE,
                             "the new voxels are too unlike the old in size or place");
        }
    }
    return VXS_OK;
}

bool vxsi_warp_snap(vxsi_warp *warp)
{
    vxsi_affine whole;
    bool reorders = !warp->tapers;
    for (int row = 0; row < 3; row++) {
        double steps = 0;
        for (int column = 0; column < 4; column++) {
            double value = warp->to_source.rows[row][column];
            whole.rows[row][column] = round(value);
            reorders &=
                fabs(value - round(value)) <= (column < 3 ? SLOPE_TOLERANCE : VXSI_WARP_SNAP);
            steps += column < 3 ? fabs(round(value)) : 0;
        }
        reorders &= steps == 1;
    }
    if (reorders) {
        warp->to_source = whole;
    }
    return reorders;
}

bool vxsi_warp_is_identity(vxsi_warp warp)
{
    bool same = vxsi_warp_snap(&warp);
    for (int axis = 0; axis < 3; axis++) {
        same &= warp.to_source.rows[axis][axis] == 1 && warp.to_source.rows[axis][3] == 0;
    }
    return same;
}

double vxsi_warp_rate(const vxsi_warp *warp, int axis)
{
    return vxsi_length(vxsi_load3(warp->to_source.rows[axis]));
}

vxsi_affine vxsi_warp_inverse(const vxsi_warp *warp)
{
    vxs_transform forward = {.kind = VXS_TRANSFORM_AFFINE};
    vxsi_affine inverse;
    memcpy(forward.matrix, warp->to_source.rows, sizeof forward.matrix);
    vxsi_transform_invert(&forward, inverse.rows);
    return inverse;
}
