/* Traces a picture in launches of bounded length, denoises it, and writes the caller's pixels. A
 * warp has a tile of 8 by 4 pixels, and rows of tiles are interleaved over the devices. A launch is
 * a band of tiles with at most 16 samples. Before those, 32 rays a tile find the empty space that
 * its samples may skip.
 *
 * The denoiser is three passes of an a-trous filter. It mixes pixels whose normals agree and whose
 * difference their variances explain, so it fades as samples are added. */
#include "base/transform.h"
#include "base/watch.h"
#include "ops/render/empty_space_kernels.h"
#include "ops/render/render.h"

/* A launch takes well under a second, so it can be cancelled and trips no display's watchdog. */
enum { PASS_SAMPLES = 16, CPU_PASS_SLOTS = 1 << 14, GPU_PASS_SLOTS = 1 << 18 };
enum { DENOISE_PASSES = 3, WRITTEN_PIXELS = 1 << 18 };

static vxsi_film_shape shape_of(const vxs_render_options *options)
{
    return (vxsi_film_shape){
        options->width, options->height,
        (uint32_t)vxsi_divide_up(options->width, VXSI_FILM_TILE_WIDTH),
        (uint32_t)vxsi_divide_up(options->height, VXSI_FILM_TILE_HEIGHT * VXSI_FILM_GROUPS)};
}

void vxsi_declare_tracer(const vxsi_render_job *job, vxsi_launch *launch, vxsi_tracer *tracer)
{
    *tracer = (vxsi_tracer){.camera = job->framing.camera,
                            .lights = job->framing.lights,
                            .color = vxsi_rgb_from(job->options.color),
                            .pass = {.shape = shape_of(&job->options), .seed = job->options.seed}};
    vxsi_reads_scene(launch, &tracer->view, job->scene);
    tracer->view.map = vxsi_transform_map(&job->framing.space);
}

static void declare_film(const vxsi_render_job *job, vxs_array *film, vxsi_launch *launch,
                         vxsi_tracer *tracer)
{
    vxsi_declare_tracer(job, launch, tracer);
    vxsi_binds_first(launch, &tracer->pass.first, &film->shares);
    vxsi_writes(launch, &tracer->pass.film, film);
}

/* Finds the empty space before the slots that a launch is about to trace, if that is safe and would
 * pay. */
static vxs_status skip_empty_space(const vxsi_render_job *job, vxs_array *film,
                                   const vxsi_shares *slots, uint64_t skipped)
{
    const vxsi_framing *framing = &job->framing;
    double sides[3];
    vxs_transform_voxel_size(&framing->space, sides);
    vxsi_skip_empty_space_args args = {.slack = 10 * (sides[0] + sides[1] + sides[2])};
    double furthest = vxsi_length(framing->camera.eye) +
                      (framing->sides[0] + framing->sides[1] + framing->sides[2]) / 2;
    double pixel =
        vxsi_length(framing->camera.down) * (framing->camera.orthographic ? 1 : furthest);
    if (job->options.samples < 4 || pixel * VXSI_LEAST_CUBE_PIXELS > 8 ||
        !vxsi_transform_is_orthogonal(&framing->space)) {
        return VXS_OK;
    }
    VXSI_FREED vxsi_share_table *tiles = NULL;
    VXSI_TRY(vxsi_shares_in_groups(film->devices, slots, 32, &tiles));
    vxsi_launch launch = VXSI_LAUNCH(skip_empty_space, &args, film->devices, vxsi_shares_of(tiles));
    declare_film(job, film, &launch, &args.tracer);
    args.tracer.pass.skipped = skipped;
    return vxsi_run(&launch);
}

static vxs_status trace_passes(const vxsi_render_job *job, vxs_array *film, vxsi_launch *launch,
                               vxsi_pass *pass)
{
    const vxs_render_options *options = &job->options;
    vxs_device_mesh *devices = launch->devices;
    uint64_t run = vxsi_on_cpu(devices) ? CPU_PASS_SLOTS : GPU_PASS_SLOTS;
    uint64_t longest = vxsi_shares_largest(devices, &film->shares);
    for (pass->skipped = 0; pass->skipped < longest; pass->skipped += run) {
        VXSI_FREED vxsi_share_table *table = NULL;
        VXSI_TRY(vxsi_shares_within(devices, &film->shares, pass->skipped, run, &table));
        launch->items = vxsi_shares_of(table);
        VXSI_TRY(skip_empty_space(job, film, &launch->items, pass->skipped));
        double slots = (double)VXSI_MIN(longest - pass->skipped, run);
        for (uint32_t done = 0; done < options->samples; done = pass->end_sample) {
            double reached = (double)pass->skipped + slots * done / options->samples;
            VXSI_TRY(vxsi_progress_report(&options->progress, reached / (double)longest));
            pass->first_sample = done;
            pass->end_sample = VXSI_MIN(done + PASS_SAMPLES, options->samples);
            VXSI_TRY(vxsi_run(launch));
            if (options->progress.report) {
                VXSI_TRY(vxsi_finish(devices, VXS_OK));
            }
        }
    }
    return VXS_OK;
}

static vxs_status resolve(vxs_array *film, const vxs_render_options *options, vxs_array **picture)
{
    VXSI_OWNED(vxs_array) whole = NULL;
    VXSI_TRY(vxsi_array_gather(film, &whole));
    VXSI_TRY(vxsi_array_create(film->devices,
                               vxsi_shares_leader((uint64_t)options->width * options->height),
                               sizeof(vxsi_film_value), picture));
    vxsi_resolve_film_args args = {.shape = shape_of(options), .samples = (float)options->samples};
    vxsi_launch launch = VXSI_LAUNCH(resolve_film, &args, film->devices, whole->shares);
    vxsi_reads(&launch, &args.film, whole);
    vxsi_writes(&launch, &args.picture, *picture);
    return vxsi_run(&launch);
}

static vxs_status denoise(const vxs_render_options *options, int32_t stride, vxs_array **picture)
{
    VXSI_OWNED(vxs_array) smoother = NULL;
    vxs_device_mesh *devices = (*picture)->devices;
    VXSI_TRY(vxsi_array_create(devices, (*picture)->shares, sizeof(vxsi_film_value), &smoother));
    vxsi_denoise_film_args args = {.shape = shape_of(options), .stride = stride};
    vxsi_launch launch = VXSI_LAUNCH(denoise_film, &args, devices, smoother->shares);
    vxsi_reads(&launch, &args.from, *picture);
    vxsi_writes(&launch, &args.to, smoother);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(picture, &smoother);
    return VXS_OK;
}

/* Dark slate, lighter behind the middle, on which both white smoke and flames stand out. */
static vxsi_rgb backdrop(const vxs_render_options *options, uint32_t x, uint32_t y)
{
    if (options->has_sky) {
        return vxsi_rgb_from(options->sky);
    }
    float across = ((float)x + 0.5F) / (float)options->width - 0.5F;
    float down = ((float)y + 0.5F) / (float)options->height - 0.4F;
    float level = 1 / (1 + 4 * (across * across + down * down));
    if (options->format == VXS_PIXEL_SRGB8) {
        /* An ordered dither of about one step, or so gentle a slope would show as rings. */
        level += 0.011F * sqrtf(level) * (float)(2 * ((x ^ y) & 1) + (y & 1));
    }
    return vxsi_rgb_times((vxsi_rgb){0.030F, 0.040F, 0.062F}, vxsi_grey(level));
}

/* Straight up to a knee, and from there toward white, which it never reaches. */
static float tone_map(float light, float alpha)
{
    float over = light - 0.6F * alpha;
    return over > 0 ? light - over * over / (over + 0.4F * alpha) : light;
}

typedef struct write_job {
    const vxs_render_options *options;
    const vxsi_film_value *run;
    uint64_t first;
    void *pixels;
} write_job;

static void write_pixels(void *context, uint64_t begin, uint64_t end)
{
    const write_job *job = context;
    const vxs_render_options *options = job->options;
    vxsi_rgb gain = vxsi_grey((float)exp2(options->exposure));
    for (uint64_t i = begin; i < end; i++) {
        uint32_t pixel = (uint32_t)(job->first + i);
        vxsi_rgb light = job->run[i].light;
        float alpha = vxsi_min(job->run[i].alpha, 1);
        if (!options->transparent) {
            light =
                vxsi_rgb_step(light, 1 - alpha,
                              backdrop(options, pixel % options->width, pixel / options->width));
            alpha = 1;
        }
        light = vxsi_rgb_times(light, gain);
        if (options->format == VXS_PIXEL_SRGB8) {
            light = (vxsi_rgb){tone_map(light.r, alpha), tone_map(light.g, alpha),
                               tone_map(light.b, alpha)};
        }
        vxsi_store_pixel(job->pixels, options->format, pixel, light, alpha);
    }
}

static vxs_status write_picture(const vxs_array *picture, const vxs_render_options *options,
                                void *pixels)
{
    uint64_t count = vxsi_array_count(picture);
    VXSI_FREED vxsi_film_value *run = NULL;
    VXSI_TRY(VXSI_NEW(run, VXSI_MIN(count, WRITTEN_PIXELS)));
    for (write_job job = {options, run, 0, pixels}; job.first < count;
         job.first += WRITTEN_PIXELS) {
        uint64_t length = VXSI_MIN(count - job.first, WRITTEN_PIXELS);
        VXSI_TRY(vxsi_poll());
        VXSI_TRY(
            vxsi_array_get(picture, job.first, length, vxsi_place_at(run, 0, VXS_MEMORY_HOST)));
        vxsi_parallel_for(&picture->devices->threads, length, 4096, write_pixels, &job);
    }
    return VXS_OK;
}

vxs_status vxsi_render_picture(const vxsi_render_job *job, vxsi_launch *launch, vxsi_tracer *tracer)
{
    const vxs_render_options *options = &job->options;
    vxsi_film_shape shape = shape_of(options);
    vxsi_shares tiles = vxsi_scene_shares(job->scene, (uint64_t)shape.tiles_across *
                                                          shape.group_rows * VXSI_FILM_GROUPS);
    VXSI_OWNED(vxs_array) picture = NULL;
    {
        VXSI_OWNED(vxs_array) film = NULL;
        VXSI_TRY(vxsi_array_create_zeroed(launch->devices, vxsi_shares_times(&tiles, 32),
                                          sizeof(vxsi_film_value), &film));
        declare_film(job, film, launch, tracer);
        VXSI_TRY(trace_passes(job, film, launch, &tracer->pass));
        VXSI_TRY(resolve(film, options, &picture));
    }
    for (int i = 0; !options->keep_noise && i < DENOISE_PASSES; i++) {
        VXSI_TRY(denoise(options, 1 << i, &picture));
    }
    VXSI_TRY(write_picture(picture, options, job->pixels));
    return vxsi_progress_report(&options->progress, 1);
}
