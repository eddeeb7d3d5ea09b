/* Encoding one attribute of a point grid. Each page is a task, which gathers its leaves' values in
 * the tree's order, stores only one for a leaf where they are all alike, and compresses. The pages
 * stay in memory, since the file has the sizes of them all before any of them. */
#include "geometry/color.h"
#include "io/codec.h"
#include "io/message.h"
#include "io/vdb/point_writer.h"

enum { GRAIN = 65536, GATHERED_BYTES = 16 << 10 };

/* From an attribute's own values to those of the file's type. */
typedef struct conversion {
    const vxsi_point_output *output;
    const uint8_t *from;
    uint8_t *to;
    const uint32_t *codes; /* of its strings */
    float light[256];      /* of each level of sRGB */
    uint32_t bit;          /* of a group */
} conversion;

static void convert(void *context, uint64_t begin, uint64_t end)
{
    const conversion *job = context;
    const vxs_attribute *desc = &job->output->desc;
    const vxsi_point_type *type = job->output->type;
    size_t size = vxs_type_info_of(desc->type)->size;
    for (uint64_t i = begin; i < end; i++) {
        void *to = job->to + i * type->element_size;
        const void *from = job->from + i * size;
        if (desc->role == VXS_ROLE_GROUP) {
            job->to[i] = (uint8_t)((job->bit ? job->to[i] : 0) | (job->from[i] != 0) << job->bit);
        } else if (desc->role == VXS_ROLE_STRING) {
            *(uint32_t *)to = job->codes[*(const uint32_t *)from];
        } else if (desc->role == VXS_ROLE_COLOR) {
            bool is_alpha = desc->channels == 4 && i % 4 == VXSI_ALPHA;
            *(float *)to = is_alpha ? (float)job->from[i] / 255 : job->light[job->from[i]];
        } else {
            vxsi_element_cast(to, type->element, from, desc->type);
        }
    }
}

static vxs_status convert_array(const vxsi_point_writer *writer, const vxs_array *array,
                                conversion *job)
{
    VXSI_HOST_VIEW source = {0};
    VXSI_TRY(vxsi_host_view_of(array, &source));
    job->from = source.data;
    return vxsi_cancellable_for(writer->plan->threads,
                                writer->order.count * job->output->desc.channels, GRAIN, convert,
                                job);
}

static vxs_status convert_output(const vxsi_point_writer *writer, conversion *job)
{
    const vxsi_point_output *output = job->output;
    VXSI_FREED uint32_t *codes = NULL;
    VXSI_TRY(VXSI_NEW(codes, output->desc.string_count));
    for (size_t i = 0; i < output->desc.string_count; i++) {
        codes[i] = vxsi_strings_find(&writer->strings, output->desc.strings[i]);
    }
    job->codes = codes;
    for (size_t i = 0; i < VXSI_COUNT_OF(job->light); i++) {
        job->light[i] = (float)vxsi_light_of_level((double)i / 255);
    }
    return convert_array(writer, output->array, job);
}

static vxs_status pack_groups(const vxsi_point_writer *writer, conversion *job)
{
    uint32_t first = job->output->first_group;
    for (; job->bit < VXSI_GROUPS_PER_ARRAY && first + job->bit < writer->group_count; job->bit++) {
        VXSI_TRY(convert_array(writer, writer->groups[first + job->bit].array, job));
    }
    return VXS_OK;
}

/* In the cloud's order, as the file's type has them before its codec. */
static vxs_status load_values(const vxsi_point_writer *writer, const vxsi_point_output *output,
                              vxsi_host_view *values)
{
    const vxsi_point_type *type = output->type;
    if (type->method < VXSI_POINT_GROUPS && type->element == output->desc.type) {
        values->data = writer->order.offsets.data;
        return output->array ? vxsi_host_view_of(output->array, values) : VXS_OK;
    }
    VXSI_TRY(vxsi_host_view_create(writer->claim.devices,
                                   writer->order.count * output->desc.channels * type->element_size,
                                   values));
    conversion job = {.output = output, .to = values->copy};
    return output->array ? convert_output(writer, &job) : pack_groups(writer, &job);
}

typedef struct encoding {
    const vxsi_point_writer *writer;
    const vxsi_point_output *output;
    const uint8_t *values;
    bool is_lossy;
} encoding;

VXSI_INLINE void gather(uint8_t *to, const uint8_t *values, const vxsi_placed_point *placed,
                        size_t count, size_t size)
{
    enum { AHEAD = 32 };
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(values + placed[VXSI_MIN(i + AHEAD, count - 1)].vertex * size);
        memcpy(to + i * size, values + placed[i].vertex * size, size);
    }
}

/* Says whether the values will decode as they were. */
static bool encode_points(const encoding *job, size_t first, size_t end, uint8_t *stored)
{
    const vxsi_point_order *order = &job->writer->order;
    const vxsi_point_type *type = job->output->type;
    size_t stride = vxsi_point_stride(job->output), size = stride * vxsi_point_value_size(type);
    if (!order->is_permuted) {
        return vxsi_point_encode(type, job->values + first * size, (end - first) * stride, stored);
    }
    bool exact = true;
    for (size_t count = 0; first < end; first += count) {
        _Alignas(double) uint8_t gathered[GATHERED_BYTES];
        count = VXSI_MIN(end - first, sizeof gathered / size);
        VXSI_VDB_WITH_SIZE(size, gather, gathered, job->values,
                           (const vxsi_placed_point *)order->placed.data + first, count);
        exact &= vxsi_point_encode(type, gathered, count * stride, stored);
        stored += count * stride * type->stored_size;
    }
    return exact;
}

/* The bytes have room. Outside a page, an array that is not uniform follows a byte that says it is
 * not compressed. */
static void encode_leaf(encoding *job, size_t leaf, vxsi_bytes *bytes)
{
    const vxsi_point_writer *writer = job->writer;
    size_t size = vxsi_point_array_bytes(writer, job->output, leaf);
    size_t one = job->output->type->stored_size, flag = !vxsi_point_is_paged(writer);
    uint8_t *start = bytes->data + bytes->size, *stored = start + flag;
    *start = 0;
    if (!encode_points(job, writer->firsts[leaf], writer->firsts[leaf + 1], stored)) {
        __atomic_store_n(&job->is_lossy, true, __ATOMIC_RELAXED);
    }
    bool is_uniform = memcmp(stored, stored + one, size - one) == 0;
    if (is_uniform) {
        memmove(start, stored, one);
    }
    job->output->is_uniform[leaf] = is_uniform;
    bytes->size += is_uniform ? one : flag + size;
}

static vxs_status encode_page(void *context, uint64_t number)
{
    encoding *job = context;
    vxsi_point_page *page = &job->output->pages[number];
    VXSI_BYTES plain = {0};
    VXSI_BYTES packed = {0};
    if (__atomic_load_n(&job->is_lossy, __ATOMIC_RELAXED)) {
        return VXS_OK;
    }
    plain.data = vxsi_allocate_undefined(page->plain_size);
    VXSI_TRY(plain.data ? VXS_OK : VXS_ERROR_MEMORY);
    for (size_t leaf = page->first_leaf; leaf < page->end_leaf; leaf++) {
        encode_leaf(job, leaf, &plain);
    }
    page->plain_size = plain.size;
    if (vxsi_point_is_paged(job->writer)) {
        VXSI_TRY(vxsi_bytes_reserve(&packed, plain.size));
        VXSI_TRY(vxsi_compress(VXS_CODEC_BLOSC, plain.data, plain.size, packed.data, &packed.size));
    }
    vxsi_bytes *kept = packed.size ? &packed : &plain;
    page->bytes = *kept;
    kept->data = NULL;
    return VXS_OK;
}

/* Gives each page the most bytes that it can take, and adds those up. */
static vxs_status cut_pages(const vxsi_point_writer *writer, vxsi_point_output *output,
                            uint64_t *total)
{
    size_t capacity = 0;
    vxsi_point_page *page = NULL;
    for (size_t leaf = 0; leaf < writer->plan->leaf_count; leaf++) {
        uint64_t size = vxsi_point_array_bytes(writer, output, leaf) + 1;
        if (size > INT32_MAX / 2) {
            return VXSI_FAIL(VXS_ERROR_RANGE,
                             "the attribute %s takes more than 1 GiB in one leaf, the limit",
                             vxsi_quote(output->name).text);
        }
        if (!page || page->plain_size + size > VXSI_POINT_PIECE_BYTES) {
            VXSI_TRY(vxsi_reserve(&output->pages, &capacity, output->page_count + 1, sizeof *page));
            page = &output->pages[output->page_count++];
            *page = (vxsi_point_page){.first_leaf = leaf};
        }
        page->end_leaf = leaf + 1;
        page->plain_size += size;
        *total += size;
    }
    return VXS_OK;
}

void vxsi_point_drop_pages(vxsi_point_output *output)
{
    for (size_t i = 0; i < output->page_count; i++) {
        vxsi_bytes_free(&output->pages[i].bytes);
    }
    free(output->pages);
    output->pages = NULL;
    output->page_count = 0;
}

static vxs_status encode_pages(vxsi_point_writer *writer, vxsi_point_output *output, encoding *job,
                               uint64_t claimed, const double fractions[2])
{
    VXSI_TRY(cut_pages(writer, output, &claimed));
    VXSI_TRY(vxsi_claim_resize(&writer->claim, claimed));
    return vxsi_point_tasks(writer->plan->threads, &writer->plan->progress, fractions,
                            output->page_count, encode_page, job);
}

vxs_status vxsi_point_encode_output(vxsi_point_writer *writer, vxsi_point_output *output,
                                    const double fractions[2])
{
    VXSI_HOST_VIEW values = {0};
    VXSI_TRY(load_values(writer, output, &values));
    VXSI_TRY(VXSI_NEW(output->is_uniform, writer->plan->leaf_count));
    uint64_t claimed = writer->claim.bytes + writer->plan->leaf_count;
    encoding job = {writer, output, values.data, false};
    VXSI_TRY(encode_pages(writer, output, &job, claimed, fractions));
    if (!job.is_lossy) {
        return VXS_OK;
    }
    vxsi_point_drop_pages(output);
    output->type = vxsi_point_type_named(output->type->name, "null");
    job.is_lossy = false;
    return encode_pages(writer, output, &job, claimed, (double[]){fractions[1], fractions[1]});
}
