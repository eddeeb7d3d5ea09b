/* Renders fog. It is path traced: by ratio tracking against the majorants of the walk, and by delta
 * tracking once little of a ray is left. Each bounce samples the sun, and Russian roulette ends a
 * path. A temperature grid adds a black-body glow at the collisions. fog_kernels.h has the limits
 * on a path's work.
 *
 * Where it can, light_cache.c has all pixels share a few such paths. Otherwise each has its own. */
#include "base/transform.h"
#include "ops/render/render.h"

/* The default optical depth across fog's typical part. It is less where a glow must show. */
#define USUAL_DEPTH 12.0
#define GLOWING_DEPTH 4.0

/* A camera ray tests fog at least this often on its way across the box. */
#define LEAST_COLLISIONS 16.0

/* Fog is as thick as a cube of the same volume would be, unless its box is thinner than that. */
static double usual_extinction(const vxsi_framing *framing, double depth)
{
    double sides[3];
    vxs_transform_voxel_size(&framing->space, sides);
    double thickness = cbrt(framing->summary.voxels * sides[0] * sides[1] * sides[2]);
    for (int axis = 0; axis < 3; axis++) {
        thickness = fmin(thickness, framing->sides[axis]);
    }
    return framing->summary.found ? depth / (thickness * framing->summary.typical) : 0;
}

/* Planck's law at one wavelength, against the same at the 6500 K that a screen calls white. */
static double against_white(double nanometres, double kelvins)
{
    double second_constant = 1.4388e7 / nanometres;
    return expm1(second_constant / 6500) / expm1(second_constant / kelvins);
}

/* The hue is Planck's. The brightness follows the fourth power of the temperature, as the whole
 * spectrum's does: that of the visible part alone is so steep that only the core would show. */
static void color_glow(const vxs_render_options *options, double hottest, vxsi_rgb *colors)
{
    double top = options->temperature_scale > 0 ? options->temperature_scale * hottest : 3000;
    for (int step = 0; step <= VXSI_GLOW_STEPS; step++) {
        double heat = (double)step / VXSI_GLOW_STEPS;
        double kelvins = fmin(fmax(heat * top, 500), 1e6);
        double red = against_white(620, kelvins);
        double green = against_white(543, kelvins);
        double blue = against_white(450, kelvins);
        double scale = 12 * options->emission * pow(heat, 4) / fmax(red, blue);
        colors[step] =
            (vxsi_rgb){(float)(red * scale), (float)(green * scale), (float)(blue * scale)};
    }
}

static vxs_status prepare_glow(const vxs_grid *heat, vxsi_fog *fog, vxs_array **replica)
{
    vxsi_field_summary summary;
    vxsi_rgb colors[VXSI_GLOW_STEPS + 1];
    VXSI_TRY(vxsi_summarise_field(heat, false, NULL, &summary));
    fog->hottest = summary.found ? summary.greatest : vxsi_background_of(heat);
    color_glow(&fog->job->options, fog->hottest, colors);
    return vxsi_replica_upload(heat->topology->devices, colors, VXSI_GLOW_STEPS + 1, sizeof *colors,
                               replica);
}

static void declare_glow(const vxsi_fog *fog, vxsi_launch *launch, vxsi_glow *glow)
{
    const vxs_grid *field = fog->heat->grid;
    vxs_transform space = vxsi_into_scene(&fog->job->framing, field->desc->transform);
    glow->map = vxsi_transform_map(&space);
    glow->steps_per_value =
        fog->hottest > 0 ? (float)fmin(VXSI_GLOW_STEPS / fog->hottest, 1e37) : 0;
    vxsi_reads(launch, &glow->colors, fog->glow_colors);
    vxsi_reads_index(launch, &glow->index, field->topology);
    vxsi_reads_channel(launch, &glow->heat, fog->heat->channels[0],
                       (vxsi_reach){field->topology, NULL});
}

void vxsi_declare_fog(const vxsi_fog *fog, vxsi_launch *launch, vxsi_trace_fog_args *args)
{
    const vxsi_render_job *job = fog->job;
    args->extinction = (float)fmin(fog->extinction, 1e38);
    args->least_rate = (float)(LEAST_COLLISIONS / vxsi_length(vxsi_load3(job->framing.sides)));
    args->anisotropy = (float)fmax(fmin(job->options.anisotropy, 0.999), -0.999);
    args->bounces = job->options.bounces;
    if (fog->heat) {
        declare_glow(fog, launch, &args->glow);
    }
}

static vxs_status trace_every_pixel(const vxsi_fog *fog)
{
    vxsi_trace_fog_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(trace_fog, &args, fog->job->scene->grid->topology->devices,
                                     vxsi_shares_leader(0));
    vxsi_declare_fog(fog, &launch, &args);
    return vxsi_render_picture(fog->job, &launch, &args.tracer);
}

vxs_status vxsi_render_fog(const vxsi_render_job *job, const vxs_grid *heat)
{
    double scale = job->options.density_scale;
    vxsi_fog fog = {.job = job,
                    .extinction = scale > 0 ? scale * job->framing.unit
                                            : usual_extinction(&job->framing,
                                                               heat ? GLOWING_DEPTH : USUAL_DEPTH)};
    VXSI_OWNED(vxsi_scene) glowing = NULL;
    VXSI_OWNED(vxs_array) colors = NULL;
    if (heat) {
        VXSI_TRY(vxsi_scene_create(heat, &glowing));
        VXSI_TRY(prepare_glow(heat, &fog, &colors));
        fog.heat = glowing;
        fog.glow_colors = colors;
    }
    bool done = false;
    VXSI_TRY(vxsi_render_with_cached_light(&fog, &done));
    return done ? VXS_OK : trace_every_pixel(&fog);
}
