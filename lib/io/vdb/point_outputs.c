/* What a cloud's attributes become in a point grid, and the descriptor that lists them. Those that
 * came from one keep their places, types, codecs and default values. */
#include "grid/desc.h"
#include "io/message.h"
#include "io/vdb/point_writer.h"

#include <stdio.h>

/* OpenVDB registers no unsigned integers and no halves. */
static const vxsi_point_type *usual_type(const vxs_attribute *desc)
{
    switch (desc->type) {
    case VXS_TYPE_HALF:
        return vxsi_point_type_named(desc->channels == 3 ? "vec3s" : "float", "trnc");
    case VXS_TYPE_UINT8:
        return vxsi_point_type_for(desc->role == VXS_ROLE_COLOR ? VXS_TYPE_FLOAT : VXS_TYPE_INT16,
                                   desc->channels);
    case VXS_TYPE_UINT16:
        return vxsi_point_type_for(VXS_TYPE_INT32, desc->channels);
    case VXS_TYPE_UINT32:
        return desc->role == VXS_ROLE_STRING ? vxsi_point_type_named("uint32", "str")
                                             : vxsi_point_type_for(VXS_TYPE_INT64, desc->channels);
    default:
        return vxsi_point_type_for(desc->type, desc->channels);
    }
}

static const vxsi_point_type *choose_type(const vxs_attribute *desc)
{
    const vxsi_point_type *former =
        vxsi_point_type_named(vxsi_vdb_text_entry(desc->metadata, VXSI_POINT_TYPE),
                              vxsi_vdb_text_entry(desc->metadata, VXSI_POINT_CODEC));
    bool fits = former && former->method < VXSI_POINT_GROUPS && former->element == desc->type &&
                desc->channels % former->components == 0;
    return fits ? former : usual_type(desc);
}

static uint32_t former_position(const vxs_metadata *metadata, uint32_t otherwise)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, VXSI_POINT_POSITION);
    if (entry && entry->size == sizeof otherwise) {
        memcpy(&otherwise, entry->value, sizeof otherwise);
    }
    return otherwise;
}

static bool is_taken(const vxsi_point_output *list, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(list[i].name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A name that OpenVDB allows, and that the list lacks. */
static vxs_status choose_name(const vxsi_point_output *list, uint32_t count, const char *wanted,
                              char **name)
{
    enum { NUMBER_BYTES = 12 };
    size_t length = strlen(wanted);
    VXSI_TRY(VXSI_NEW(*name, length + NUMBER_BYTES));
    for (size_t i = 0; i < length; i++) {
        int letter = wanted[i] | ('a' - 'A');
        bool allowed = (letter >= 'a' && letter <= 'z') || strchr("0123456789|:", wanted[i]);
        (*name)[i] = (char)(allowed ? wanted[i] : '_');
    }
    for (unsigned number = 0; !**name || is_taken(list, count, *name); number++) {
        snprintf(*name + length, NUMBER_BYTES, "%u", number);
    }
    return VXS_OK;
}

static vxs_status add_output(vxsi_point_writer *writer, vxs_attribute desc, const vxs_array *array)
{
    bool is_group = desc.role == VXS_ROLE_GROUP;
    vxsi_point_output *list = is_group ? writer->groups : writer->outputs;
    uint32_t *count = is_group ? &writer->group_count : &writer->output_count;
    const char *own = is_group ? vxsi_vdb_text_entry(desc.metadata, VXSI_POINT_GROUP) : NULL;
    const char *wanted = own ? own : desc.name;
    vxsi_point_output output = {.desc = desc,
                                .array = array,
                                .type = choose_type(&desc),
                                .position = former_position(desc.metadata, array ? UINT32_MAX : 0)};
    VXSI_TRY(choose_name(list, *count, wanted, &output.name));
    list[(*count)++] = output;
    if (strcmp(output.name, wanted) != 0) {
        vxsi_warn(writer->claim.devices, "%s: the attribute %s is named %s, as OpenVDB requires",
                  writer->path, vxsi_quote(wanted).text, vxsi_quote(output.name).text);
    }
    for (size_t i = 0; i < desc.string_count; i++) {
        VXSI_TRY(vxsi_strings_add(&writer->strings, desc.strings[i]));
    }
    return VXS_OK;
}

static vxs_status add_buffer(vxsi_point_writer *writer, vxs_trimesh_buffer buffer, const char *name)
{
    const vxs_trimesh *cloud = writer->cloud;
    vxs_attribute desc = {.name = name,
                          .type = VXS_TYPE_FLOAT,
                          .channels = buffer == VXS_TRIMESH_RADII ? 1 : 3,
                          .metadata = cloud->labels ? cloud->labels->storage[buffer] : NULL};
    desc.role = vxsi_point_role(desc, NULL);
    const vxs_array *array = buffer == VXS_TRIMESH_POSITIONS ? NULL : cloud->buffers[buffer];
    return cloud->buffers[buffer] ? add_output(writer, desc, array) : VXS_OK;
}

/* An array takes the place and the flags of its first group. */
static vxs_status add_group_arrays(vxsi_point_writer *writer)
{
    for (uint32_t first = 0; first < writer->group_count; first += VXSI_GROUPS_PER_ARRAY) {
        vxsi_point_output output = {.desc = writer->groups[first].desc,
                                    .type = vxsi_point_type_named("uint8", "grp"),
                                    .position = writer->groups[first].position,
                                    .first_group = first};
        VXSI_TRY(choose_name(writer->outputs, writer->output_count, "__group", &output.name));
        writer->outputs[writer->output_count++] = output;
    }
    return VXS_OK;
}

static void sort_by_position(vxsi_point_output *list, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        vxsi_point_output next = list[i];
        uint32_t place = i;
        for (; place && list[place - 1].position > next.position; place--) {
            list[place] = list[place - 1];
        }
        list[place] = next;
    }
}

vxs_status vxsi_point_list_outputs(vxsi_point_writer *writer)
{
    const vxs_trimesh *cloud = writer->cloud;
    VXSI_TRY(VXSI_NEW(writer->outputs, cloud->attribute_count + VXSI_TRIMESH_BUFFERS));
    VXSI_TRY(VXSI_NEW(writer->groups, cloud->attribute_count));
    VXSI_TRY(vxsi_strings_add(&writer->strings, ""));
    VXSI_TRY(add_buffer(writer, VXS_TRIMESH_POSITIONS, "P"));
    VXSI_TRY(add_buffer(writer, VXS_TRIMESH_NORMALS, "N"));
    VXSI_TRY(add_buffer(writer, VXS_TRIMESH_RADII, "pscale"));
    for (size_t i = 0; i < cloud->attribute_count; i++) {
        VXSI_TRY(add_output(writer, cloud->attributes[i]->desc, cloud->attributes[i]->values));
    }
    if (writer->output_count + writer->group_count > VXS_MAX_ATTRIBUTES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more than %d attributes with the positions, the limit",
                         VXS_MAX_ATTRIBUTES);
    }
    vxsi_strings_sort(&writer->strings);
    /* The groups' bits are counted through their arrays in order. */
    sort_by_position(writer->groups, writer->group_count);
    VXSI_TRY(add_group_arrays(writer));
    sort_by_position(writer->outputs, writer->output_count);
    return VXS_OK;
}

static int compare_names(const void *a, const void *b, void *outputs)
{
    const vxsi_point_output *list = outputs;
    return strcmp(list[*(const uint32_t *)a].name, list[*(const uint32_t *)b].name);
}

static void put_names(vxsi_bytes *bytes, vxsi_point_output *list, uint32_t count)
{
    uint32_t order[VXS_MAX_ATTRIBUTES];
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
    }
    qsort_r(order, count, sizeof *order, compare_names, list);
    for (uint32_t i = 0; i < count; i++) {
        vxsi_vdb_put_name(bytes, list[order[i]].name);
        VXSI_PUT(bytes, uint64_t, order[i]);
    }
}

static vxs_status set_entry(vxs_metadata *metadata, const char *start, const char *name,
                            vxs_metadata_entry entry)
{
    VXSI_FREED char *key = vxsi_point_key(start, name);
    entry.name = key;
    return key ? vxs_metadata_set(metadata, &entry) : VXS_ERROR_MEMORY;
}

static vxs_status note_default_and_role(vxs_metadata *metadata, const vxsi_point_output *output)
{
    const vxs_metadata_entry *preset = vxs_metadata_find(output->desc.metadata, VXSI_POINT_DEFAULT);
    if (preset && strcmp(preset->type, output->type->name) == 0) {
        VXSI_TRY(set_entry(metadata, VXSI_POINT_DEFAULT_KEY, output->name, *preset));
    }
    vxs_attribute stored = output->desc;
    stored.name = output->name;
    stored.type = output->type->element;
    if (stored.role > VXS_ROLE_COLOR || stored.role == vxsi_point_role(stored, NULL)) {
        return VXS_OK;
    }
    const char *word = vxs_role_name(stored.role);
    return set_entry(metadata, VXSI_POINT_ROLE_KEY, output->name,
                     (vxs_metadata_entry){NULL, "string", word, strlen(word)});
}

/* They join the entries whose count is at that place in the bytes. */
static vxs_status put_strings(vxsi_bytes *bytes, size_t count_offset,
                              const vxsi_string_table *table)
{
    uint32_t count = 0;
    memcpy(&count, bytes->data + count_offset, sizeof count);
    if (count + table->count - 1 > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%zu different strings; the limit is %u",
                         table->count - 1, VXSI_VDB_MOST_ITEMS - count);
    }
    count += (uint32_t)table->count - 1;
    memcpy(bytes->data + count_offset, &count, sizeof count);
    for (size_t i = 1; i < table->count; i++) {
        char key[32];
        snprintf(key, sizeof key, VXSI_POINT_STRING_KEY "%zu", i - 1);
        vxsi_vdb_put_name(bytes, key);
        vxsi_vdb_put_name(bytes, "string");
        VXSI_PUT(bytes, uint32_t, strlen(table->strings[i]));
        vxsi_bytes_put(bytes, table->strings[i], strlen(table->strings[i]));
    }
    return bytes->status;
}

vxs_status vxsi_point_put_descriptor(vxsi_bytes *bytes, const vxsi_point_writer *writer)
{
    const vxsi_labels *labels = writer->cloud->labels;
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(labels ? labels->descriptor : NULL, &metadata));
    VXSI_PUT(bytes, uint64_t, writer->output_count);
    for (uint32_t i = 0; i < writer->output_count; i++) {
        vxsi_vdb_put_name(bytes, writer->outputs[i].type->name);
        vxsi_vdb_put_name(bytes, writer->outputs[i].type->codec);
        VXSI_TRY(note_default_and_role(metadata, &writer->outputs[i]));
    }
    put_names(bytes, writer->outputs, writer->output_count);
    VXSI_PUT(bytes, uint64_t, writer->group_count);
    put_names(bytes, writer->groups, writer->group_count);
    size_t count_offset = bytes->size;
    VXSI_TRY(vxsi_vdb_put_metadata(bytes, metadata));
    return put_strings(bytes, count_offset, &writer->strings);
}
