/* Makes a level set from a volume's iso-surface, by subtracting the iso-value and redistancing. The
 * values may be of any size. Every voxel must stay on its side of the iso-value. */
#include "base/options.h"
#include "field/distance/distance.h"
#include "field/distance/slope.h"
#include "field/iso_band.h"
#include "field/redistance.h"
#include "field/sides.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "ops/levelset/cavities.h"
#include "ops/levelset/placing.h"
#include "ops/levelset/volume_kernels.h"

static const char OPERATION[] = "making a level set from a volume";

static vxs_status subtract_in_array(vxsi_subtract_iso_args args, const vxs_array *from,
                                    vxs_array *to)
{
    vxsi_launch launch =
        VXSI_LAUNCH(subtract_iso, &args, from->devices,
                    vxsi_shares_times(&from->shares, from->element_size / sizeof(float)));
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, to);
    return vxsi_run(&launch);
}

/* The volume's values less the iso-value, negative inside, under the result's description. */
static vxs_status subtract(const vxs_grid *volume, vxsi_subtract_iso_args args, vxsi_desc *desc,
                           vxs_grid **shifted)
{
    vxsi_topology *topology = volume->topology;
    VXSI_TRY(vxsi_grid_create(topology, desc, shifted));
    VXSI_TRY(vxsi_grid_create_leaves(*shifted));
    vxsi_channel *channel = &(*shifted)->channels[0];
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), &channel->tiles));
    VXSI_TRY(subtract_in_array(args, volume->channels[0].tiles, channel->tiles));
    return subtract_in_array(args, volume->channels[0].leaves, channel->leaves);
}

/* The source is the grid to subtract from: the volume, with its band moved or its box closed. */
static vxs_status choose_side(const vxs_grid *volume, const vxs_iso_options *options,
                              vxsi_subtract_iso_args *args, vxs_grid **source)
{
    bool below = false;
    VXSI_TRY(vxsi_resolve_inside(volume, options->iso, options->inside, &below));
    double iso = options->iso;
    VXSI_TRY(vxsi_grid_unchanged(volume, source));
    VXSI_TRY(below ? vxsi_band_follow_iso(source, 2, &iso) : VXS_OK);

    *args = (vxsi_subtract_iso_args){.iso = (float)iso, .sign = below ? 1 : -1};
    VXSI_TRY(vxsi_scan_enclose(source, options->edge, args->iso, below));
    float background = vxsi_background_of(*source);
    VXSI_REQUIRE(vxsi_minus_iso(background, args->iso, args->sign) >= 0,
                 "the background, %g, is %s the iso-value, %g, so the solid would have no end; "
                 "choose another iso-value, or inside=%s",
                 (double)background, below ? "below" : "above", options->iso,
                 below ? "above" : "below");
    return VXS_OK;
}

static vxs_status describe(const vxs_grid *volume, double band, vxsi_desc **described)
{
    VXSI_TRY(vxsi_resolve_band(&band));
    VXSI_TRY(vxsi_check_voxel_size(vxsi_voxel_of(volume)));
    float background = (float)(band * vxsi_voxel_of(volume));
    vxs_grid_desc desc = *volume->desc;
    desc.grid_class = VXS_CLASS_LEVEL_SET;
    desc.background = &background;
    VXSI_TRY(vxsi_desc_create_changed(&desc, described));
    vxs_metadata_remove((*described)->metadata, VXS_DENSE_LABELS);
    return VXS_OK;
}

/* A narrow band with a background of 0 is 0 beyond both its sides. A cavity of its own would be
 * lined with positive values, so one of nothing but zeros is the solid's interior. */
static vxs_status restore_interior(vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) positive = NULL;
    VXSI_OWNED(vxs_array) flipped = NULL;
    VXSI_OWNED(vxs_grid) negated = NULL;
    VXSI_TRY(vxsi_band_make_tiles_plain(grid));
    VXSI_TRY(vxsi_band_set_background(*grid, vxsi_background_of(*grid)));
    VXSI_TRY(subtract(*grid, (vxsi_subtract_iso_args){.sign = -1}, (*grid)->described, &negated));
    VXSI_TRY(vxsi_band_side(negated, VXSI_INSIDE, &positive));
    VXSI_TRY(vxsi_turn_cavities(grid, positive, &flipped));
    if (flipped) {
        vxsi_warn(
            (*grid)->topology->devices,
            "the background is 0, so zeros that negative values enclose were taken as inside");
    }
    return VXS_OK;
}

vxs_status vxs_level_set_from_volume(const vxs_grid *volume, const vxs_iso_options *options,
                                     vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(volume);
    vxsi_subtract_iso_args side;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) floats = NULL;
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_OPTIONS(vxs_iso_options, ours, options);
    VXSI_REQUIRE(volume->desc->channels == 1, "%s needs a grid with one channel", OPERATION);
    VXSI_TRY(vxsi_as_floats(volume, OPERATION, &floats));
    volume = floats;
    VXSI_TRY(choose_side(volume, &ours, &side, &source));
    VXSI_TRY(describe(volume, ours.band, &described));
    VXSI_TRY(subtract(source, side, described, &solid));
    VXSI_TRY(vxsi_require_signed_field(solid, OPERATION));

    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(vxsi_band_cover_sign_changes(&solid));
    bool lacks_signs = side.iso == 0 && side.sign > 0 && vxsi_background_of(volume) == 0;
    VXSI_TRY(lacks_signs ? restore_interior(&solid) : VXS_OK);
    vxsi_distance_job job = {.background = vxsi_background_of(solid),
                             .progress = &ours.progress,
                             .progress_start = 0.2,
                             .progress_share = 0.8};
    bool are_distances = volume->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_TRY(are_distances ? VXS_OK : vxsi_band_unscale(&solid, &are_distances));
    job.never_distances = !are_distances;
    VXSI_TRY(vxsi_band_measure(&solid, &job));
    if (!vxsi_leaf_count(solid->topology)) {
        vxsi_warn(solid->topology->devices,
                  "no value is %s the iso-value, %g, so the level set is empty",
                  side.sign > 0 ? "below" : "above", ours.iso);
    }
    VXSI_MOVE(*result, solid);
    return VXS_OK;
}
