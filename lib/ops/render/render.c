/* Rendered views: a grid becomes a field, which is framed and then traced as fog or as a surface.
 */
#include "base/transform.h"
#include "ops/render/camera.h"
#include "ops/render/film.h"
#include "ops/render/settings.h"
#include "ops/render/surface_kernels.h"

#include <voxspan/resample.h>

/* The optical depth that fog gets by default, across its typical part. Less, to see a glow inside.
 */
#define USUAL_DEPTH 12.0
#define GLOWING_DEPTH 4.0

/* A camera ray tests fog at least this often on its way across the box. */
#define LEAST_COLLISIONS 16.0

/* Rays bend in a frustum's index space, so its field moves to cubes like its middle voxels. */
static vxs_status straight_field(const vxs_grid *grid, vxsi_field_rule rule, vxs_grid **field)
{
    const vxs_transform *transform = grid->desc->transform;
    if (transform->kind == VXS_TRANSFORM_AFFINE) {
        return vxsi_field_create(grid, rule, field);
    }
    double sides[3];
    vxs_transform cubes;
    VXSI_OWNED(vxs_grid) tapering = NULL;
    vxs_transform_voxel_size(transform, sides);
    vxs_length side = {cbrt(sides[0] * sides[1] * sides[2]), false};
    VXSI_TRY(vxs_transform_cubic(transform, side, &cubes));
    VXSI_TRY(vxsi_field_create(grid, rule, &tapering));
    return vxs_grid_resample(tapering, &cubes, NULL, field);
}

static vxs_status shoot_surface(const vxsi_render_job *job)
{
    vxsi_trace_surface_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(trace_surface, &args, job->scene->grid->topology->devices,
                                     vxsi_shares_leader(0));
    return vxsi_shoot(job, &launch, &args.shot);
}

/* Fog is as thick as a cube of the same volume would be, unless its box is thinner than that. */
static double usual_extinction(const vxsi_framing *framing, double depth)
{
    double sides[3];
    vxs_transform_voxel_size(&framing->space, sides);
    double thickness = cbrt(framing->survey.voxels * sides[0] * sides[1] * sides[2]);
    for (int axis = 0; axis < 3; axis++) {
        thickness = fmin(thickness, framing->sides[axis]);
    }
    return framing->survey.found ? depth / (thickness * framing->survey.typical) : 0;
}

static vxs_status declare_glow(vxsi_launch *launch, vxsi_glow *glow, const vxsi_scene *heat,
                               const vxsi_framing *framing, const vxs_render_options *options)
{
    const vxs_grid *field = heat->grid;
    vxsi_survey survey;
    VXSI_TRY(vxsi_field_survey(field, false, NULL, &survey));
    vxsi_color_glow(options, survey.found ? survey.greatest : vxsi_background_of(field), glow);
    vxs_transform space = vxsi_into_scene(framing, field->desc->transform);
    glow->map = vxsi_transform_map(&space);

    vxsi_reads_index(launch, &glow->index, field->topology);
    vxsi_reads_channel(launch, &glow->heat, heat->channels[0], (vxsi_reach){field->topology, NULL});
    return VXS_OK;
}

static vxs_status shoot_fog(const vxsi_render_job *job)
{
    const vxs_render_options *options = &job->options;
    const vxsi_framing *framing = &job->framing;
    double extinction =
        options->density_scale > 0
            ? options->density_scale * framing->unit
            : usual_extinction(framing, options->temperature ? GLOWING_DEPTH : USUAL_DEPTH);
    vxsi_trace_fog_args args = {
        .extinction = (float)fmin(extinction, 1e38),
        .least_rate = (float)(LEAST_COLLISIONS / vxsi_length(vxsi_load3(framing->sides))),
        .anisotropy = (float)fmax(fmin(options->anisotropy, 0.999), -0.999),
        .bounces = options->bounces};
    vxsi_launch launch =
        VXSI_LAUNCH(trace_fog, &args, job->scene->grid->topology->devices, vxsi_shares_leader(0));

    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_scene) heat = NULL;
    if (options->temperature) {
        VXSI_TRY(straight_field(options->temperature, (vxsi_field_rule){.kind = VXSI_FIELD_HEAT},
                                &field));
        VXSI_TRY(vxsi_scene_create(field, &heat));
        VXSI_TRY(declare_glow(&launch, &args.glow, heat, framing, options));
    }
    return vxsi_shoot(job, &launch, &args.shot);
}

vxs_status vxs_grid_render(const vxs_grid *grid, const vxs_render_options *options, void *pixels)
{
    VXSI_REQUIRE_POINTER(pixels);
    VXSI_ENTER_GRID(grid);
    vxsi_render_job job = {.pixels = pixels};
    const vxs_render_options *ours = &job.options;
    VXSI_TRY(vxsi_render_settings(grid, options, &job.options));
    vxsi_field_rule rule = {ours->has_iso ? VXSI_FIELD_SURFACE : VXSI_FIELD_FOG, ours->iso,
                            ours->inside == VXS_INSIDE_BELOW ? 1 : -1};
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_scene) scene = NULL;
    VXSI_TRY(straight_field(grid, rule, &field));
    VXSI_TRY(vxsi_frame_field(field, ours, &job.framing));
    if (!job.framing.survey.found) {
        vxsi_warn(grid->topology->devices, "the picture is empty: the grid %s",
                  ours->has_iso ? "never crosses the iso-value" : "has no active value above 0");
    }
    VXSI_TRY(vxsi_scene_create(field, &scene));
    job.scene = scene;
    return ours->has_iso ? shoot_surface(&job) : shoot_fog(&job);
}
