/* Renders a grid by Monte Carlo ray tracing, through view.h. The grid is flattened to one float a
 * voxel (field.c), framed (camera.c), and traced onto a film (film.c).
 *
 * A surface takes three rays a sample: from the camera, toward a sun 14 degrees wide, and toward
 * the sky. fog.c renders fog.
 *
 * Random numbers must depend only on the seed, the pixel and the sample. Rays go anywhere, so where
 * a pair of devices lacks P2P, the field is gathered on the first, which traces alone. */
#include "ops/render/render.h"
#include "base/transform.h"
#include "base/watch.h"
#include "grid/scan.h"
#include "ops/render/color_map.h"
#include "ops/render/surface_kernels.h"

#include <voxspan/resample.h>
#include <voxspan/statistics.h>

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

/* The field of a scan ends at its box, and its background is data within that. */
static vxs_status shown_field(const vxs_grid *grid, vxsi_field_rule rule, vxs_edge edge,
                              vxs_grid **field)
{
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(grid, edge, &scan));
    if (!scan.is_scan || grid->desc->transform->kind != VXS_TRANSFORM_AFFINE) {
        return straight_field(grid, rule, field);
    }
    bool is_surface = rule.kind == VXSI_FIELD_SURFACE;
    rule.kind = is_surface ? rule.kind : VXSI_FIELD_HEAT;
    VXSI_TRY(vxsi_field_create(grid, rule, field));
    float background = vxsi_background_of(*field);
    if (is_surface ? background > 0 && !scan.touches_box : background == 0) {
        return VXS_OK;
    }
    return vxsi_scan_fill(field, scan.box, is_surface ? VXSI_MARGIN_POSITIVE : VXSI_NO_MARGIN,
                          &(float){is_surface ? fabsf(background) : 0});
}

static vxs_status choose_colors(const vxs_grid *field, const vxs_render_options *options,
                                vxsi_color_map *map)
{
    double low = options->range[0];
    double high = options->range[1];
    if (!options->has_range) {
        vxs_statistics statistics = {.struct_size = sizeof statistics};
        VXSI_TRY(vxs_grid_statistics(field, &statistics));
        high = isfinite(statistics.max[0]) ? statistics.max[0] : 1;
        low =
            options->colors == VXS_COLORS_WARNING ? fmin(statistics.min[0], 0) : statistics.min[0];
        low = low < high ? low : high - fmax(fabs(high), 1);
    }
    vxsi_color_map_fill(map, options->colors, low, high);
    return VXS_OK;
}

static void declare_tint(vxsi_launch *launch, vxsi_tint *tint, const vxsi_scene *values,
                         const vxsi_framing *framing, const vxsi_color_map *map)
{
    const vxs_grid *field = values->grid;
    double span = map->high - map->low;
    for (int step = 0; step <= VXSI_TINT_STEPS; step++) {
        tint->colors[step] =
            vxsi_color_of_value(map, (float)(map->low + span * step / VXSI_TINT_STEPS));
    }
    tint->is_used = true;
    tint->low = (float)map->low;
    tint->steps_per_value = (float)copysign(fmin(VXSI_TINT_STEPS / fabs(span), 1e37), span);
    vxs_transform space = vxsi_into_scene(framing, field->desc->transform);
    tint->map = vxsi_transform_map(&space);
    vxsi_reads_index(launch, &tint->index, field->topology);
    vxsi_reads_channel(launch, &tint->values, values->channels[0],
                       (vxsi_reach){field->topology, NULL});
}

/* All of a scan's box has values. */
static vxs_status tint_field(const vxs_render_options *options, vxs_grid **field)
{
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(options->color_by, options->edge, &scan));
    return straight_field(
        options->color_by,
        (vxsi_field_rule){.kind = scan.is_scan ? VXSI_FIELD_VALUES : VXSI_FIELD_ACTIVE}, field);
}

static vxs_status render_surface(const vxsi_render_job *job, uint32_t legend_rows)
{
    const vxs_render_options *options = &job->options;
    vxsi_trace_surface_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(trace_surface, &args, job->scene->grid->topology->devices,
                                     vxsi_shares_leader(0));
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_scene) values = NULL;
    if (options->color_by) {
        vxsi_color_map map;
        VXSI_TRY(tint_field(options, &field));
        VXSI_TRY(choose_colors(field, options, &map));
        VXSI_TRY(vxsi_scene_create(field, &values));
        declare_tint(&launch, &args.tint, values, &job->framing, &map);
        vxsi_draw_legend(&map, options, legend_rows, job->pixels);
    }
    return vxsi_render_picture(job, &launch, &args.tracer);
}

static vxs_status render_fog(const vxsi_render_job *job)
{
    const vxs_grid *temperature = job->options.temperature;
    VXSI_OWNED(vxs_grid) heat = NULL;
    if (temperature) {
        VXSI_TRY(straight_field(temperature, (vxsi_field_rule){.kind = VXSI_FIELD_HEAT}, &heat));
    }
    return vxsi_render_fog(job, heat);
}

vxs_status vxs_grid_render(const vxs_grid *grid, const vxs_render_options *options, void *pixels)
{
    VXSI_REQUIRE_POINTER(pixels);
    VXSI_ENTER_GRID(grid);
    vxsi_render_job job = {.pixels = pixels};
    const vxs_render_options *ours = &job.options;
    VXSI_TRY(vxsi_render_settings(grid, options, &job.options));
    VXSI_WATCH(ours->progress);
    uint32_t legend_rows =
        ours->color_by && !ours->no_legend ? vxsi_legend_rows(ours->width, ours->height) : 0;
    job.options.height -= legend_rows;
    vxsi_field_rule rule = {ours->has_iso ? VXSI_FIELD_SURFACE : VXSI_FIELD_FOG, ours->iso,
                            ours->inside == VXS_INSIDE_BELOW ? 1 : -1};
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_scene) scene = NULL;
    VXSI_TRY(shown_field(grid, rule, ours->edge, &field));
    VXSI_TRY(vxsi_frame_field(field, ours, &job.framing));
    if (!job.framing.summary.found) {
        vxsi_warn(grid->topology->devices, "the picture is empty: the grid %s",
                  ours->has_iso ? "never crosses the iso-value" : "has no active value above 0");
    }
    VXSI_TRY(vxsi_scene_create(field, &scene));
    job.scene = scene;
    return ours->has_iso ? render_surface(&job, legend_rows) : render_fog(&job);
}
