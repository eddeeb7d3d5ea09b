/* The links of a batch's contours. Each device cuts its own facets. Within a layer the links keep
 * the order of the mesh's triangles, which no division among devices changes. */
#include "ops/layers/links_kernels.h"
#include "ops/layers/slicer.h"

/* A counting sort. */
static void sort_by_layer(const vxsi_contour_link *links, uint64_t count, vxsi_layer_batch *batch)
{
    uint64_t next[VXSI_BATCH_LAYERS] = {0};
    for (uint64_t i = 0; i < count; i++) {
        next[links[i].layer - batch->layers.first]++;
    }
    for (uint32_t i = 0; i < VXSI_BATCH_LAYERS; i++) {
        batch->starts[i + 1] = batch->starts[i] + next[i];
        next[i] = batch->starts[i];
    }
    vxsi_contour_link *sorted = batch->elements;
    for (uint64_t i = 0; i < count; i++) {
        sorted[next[links[i].layer - batch->layers.first]++] = links[i];
    }
}

static vxs_status download(const vxs_array *links, vxsi_layer_batch *batch)
{
    uint64_t count = vxsi_array_count(links), bytes = (count + 1) * sizeof(vxsi_contour_link);
    /* The second half later covers the loops that the links are joined into. */
    VXSI_TRY(vxsi_claim_scratch(&batch->claim, 2 * bytes));
    VXSI_FREED vxsi_contour_link *unsorted = vxsi_allocate_undefined(bytes);
    batch->elements = vxsi_allocate_undefined(bytes);
    VXSI_TRY(unsorted && batch->elements ? VXS_OK : VXS_ERROR_MEMORY);
    VXSI_TRY(vxsi_array_get(links, 0, count, vxsi_place_at(unsorted, 0, VXS_MEMORY_HOST)));
    sort_by_layer(unsorted, count, batch);
    return VXS_OK;
}

vxs_status vxsi_make_links(const vxsi_slicer *slicer, vxs_array *facets, vxsi_layer_batch *batch)
{
    VXSI_OWNED(vxs_array) links = NULL;
    vxsi_cut_facets_args args = {.raster = slicer->raster, .batch = batch->layers};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(cut_facets, &args, facets);
    vxsi_reads(&launch, &args.facets, facets);
    VXSI_TRY(vxsi_expand_in_batch(&launch, &args.links, sizeof(vxsi_contour_link), batch, &links));
    return links ? download(links, batch) : VXS_OK;
}
