/* A level set's values are clamped at its band's edge, so an iso-surface near or beyond that cannot
 * be read from them. It is the offset of the surface by the iso-value, and is measured as one, so
 * the cost follows its area and not its distance. */
#include "field/iso_band.h"

#include "base/transform.h"
#include "field/distance/distance.h"
#include "field/distance/raise.h"
#include "field/redistance.h"

static double longest_side(const vxs_transform *transform)
{
    double sides[3];
    vxsi_transform_snapped_size(transform, sides);
    return fmax(sides[0], fmax(sides[1], sides[2]));
}

static bool holds_iso(const vxs_grid *grid, double voxels, double iso)
{
    const vxs_transform *transform = grid->desc->transform;
    double band = fabs((double)vxsi_background_of(grid));
    /* A band that cannot be measured anew must do, as long as it holds the crossings. */
    bool is_measurable = vxsi_transform_is_orthogonal(transform) && vxsi_background_of(grid) > 0;
    return grid->desc->grid_class != VXS_CLASS_LEVEL_SET || band == 0 || iso == 0 ||
           fabs(iso) + (is_measurable ? voxels : 1) * longest_side(transform) <= band;
}

vxs_status vxsi_band_follow_iso(vxs_grid **grid, double voxels, double *iso)
{
    if (holds_iso(*grid, voxels, *iso)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_require_signed_field(*grid, "an iso-value at or beyond the band's edge"));
    vxsi_distance_job job = {
        .background = (float)(VXSI_WORKING_BAND * longest_side((*grid)->desc->transform)),
        .offset = *iso / vxsi_voxel_of(*grid)};
    *iso = 0;
    VXSI_TRY(vxsi_band_cover_sign_changes(grid));
    VXSI_TRY(vxsi_band_measure(grid, &job));
    VXSI_TRY(vxsi_band_clear_if_consumed(grid));
    return vxsi_band_raise(grid, job.offset < 0 ? VXSI_OUTSIDE : VXSI_INSIDE, true);
}
