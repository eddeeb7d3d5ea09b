/* Resamples a level set into another index space, by interpolating its values and redistancing. It
 * needs no prefilter. Both ends of every new edge that the surface crosses must be sampled within
 * the old band, so that band is widened first.
 *
 * Where the scales differ by more than 2.5, it goes by factors of two, so that no band is ever many
 * voxels wide. For an intersection or a difference, what is far from the first operand is cut away
 * on the way. */
#include "ops/levelset/conform.h"

#include "base/transform.h"
#include "field/redistance.h"
#include "field/sample.h"
#include "field/warp/warp.h"
#include "grid/voxels.h"

#include <voxspan/shapes.h>

/* In voxels of either grid: far enough that a cut does not show in any sample near the first. */
static const double CLIP_MARGIN = 8;

/* The greatest change of scale that is made at once, and the band that is kept between two. */
static const double STAGE_RATIO = 2.5;
static const double STAGE_BAND = 4;

static double longest_side(const vxs_transform *transform)
{
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    return VXSI_MAX(sides[0], VXSI_MAX(sides[1], sides[2]));
}

static vxs_transform scaled_by(vxs_transform transform, double factor)
{
    for (int i = 0; i < 9; i++) {
        transform.matrix[i / 3][i % 3] *= factor;
    }
    return transform;
}

/* Replaces the grid with its samples under another transform, made a distance field again. step is
 * the longest edge of a new voxel, by the grid's own distances. */
static vxs_status sample_band(vxs_grid **grid, const vxsi_warp *warp, double step,
                              const vxs_transform *transform, float background)
{
    /* Both ends of any new edge that the surface crosses must be sampled within the old band. */
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxs_grid) sampled = NULL;
    double support = warp->interpolation == VXS_INTERPOLATION_TRIQUADRATIC ? 2 : 1;
    double reach = step + support * sqrt(3) * longest_side((*grid)->desc->transform);
    VXSI_TRY(vxsi_band_prepare(*grid, reach / vxsi_voxel_of(*grid), &source));
    vxs_grid_desc desc = *source->desc;
    desc.transform = transform;
    VXSI_TRY(vxsi_warp_values(source, warp, &desc, &sampled));
    vxsi_grid_replace(grid, &sampled);
    VXSI_TRY(vxsi_band_prune(grid, true));
    return vxsi_band_remeasure(grid, background);
}

static vxs_status resample(vxs_grid **grid, const vxs_transform *transform, float background,
                           vxs_interpolation interpolation)
{
    vxsi_warp warp;
    VXSI_TRY(vxsi_warp_between(*grid, (*grid)->desc->transform, transform, interpolation, &warp));
    return sample_band(grid, &warp, longest_side(transform), transform, background);
}

/* A box, in the other's index space, that holds the grid's band and little of the space outside the
 * other's. Says whether it leaves out any of the other. */
static vxs_status find_overlap(const vxs_grid *other, const vxs_grid *grid, double centre[3],
                               double size[3], bool *cuts)
{
    uint64_t active[2] = {0, 0};
    vxs_box ours;
    vxs_box theirs;
    VXSI_TRY(vxsi_count_active(grid->topology, &active[0], &ours));
    VXSI_TRY(vxsi_count_active(other->topology, &active[1], &theirs));
    ours = active[0] ? ours : (vxs_box){{0, 0, 0}, {0, 0, 0}};
    vxsi_affine map = vxsi_affine_between(grid->desc->transform, other->desc->transform);
    for (int axis = 0; axis < 3 && active[1]; axis++) {
        double middle =
            (vxsi_mapped(&map, axis, ours.min, 0) + vxsi_mapped(&map, axis, ours.max, 0)) / 2;
        double reach = CLIP_MARGIN;
        for (int k = 0; k < 3; k++) {
            double side = (double)vxsi_coord_along(ours.max, k) - vxsi_coord_along(ours.min, k);
            reach += fabs(map.rows[axis][k]) * (side / 2 + CLIP_MARGIN);
        }
        double first = vxsi_coord_along(theirs.min, axis) - CLIP_MARGIN;
        double last = vxsi_coord_along(theirs.max, axis) + CLIP_MARGIN;
        double low = VXSI_MIN(VXSI_MAX(middle - reach, first), last - 1);
        double high = VXSI_MAX(VXSI_MIN(middle + reach, last), first + 1);
        *cuts |= low > first + CLIP_MARGIN || high < last - CLIP_MARGIN;
        centre[axis] = (low + high) / 2;
        size[axis] = high - low;
    }
    return VXS_OK;
}

/* Cuts away the parts of the other solid that are far from the grid's. */
static vxs_status clip(vxs_grid **other, const vxs_grid *grid)
{
    double voxel = vxsi_voxel_of(*other);
    double size[3] = {0};
    bool cuts = false;
    vxs_shape_options options = {.struct_size = sizeof options, .voxel_size = voxel};
    VXSI_TRY(find_overlap(*other, grid, options.center, size, &cuts));
    if (!cuts) {
        return VXS_OK;
    }
    for (int axis = 0; axis < 3; axis++) {
        options.center[axis] *= voxel;
        size[axis] *= voxel;
    }
    VXSI_OWNED(vxs_grid) box = NULL;
    VXSI_OWNED(vxs_grid) aligned = NULL;
    VXSI_OWNED(vxs_grid) clipped = NULL;
    VXSI_TRY(vxs_shape_box(grid->topology->devices, size, &options, &box));
    VXSI_TRY(vxs_grid_relabel(box, (*other)->desc, &aligned));
    VXSI_TRY(vxs_level_set_combine(*other, aligned, VXS_CSG_INTERSECTION, NULL, &clipped));
    vxsi_grid_replace(other, &clipped);
    return VXS_OK;
}

/* A large change of scale is made by factors of two, so that no band is ever many voxels wide. If
 * there is a solid to be near, the parts far from it are cut away on the way. */
static vxs_status approach_scale(vxs_grid **grid, const vxs_transform *to, const vxs_grid *near,
                                 const vxs_resample_options *options)
{
    for (;;) {
        VXSI_TRY(vxsi_progress_report(&options->progress, 0));
        VXSI_TRY(near ? clip(grid, near) : VXS_OK);
        const vxs_transform *from = (*grid)->desc->transform;
        bool finer = vxsi_voxel_of(*grid) > STAGE_RATIO * longest_side(to);
        if (!finer && !(STAGE_RATIO * longest_side(from) < vxsi_transform_shortest_side(to))) {
            return VXS_OK;
        }
        vxs_transform scaled = scaled_by(*from, finer ? 0.5 : 2);
        VXSI_TRY(resample(grid, &scaled, (float)(STAGE_BAND * longest_side(&scaled)),
                          options->interpolation));
    }
}

vxs_status vxsi_level_set_conform(const vxs_grid *grid, const vxs_grid *other, bool only_nearby,
                                  const vxs_progress *progress, vxs_grid **conformed)
{
    const vxs_transform *to = grid->desc->transform;
    if (vxsi_warp_is_identity(
            (vxsi_warp){.to_source = vxsi_affine_between(to, other->desc->transform)})) {
        return vxsi_band_prepare(other, vxsi_band_voxels(grid), conformed);
    }
    vxs_resample_options options = {.progress = progress ? *progress : (vxs_progress){0}};
    VXSI_TRY(vxsi_grid_unchanged(other, conformed));
    VXSI_TRY(approach_scale(conformed, to, only_nearby ? grid : NULL, &options));
    return resample(conformed, to, vxsi_background_of(grid), VXS_INTERPOLATION_TRILINEAR);
}

/* For voxels of any shape: measures the distances as if they were cubes, and samples those. */
static vxs_status resample_as_cubes(vxs_grid **grid, const vxs_transform *from,
                                    const vxs_transform *to, float background,
                                    vxs_interpolation interpolation)
{
    vxsi_warp warp;
    VXSI_TRY(vxsi_warp_between(*grid, from, to, interpolation, &warp));
    double voxel = vxsi_voxel_of(*grid);
    double step = vxsi_warp_rate(&warp, 2);
    for (int axis = 0; axis < 2; axis++) {
        step =
            VXSI_MAX(step, vxsi_warp_rate(&warp, axis) / (warp.tapers ? 2 * warp.least_spread : 1));
    }
    vxs_transform cubes = vxs_transform_uniform(voxel);
    vxs_grid_desc desc = *(*grid)->desc;
    desc.transform = &cubes;
    VXSI_OWNED(vxs_grid) cubic = NULL;
    VXSI_TRY(vxs_grid_relabel(*grid, &desc, &cubic));
    vxsi_grid_replace(grid, &cubic);
    VXSI_TRY(vxsi_check_band_width(step + STAGE_BAND));
    VXSI_TRY(vxsi_band_remeasure(grid, (float)((step + STAGE_BAND) * voxel)));
    return sample_band(grid, &warp, step * voxel, to, background);
}

/* The band's leaves grow with its area. A quarter of that is certain enough to refuse by. */
static vxs_status check_resampling(const vxs_grid *grid, const vxs_transform *from,
                                   const vxs_transform *to, float background)
{
    VXSI_REQUIRE(grid->desc->channels == 1 && vxsi_background_of(grid) > 0,
                 "resampling needs a level set with one channel and a positive background");
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(to),
                 "a level set needs new voxels whose edges are at right angles");
    VXSI_REQUIRE(vxsi_band_voxels(grid) <= VXSI_MAX_BAND_VOXELS * 1.001,
                 "resampling needs a band of at most %d voxels; redistance the grid to a narrower "
                 "one, such as 3, first",
                 VXSI_MAX_BAND_VOXELS);
    if (!isnormal(background)) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "distances between the new voxels do not fit in floats");
    }
    double finer = vxsi_transform_shortest_side(from) / longest_side(to);
    double bytes = vxsi_leaf_count(grid->topology) * finer * finer * VXS_LEAF_VOXELS;
    return vxsi_pool_require_about(grid->topology->devices, bytes);
}

vxs_status vxsi_level_set_resample(const vxs_grid *grid, const vxs_transform *from,
                                   const vxs_grid_desc *desc, const vxs_resample_options *options,
                                   vxs_grid **result)
{
    const vxs_transform *to = desc->transform;
    double new_side = vxsi_transform_shortest_side(to);
    double old_side = vxsi_transform_shortest_side(from);
    double band = vxsi_band_voxels(grid);
    float background = (float)((fabs(band - round(band)) < 1e-5 ? round(band) : band) * new_side);
    VXSI_TRY(check_resampling(grid, from, to, background));
    vxs_resample_options smooth = *options;
    if (smooth.interpolation == VXS_INTERPOLATION_NEAREST) {
        smooth.interpolation = VXS_INTERPOLATION_TRILINEAR;
    }
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_grid_unchanged(grid, &solid));
    bool arrived = false;
    if (from != grid->desc->transform || !vxsi_transform_is_orthogonal(from) ||
        longest_side(from) > STAGE_RATIO * old_side) {
        double side = VXSI_MIN(VXSI_MAX(new_side, old_side / STAGE_RATIO), old_side * STAGE_BAND);
        vxs_transform first = scaled_by(*to, side / new_side);
        arrived = side == new_side;
        VXSI_TRY(resample_as_cubes(
            &solid, from, &first, arrived ? background : (float)(STAGE_BAND * longest_side(&first)),
            smooth.interpolation));
    }
    if (!arrived) {
        VXSI_TRY(approach_scale(&solid, to, NULL, &smooth));
        VXSI_TRY(resample(&solid, to, background, smooth.interpolation));
    }
    vxs_grid_desc labels = *desc;
    labels.background = &background;
    VXSI_TRY(vxsi_grid_create_changed(solid->topology, &labels, result));
    vxsi_grid_share_channels(*result, solid);
    return VXS_OK;
}
