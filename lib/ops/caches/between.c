/* One grid between two frames. Each frame's grid is advected to the moment wanted, where the two
 * should nearly agree, and they are then blended. Advection can gain or lose fog, which would
 * flicker against the frames themselves, so its mass is then scaled to the blend of theirs. */
#include "ops/caches/between.h"

#include "base/transform.h"
#include "base/vector.h"
#include "field/band.h"
#include "grid/scan.h"
#include "ops/caches/values.h"

#include <voxspan/advect.h>
#include <voxspan/draft.h>
#include <voxspan/statistics.h>

void vxsi_grid_pair_release(vxsi_grid_pair *pair)
{
    vxs_grid_release(pair->of[0]);
    vxs_grid_release(pair->of[1]);
}

static vxs_status set_box(vxs_grid **grid, const vxs_box *box)
{
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    vxs_grid_desc desc = *(*grid)->desc;
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    vxs_metadata_remove(metadata, VXS_DENSE_MIN);
    vxs_metadata_remove(metadata, VXS_DENSE_MAX);
    VXSI_TRY(box ? vxsi_record_scan_box(metadata, *box) : VXS_OK);
    desc.metadata = metadata;
    return vxsi_relabel(grid, desc);
}

vxs_status vxsi_make_movable(vxs_grid **grid)
{
    VXSI_TRY(vxsi_cast_to(grid, VXS_TYPE_FLOAT));
    return set_box(grid, NULL);
}

static vxs_status move(vxs_grid **grid, const vxs_grid *velocity, double time)
{
    const vxs_flow flow = {sizeof flow, VXS_FLOW_VELOCITY, .field = velocity};
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY((*grid)->desc->grid_class == VXS_CLASS_LEVEL_SET
                 ? vxs_level_set_advect(*grid, &flow, time, NULL, &moved)
                 : vxs_grid_advect(*grid, velocity, time, NULL, &moved));
    vxsi_grid_replace(grid, &moved);
    return VXS_OK;
}

vxs_status vxsi_move_together(const vxsi_time_step *step, vxsi_grid_pair *pair)
{
    for (int side = 0; side < 2 && step->duration != 0; side++) {
        VXSI_TRY(move(&pair->of[side], step->velocities.of[side],
                      (step->fraction - side) * step->duration));
    }
    return VXS_OK;
}

static vxs_status blend(const vxsi_grid_pair *pair, double fraction, vxs_grid **result)
{
    return vxsi_unite_by_formula(
        pair->of[0], (vxsi_formula){"v + frame * (@0 - v)", pair->of[1], fraction}, result);
}

static vxs_status move_and_blend(const vxsi_time_step *step, vxsi_grid_pair *pair,
                                 vxs_grid **result)
{
    VXSI_TRY(vxsi_move_together(step, pair));
    return blend(pair, step->fraction, result);
}

static vxs_status set_class(vxs_grid **grid, vxs_grid_class grid_class)
{
    vxs_grid_desc desc = *(*grid)->desc;
    desc.grid_class = grid_class;
    return vxsi_relabel(grid, desc);
}

/* Blending widens the bands as far as the new surface needs. If that is too far, as for a drop that
 * appears from nowhere, they are blended as they are. */
static vxs_status surface_between(const vxsi_time_step *step, vxsi_grid_pair *pair,
                                  vxs_grid **result)
{
    const vxs_redistance_options options = {sizeof options, .band = vxsi_band_voxels(pair->of[0]),
                                            .scheme = VXS_SCHEME_UPWIND};
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_TRY(vxsi_move_together(step, pair));
    vxs_status status = blend(pair, step->fraction, &field);
    if (status == VXS_ERROR_ARGUMENT) {
        VXSI_TRY(set_class(&pair->of[0], VXS_CLASS_UNKNOWN));
        VXSI_TRY(set_class(&pair->of[1], VXS_CLASS_UNKNOWN));
        status = blend(pair, step->fraction, &field);
    }
    VXSI_TRY(status);
    VXSI_TRY(set_class(&field, VXS_CLASS_LEVEL_SET));
    return vxs_level_set_redistance(field, &options, result);
}

/* Samples at the edge of a sparse velocity take in zeros that mean "unknown". A grid of ones goes
 * the same way, and shows by how much. */
static vxs_status velocity_between(const vxsi_time_step *step, const vxsi_grid_pair *pair,
                                   vxs_grid **result)
{
    const char *one = vxsi_is_staggered(pair->of[0]->desc) ? "v == v" : "length(v) >= 0";
    VXSI_GRID_PAIR known = {0};
    VXSI_GRID_PAIR ones = {0};
    VXSI_OWNED(vxs_grid) sums = NULL;
    VXSI_OWNED(vxs_grid) weights = NULL;
    for (int side = 0; side < 2; side++) {
        VXSI_TRY(vxsi_clear_inactive(pair->of[side], &known.of[side]));
        VXSI_TRY(vxsi_apply_formula(known.of[side], (vxsi_formula){.text = one}, &ones.of[side]));
    }
    VXSI_TRY(move_and_blend(step, &known, &sums));
    VXSI_TRY(move_and_blend(step, &ones, &weights));
    return vxsi_unite_by_formula(sums, (vxsi_formula){"@0 > 0 ? v / @0 : 0", .other = weights},
                                 result);
}

static vxs_status make_empty(const vxs_grid *like, vxs_grid **empty)
{
    vxs_draft *draft = NULL;
    VXSI_TRY(vxs_draft_from_layout(like->topology->devices, like->desc,
                                   &(vxs_layout){.struct_size = sizeof(vxs_layout)}, &draft));
    return vxs_draft_commit(draft, empty);
}

/* Scans of one box give a scan of that box. */
static vxs_status restore_box(const vxs_grid *first, const vxs_grid *second, vxs_grid **result)
{
    vxsi_scan scans[2];
    VXSI_TRY(vxsi_scan_of(first, VXS_EDGE_DEFAULT, &scans[0]));
    VXSI_TRY(vxsi_scan_of(second, VXS_EDGE_DEFAULT, &scans[1]));
    if (!scans[0].is_scan || !scans[1].is_scan ||
        memcmp(&scans[0].box, &scans[1].box, sizeof(vxs_box)) != 0 ||
        !vxsi_transform_same(first->desc->transform, second->desc->transform)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_scan_crop(result, scans[0].box));
    return set_box(result, &scans[0].box);
}

/* NaN unless the grid is an amount: a scalar that is never negative, and 0 in empty space. */
static vxs_status find_mass(const vxs_grid *grid, double *mass)
{
    const vxs_grid_desc *desc = grid->desc;
    const double(*rows)[4] = desc->transform->matrix;
    double voxel =
        fabs(vxsi_dot(vxsi_load3(rows[0]), vxsi_cross(vxsi_load3(rows[1]), vxsi_load3(rows[2]))));
    vxs_statistics found = {.struct_size = sizeof found};
    *mass = NAN;
    if (desc->channels == 1 && vxs_type_to_double(desc->type, desc->background) == 0) {
        VXSI_TRY(vxs_grid_statistics(grid, &found));
        *mass = !found.active_voxels ? 0
                : found.min[0] >= 0  ? found.mean[0] * (double)found.active_voxels * voxel
                                     : *mass;
    }
    return VXS_OK;
}

static vxs_status restore_mass(const vxsi_grid_pair *pair, double fraction, vxs_grid **result)
{
    static const double ROUNDING = 1e-5;
    double masses[2] = {0, 0}, found = 0;
    for (int side = 0; side < 2; side++) {
        VXSI_TRY(pair->of[side] ? find_mass(pair->of[side], &masses[side]) : VXS_OK);
    }
    VXSI_TRY(find_mass(*result, &found));
    double scale = (masses[0] + fraction * (masses[1] - masses[0])) / found;
    VXSI_OWNED(vxs_grid) scaled = NULL;
    if (isfinite(scale) && fabs(scale - 1) > ROUNDING) {
        VXSI_TRY(
            vxsi_apply_formula(*result, (vxsi_formula){"v * frame", .number = scale}, &scaled));
        vxsi_grid_replace(result, &scaled);
    }
    return VXS_OK;
}

static bool has_no_wind(const vxs_grid *velocity)
{
    const float *wind = velocity->desc->background;
    return wind[0] == 0 && wind[1] == 0 && wind[2] == 0;
}

vxs_status vxsi_grid_between(const vxsi_time_step *step, const vxsi_grid_pair *pair,
                             bool is_velocity, vxs_grid **result)
{
    const vxs_grid *first = pair->of[!pair->of[0]], *second = pair->of[pair->of[1] != NULL];
    VXSI_REQUIRE(first && second, "neither frame has the grid");
    VXSI_GRID_PAIR moving = {0};
    for (int side = 0; side < 2; side++) {
        moving.of[side] = vxs_grid_retain(pair->of[side]);
        VXSI_TRY(moving.of[side] ? VXS_OK : make_empty(first, &moving.of[side]));
        VXSI_TRY(vxsi_make_movable(&moving.of[side]));
    }
    if (first->desc->grid_class == VXS_CLASS_LEVEL_SET) {
        VXSI_TRY(surface_between(step, &moving, result));
    } else {
        VXSI_TRY(is_velocity && has_no_wind(moving.of[0]) && has_no_wind(moving.of[1])
                     ? velocity_between(step, &moving, result)
                     : move_and_blend(step, &moving, result));
        VXSI_TRY(set_class(result, first->desc->grid_class));
        VXSI_TRY(restore_box(first, second, result));
        VXSI_TRY(step->duration != 0 ? restore_mass(pair, step->fraction, result) : VXS_OK);
    }
    return vxsi_cast_to(result, vxsi_blended_type(first));
}
