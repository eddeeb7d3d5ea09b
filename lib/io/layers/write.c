/* Writes a stack of layers. The host's threads each encode and store a layer of a batch, under a
 * temporary name. All are renamed at the end, so a failure never leaves a printer half of a new
 * part and half of an old one. */
#include "base/c_locale.h"
#include "base/options.h"
#include "device/cluster.h"
#include "grid/grid.h"
#include "io/layers/encode.h"
#include "io/message.h"
#include "io/numbered.h"
#include "io/sink.h"
#include "io/tasks.h"

#include <stdio.h>
#include <strings.h>

typedef struct layer_format {
    const char *extension;
    bool has_contours;
    vxsi_batch_maker *make;
    vxsi_layer_encoder *encode;
} layer_format;

static const layer_format formats[] = {{".png", false, vxsi_make_masks, vxsi_encode_mask},
                                       {".svg", true, vxsi_make_links, vxsi_encode_contours}};

typedef struct stack_writer {
    const char *pattern;
    const layer_format *format;
    vxs_layers_options options;
    vxsi_slicer *slicer;
    vxsi_layer_batch batch;
    double areas[VXSI_BATCH_LAYERS];
    vxsi_sink *sinks; /* NULL on a rank that leaves the files to the first */
    vxsi_claim claim;
} stack_writer;

static void release_writer(stack_writer *writer)
{
    for (uint32_t i = 0; writer->sinks && i < writer->slicer->stack.count; i++) {
        vxsi_sink_close(&writer->sinks[i]);
    }
    free(writer->sinks);
    vxsi_claim_release(&writer->claim);
    vxsi_layer_batch_free(&writer->batch);
    vxsi_slicer_release(writer->slicer);
}

static vxs_status read_arguments(stack_writer *writer, const vxs_layers_options *options)
{
    const char *extension = strrchr(writer->pattern, '.');
    for (size_t i = 0; extension && i < VXSI_COUNT_OF(formats); i++) {
        writer->format = strcasecmp(extension, formats[i].extension) ? writer->format : &formats[i];
    }
    VXSI_REQUIRE(writer->format, "the name must end in .png, for masks, or .svg, for contours");
    VXSI_REQUIRE(vxsi_slice_digits(writer->pattern),
                 "the name needs a run of # for the layer's number, as in layer.####%s", extension);
    VXSI_TRY(VXSI_STRUCT_IN(writer->options, options));
    return vxsi_check_layers_options(&writer->options);
}

vxs_status vxs_layers_check(const char *pattern, const vxs_layers_options *options)
{
    VXSI_REQUIRE_POINTER(pattern);
    VXSI_REQUIRE_POINTER(options);
    return vxsi_with_path(read_arguments(&(stack_writer){.pattern = pattern}, options), pattern);
}

/* A printer takes every file that it finds, in the order of their names. */
static vxs_status check_digits(const stack_writer *writer)
{
    uint32_t count = writer->slicer->stack.count;
    int digits = snprintf(NULL, 0, "%" PRIu32, count - 1);
    VXSI_REQUIRE((size_t)digits <= vxsi_slice_digits(writer->pattern),
                 "%" PRIu32 " layers need %.*s in the name, so that their names sort in order",
                 count, digits, "######");
    return VXS_OK;
}

static vxs_status check_older_files(const stack_writer *writer)
{
    uint64_t first = 0, last = 0, older = 0;
    VXSI_TRY(vxsi_find_slices(writer->pattern, &first, &last, &older));
    if (older && last >= writer->slicer->stack.count) {
        return VXSI_FAIL(VXS_ERROR_IO,
                         "an older layer %" PRIu64 " would be printed on top of these %" PRIu32
                         "; remove the older stack first",
                         last, writer->slicer->stack.count);
    }
    return VXS_OK;
}

static vxs_status prepare_files(stack_writer *writer)
{
    enum { NAME_BYTES = 96 };
    uint32_t count = writer->slicer->stack.count;
    VXSI_TRY(check_older_files(writer));
    uint64_t each = sizeof(vxsi_sink) + 2 * strlen(writer->pattern) + NAME_BYTES;
    VXSI_TRY(vxsi_claim_scratch(&writer->claim, count * each));
    VXSI_TRY(VXSI_NEW(writer->sinks, count));
    for (uint32_t i = 0; i < count; i++) {
        writer->sinks[i] = vxsi_sink_in_memory();
    }
    return VXS_OK;
}

static vxs_status store_layer(void *context, uint64_t position)
{
    VXSI_USE_C_LOCALE;
    stack_writer *writer = context;
    uint64_t number = writer->batch.layers.first + position;
    vxsi_layer layer = {writer->slicer, &writer->batch, (uint32_t)position,
                        writer->options.unit > 0 ? writer->options.unit : 1};
    vxsi_sink *sink = &writer->sinks[number];
    VXSI_BYTES path = {0};
    VXSI_BYTES file = {0};
    VXSI_TRY(writer->format->encode(&layer, &file, &writer->areas[position]));
    VXSI_TRY(vxsi_slice_path(writer->pattern, number, &path));
    vxs_status status = vxsi_sink_open(sink, (const char *)path.data);
    status = status ? status : vxsi_sink_write(sink, 0, file.data, file.size);
    status = status ? status : vxsi_sink_store(sink);
    return status ? VXSI_FAIL(status, "layer %" PRIu64 ": %s", number, vxs_last_error()) : VXS_OK;
}

static vxs_status store_batch(stack_writer *writer)
{
    vxs_layers_info *stack = &writer->slicer->stack;
    uint32_t count = writer->batch.layers.end - writer->batch.layers.first;
    VXSI_TRY(vxsi_run_tasks(&writer->slicer->devices->threads, count, store_layer, writer));
    for (uint32_t i = 0; i < count; i++) {
        stack->volume += writer->areas[i] * stack->cell[2];
    }
    return VXS_OK;
}

static vxs_status put_in_place(stack_writer *writer)
{
    for (uint32_t i = 0; i < writer->slicer->stack.count; i++) {
        VXSI_TRY(vxsi_sink_put_in_place(&writer->sinks[i]));
    }
    return VXS_OK;
}

/* The first rank does the work, and all learn how it went. */
static vxs_status on_first_rank(stack_writer *writer, vxs_status (*work)(stack_writer *))
{
    vxs_device_mesh *devices = writer->slicer->devices;
    vxs_status status = vxsi_is_first_rank(devices) ? work(writer) : VXS_OK;
    return devices->cluster ? vxsi_cluster_barrier(devices->cluster, VXSI_BARRIER_COMMIT, status)
                            : status;
}

static vxs_status store_layers(stack_writer *writer)
{
    const double meshing_share = 0.25, count = writer->slicer->stack.count;
    while (writer->batch.layers.end < count) {
        double done = meshing_share + (1 - meshing_share) * writer->batch.layers.end / count;
        VXSI_TRY(vxsi_progress_report(&writer->options.progress, done));
        VXSI_TRY(vxsi_next_batch(writer->slicer, writer->format->make, &writer->batch));
        VXSI_TRY(on_first_rank(writer, store_batch));
    }
    return vxsi_progress_report(&writer->options.progress, 1);
}

/* A contour cannot hold part of a layer's thickness, as a grey can. */
static void warn_of_lost_volume(const vxsi_slicer *slicer)
{
    double change = slicer->stack.volume / slicer->volume - 1;
    if (fabs(change) > 0.005) {
        vxsi_warn(slicer->devices,
                  "the contours hold %.2g%% %s than the solid, since each fills a whole layer; use "
                  "a smaller step, or one that divides the heights of its flat faces",
                  100 * fabs(change), change < 0 ? "less" : "more");
    }
}

static vxs_status write_layers(const vxs_grid *level_set, const char *pattern,
                               const vxs_layers_options *options, vxs_layers_info *info)
{
    vxs_device_mesh *devices = level_set->topology->devices;
    __attribute__((cleanup(release_writer)))
    stack_writer writer = {.pattern = pattern, .batch.claim = {devices, 0}, .claim = {devices, 0}};
    VXSI_TRY(read_arguments(&writer, options));
    VXSI_TRY(info ? vxsi_check_struct_size(info, sizeof *info) : VXS_OK);
    VXSI_WATCH(writer.options.progress);
    VXSI_TRY(vxsi_progress_report(&writer.options.progress, 0));
    bool has_contours = writer.format->has_contours;
    VXSI_TRY(vxsi_slicer_create(level_set, &writer.options, has_contours, &writer.slicer));
    vxs_layers_info *stack = &writer.slicer->stack;
    VXSI_TRY(check_digits(&writer));
    VXSI_TRY(on_first_rank(&writer, prepare_files));
    VXSI_TRY(store_layers(&writer));
    VXSI_TRY(devices->cluster
                 ? vxsi_cluster_broadcast(devices, 0, &stack->volume, sizeof stack->volume)
                 : VXS_OK);
    VXSI_TRY(on_first_rank(&writer, put_in_place));
    if (has_contours) {
        warn_of_lost_volume(writer.slicer);
    }
    return info ? VXSI_STRUCT_OUT(info, *stack) : VXS_OK;
}

vxs_status vxs_level_set_write_layers(const vxs_grid *level_set, const char *pattern,
                                      const vxs_layers_options *options, vxs_layers_info *info)
{
    VXSI_REQUIRE_POINTER(pattern);
    VXSI_REQUIRE_POINTER(options);
    VXSI_ENTER_GRID(level_set);
    return vxsi_with_path(write_layers(level_set, pattern, options, info), pattern);
}
