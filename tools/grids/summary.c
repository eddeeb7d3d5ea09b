#include "summary.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "describe.h"

bool summarise_grid(const vxs_grid *grid, grid_summary *summary)
{
    *summary = (grid_summary){.desc = describe_grid(grid),
                              .readable = true,
                              .statistics.struct_size = sizeof summary->statistics};
    return succeeded(vxs_grid_statistics(grid, &summary->statistics));
}

grid_summary summarise_unreadable(const vxs_file_grid_info *entry)
{
    return (grid_summary){.desc = {.name = entry->name,
                                   .grid_class = entry->grid_class,
                                   .transform = entry->transform,
                                   .metadata = entry->metadata},
                          .file_type = entry->type_name};
}

static void put_type(json_writer *json, const char *name, const grid_summary *summary)
{
    json_string(json, name,
                summary->file_type ? summary->file_type : type_word(&summary->desc).text);
}

static void put_class(json_writer *json, const char *name, const grid_summary *summary)
{
    json_string(json, name, class_word(summary->desc.grid_class));
}

static void put_active_voxels(json_writer *json, const char *name, const grid_summary *summary)
{
    json_count(json, name, summary->statistics.active_voxels);
}

static void put_leaves(json_writer *json, const char *name, const grid_summary *summary)
{
    json_count(json, name, summary->statistics.leaves);
}

static void put_active_tiles(json_writer *json, const char *name, const grid_summary *summary)
{
    json_count(json, name, summary->statistics.active_tiles);
}

static void put_bbox(json_writer *json, const char *name, const grid_summary *summary)
{
    json_open_object(json, name);
    json_value(json, "min", VXS_TYPE_INT32, &summary->statistics.bbox.min, 3);
    json_value(json, "max", VXS_TYPE_INT32, &summary->statistics.bbox.max, 3);
    json_close_object(json);
}

static void put_voxel_size(json_writer *json, const char *name, const grid_summary *summary)
{
    double size[3];
    vxs_transform_voxel_size(summary->desc.transform, size);
    json_numbers(json, name, size, 3);
}

static void put_transform(json_writer *json, const char *name, const grid_summary *summary)
{
    json_transform(json, name, summary->desc.transform);
}

static void put_background(json_writer *json, const char *name, const grid_summary *summary)
{
    json_value(json, name, summary->desc.type, summary->desc.background, summary->desc.channels);
}

static void put_per_channel(json_writer *json, const char *name, const grid_summary *summary,
                            const double *numbers)
{
    float floats[VXS_MAX_CHANNELS];
    if (json->for_people && summary->desc.type == VXS_TYPE_FLOAT) {
        for (uint32_t channel = 0; channel < summary->desc.channels; channel++) {
            floats[channel] = (float)numbers[channel];
        }
        json_value(json, name, VXS_TYPE_FLOAT, floats, summary->desc.channels);
    } else {
        json_value(json, name, VXS_TYPE_DOUBLE, numbers, summary->desc.channels);
    }
}

static void put_min(json_writer *json, const char *name, const grid_summary *summary)
{
    put_per_channel(json, name, summary, summary->statistics.min);
}

static void put_max(json_writer *json, const char *name, const grid_summary *summary)
{
    put_per_channel(json, name, summary, summary->statistics.max);
}

static void put_mean(json_writer *json, const char *name, const grid_summary *summary)
{
    put_per_channel(json, name, summary, summary->statistics.mean);
}

/* How much is known about a grid. Each level includes those before it. */
typedef enum knowledge { LISTED, PLACED, DECODED, HAS_ACTIVE_VOXELS } knowledge;

static knowledge knowledge_of(const grid_summary *summary)
{
    if (!summary->readable) {
        return summary->desc.transform ? PLACED : LISTED;
    }
    const vxs_box *bbox = &summary->statistics.bbox;
    return bbox->min.x <= bbox->max.x ? HAS_ACTIVE_VOXELS : DECODED;
}

static const struct {
    const char *name;
    const char *label; /* NULL: it is in the heading */
    knowledge needs;
    void (*put)(json_writer *json, const char *name, const grid_summary *summary);
} fields[] = {
    {"type", NULL, LISTED, put_type},
    {"class", NULL, LISTED, put_class},
    {"active_voxels", "active voxels", DECODED, put_active_voxels},
    {"leaves", "leaves", DECODED, put_leaves},
    {"active_tiles", "active tiles", DECODED, put_active_tiles},
    {"bbox", "bounding box", HAS_ACTIVE_VOXELS, put_bbox},
    {"voxel_size", "voxel size", PLACED, put_voxel_size},
    {"transform", "transform", PLACED, put_transform},
    {"background", "background", DECODED, put_background},
    {"min", "min", HAS_ACTIVE_VOXELS, put_min},
    {"max", "max", HAS_ACTIVE_VOXELS, put_max},
    {"mean", "mean", HAS_ACTIVE_VOXELS, put_mean},
};

void json_summary_members(json_writer *json, const grid_summary *summary)
{
    json_string(json, "name", summary->desc.name);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (knowledge_of(summary) >= fields[i].needs) {
            fields[i].put(json, fields[i].name, summary);
        } else {
            json_null(json, fields[i].name);
        }
    }
    json_metadata(json, summary->desc.metadata);
}

void json_summary(json_writer *json, const grid_summary *summary)
{
    json_open_object(json, NULL);
    json_summary_members(json, summary);
    json_close_object(json);
}

static void print_field(int indent, const char *label, json_writer *value)
{
    char *text = json_finish(value);
    print_line("%*s%-14s %s", indent, "", label, text);
    free(text);
}

void print_metadata(const char *heading, const vxs_metadata *metadata)
{
    if (vxs_metadata_count(metadata)) {
        print_line("%s", heading);
    }
    for (size_t i = 0; i < vxs_metadata_count(metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(metadata, i);
        json_writer value;
        json_start_inline(&value);
        json_metadata_entry(&value, NULL, entry);
        print_field(4, entry->name, &value);
    }
}

void print_summary(size_t position, const grid_summary *summary)
{
    print_line(
        "@%zu '%s': %s, %s%s%s", position, summary->desc.name, summary->file_type,
        class_word(summary->desc.grid_class),
        summary->desc.half_storage && summary->desc.type != VXS_TYPE_HALF ? ", stored as half" : "",
        summary->is_points  ? " (point data)"
        : summary->readable ? ""
                            : " (Voxspan cannot read this type)");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].label && knowledge_of(summary) >= fields[i].needs) {
            json_writer value;
            json_start_inline(&value);
            fields[i].put(&value, NULL, summary);
            print_field(2, fields[i].label, &value);
        }
    }
    print_metadata("  metadata", summary->desc.metadata);
}
