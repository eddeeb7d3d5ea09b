#include "io/nvdb/summary.h"

#include <math.h>

VXS_INLINE double number_of(vxs_type element, uint32_t channels, const uint8_t *value)
{
    double squares = 0;
    for (size_t i = 0; i < channels; i++) {
        union {
            float single;
            double wide;
            int32_t small;
            int64_t large;
        } as;
        double number = *value;
        if (element == VXS_TYPE_FLOAT || element == VXS_TYPE_INT32) {
            memcpy(&as, value + 4 * i, 4);
            number = element == VXS_TYPE_FLOAT ? (double)as.single : as.small;
        } else if (element == VXS_TYPE_DOUBLE || element == VXS_TYPE_INT64) {
            memcpy(&as, value + 8 * i, 8);
            number = element == VXS_TYPE_DOUBLE ? as.wide : (double)as.large;
        }
        if (channels == 1) {
            return number;
        }
        squares += number * number;
    }
    return squares;
}

/* Whether a value takes the place of an extreme. A NaN gives way to anything. */
VXS_INLINE bool is_beyond(vxs_type element, uint32_t channels, const uint8_t *value,
                          const uint8_t *extreme, bool upward)
{
    if (element == VXS_TYPE_INT64) {
        int64_t pair[2];
        memcpy(&pair[0], value, sizeof *pair);
        memcpy(&pair[1], extreme, sizeof *pair);
        return upward ? pair[0] > pair[1] : pair[0] < pair[1];
    }
    double number = number_of(element, channels, value);
    double record = number_of(element, channels, extreme);
    return isnan(record) || (upward ? number > record : number < record);
}

static vxs_box box_of(vxs_coord origin, const vxs_mask *active)
{
    uint32_t xs = 0;
    uint32_t ys = 0;
    uint32_t zs = 0;
    uint64_t plane = 0;
    for (uint32_t i = 0; i < 8; i++) {
        xs |= (uint32_t)(active->words[i] != 0) << i;
        plane |= active->words[i];
    }
    for (uint32_t i = 0; i < 8; i++, plane >>= 8) {
        ys |= (uint32_t)((plane & 255) != 0) << i;
        zs |= (uint32_t)plane & 255;
    }
    return (vxs_box){
        {origin.x + __builtin_ctz(xs), origin.y + __builtin_ctz(ys), origin.z + __builtin_ctz(zs)},
        {origin.x + (31 - __builtin_clz(xs)), origin.y + (31 - __builtin_clz(ys)),
         origin.z + (31 - __builtin_clz(zs))}};
}

VXS_INLINE void measure(vxs_type element, uint32_t channels, size_t size, const vxs_mask *active,
                        const uint8_t *values, vxsi_nvdb_summary *summary)
{
    double numbers[VXS_LEAF_VOXELS];
    uint32_t count = 0;
    double sum = 0;
    const uint8_t *least = NULL;
    const uint8_t *most = NULL;
    for (size_t word = 0; word < 8; word++) {
        for (uint64_t bits = active->words[word]; bits; bits &= bits - 1) {
            const uint8_t *value = values + (word * 64 + (size_t)__builtin_ctzll(bits)) * size;
            least = !least || is_beyond(element, channels, value, least, false) ? value : least;
            most = !most || is_beyond(element, channels, value, most, true) ? value : most;
            sum += numbers[count++] = number_of(element, channels, value);
        }
    }
    if (!least) {
        return;
    }
    double mean = sum / count;
    double scatter = 0;
    for (uint32_t i = 0; i < count; i++) {
        scatter += (numbers[i] - mean) * (numbers[i] - mean);
    }
    *summary = (vxsi_nvdb_summary){.count = count, .mean = mean, .scatter = scatter};
    memcpy(summary->least, least, size);
    memcpy(summary->most, most, size);
}

vxsi_nvdb_summary vxsi_nvdb_summarize_leaf(const vxsi_nvdb_type *type, vxs_coord origin,
                                           const vxs_mask *active, const void *values)
{
    vxsi_nvdb_summary summary = {0};
    if (type->element == VXS_TYPE_FLOAT && type->channels == 1) {
        measure(VXS_TYPE_FLOAT, 1, sizeof(float), active, values, &summary);
    } else {
        measure(type->element, type->channels, (size_t)type->element_size * type->channels, active,
                values, &summary);
    }
    if (summary.count) {
        summary.box = box_of(origin, active);
    }
    return summary;
}

vxsi_nvdb_summary vxsi_nvdb_summarize_tile(const vxsi_nvdb_type *type, vxs_tile tile,
                                           const void *value)
{
    int32_t last = (int32_t)tile.side - 1;
    vxsi_nvdb_summary summary = {
        .count = tile.active ? (uint64_t)tile.side * tile.side * tile.side : 0,
        .box = {tile.origin, {tile.origin.x + last, tile.origin.y + last, tile.origin.z + last}},
        .mean = number_of(type->element, type->channels, value)};
    memcpy(summary.least, value, (size_t)type->element_size * type->channels);
    memcpy(summary.most, summary.least, sizeof summary.most);
    return summary;
}

void vxsi_nvdb_summary_add(const vxsi_nvdb_type *type, vxsi_nvdb_summary *sum,
                           const vxsi_nvdb_summary *part)
{
    if (!sum->count || !part->count) {
        *sum = part->count ? *part : *sum;
        return;
    }
    vxs_box a = sum->box;
    vxs_box b = part->box;
    sum->box = (vxs_box){
        {VXSI_MIN(a.min.x, b.min.x), VXSI_MIN(a.min.y, b.min.y), VXSI_MIN(a.min.z, b.min.z)},
        {VXSI_MAX(a.max.x, b.max.x), VXSI_MAX(a.max.y, b.max.y), VXSI_MAX(a.max.z, b.max.z)}};
    if (is_beyond(type->element, type->channels, part->least, sum->least, false)) {
        memcpy(sum->least, part->least, sizeof sum->least);
    }
    if (is_beyond(type->element, type->channels, part->most, sum->most, true)) {
        memcpy(sum->most, part->most, sizeof sum->most);
    }
    double share = (double)part->count / ((double)sum->count + (double)part->count);
    double step = part->mean - sum->mean;
    sum->scatter += part->scatter + step * step * (double)sum->count * share;
    sum->mean += step * share;
    sum->count += part->count;
}

double vxsi_nvdb_deviation(const vxsi_nvdb_summary *summary)
{
    return summary->count ? sqrt(summary->scatter / (double)summary->count) : 0;
}

/* A NaN gets one form, whatever the processor made of it. */
static void store_moment(double moment, uint32_t size, uint8_t *place)
{
    double wide = isnan(moment) ? (double)NAN : moment;
    float single = (float)wide;
    memcpy(place, size == sizeof wide ? (const void *)&wide : &single, size);
}

void vxsi_nvdb_summary_store(const vxsi_nvdb_summary *summary, const vxsi_nvdb_shape *shape,
                             const vxsi_nvdb_places *places, uint8_t *node)
{
    memcpy(node + places->least, summary->least, shape->value_size);
    memcpy(node + places->most, summary->most, shape->value_size);
    if (shape->moment_size > 1) {
        store_moment(summary->mean, shape->moment_size, node + places->mean);
        store_moment(vxsi_nvdb_deviation(summary), shape->moment_size, node + places->deviation);
    }
}
