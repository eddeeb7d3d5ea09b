#include "specimens.h"

static void append_name(specimen *to, const char *name)
{
    APPEND(to, uint32_t, (uint32_t)strlen(name));
    append_bytes(to, name, strlen(name));
}

static specimen *add_without_offsets(specimens *list, const char *suffix, const specimen *source,
                                     uint32_t grid_count)
{
    specimen *added = add_specimen(list, suffix);
    append_bytes(added, source->bytes.data, source->bytes.size);
    added->bytes.data[TEST_VDB_HAS_OFFSETS] = 0;
    memcpy(added->bytes.data + TEST_VDB_GRID_COUNT, &grid_count, sizeof grid_count);
    return added;
}

/* All of a grid that precedes its map, in a file without offsets. */
static void append_labels(specimen *to, const char *name, const char *type, const char *parent)
{
    append_name(to, name);
    append_name(to, type);
    append_name(to, parent);
    APPEND(to, uint64_t, 0, 0, 0, 0); /* the offsets, then no flags and no metadata */
}

static void append_map(specimen *to, const char *map, size_t numbers)
{
    append_name(to, map);
    for (size_t i = 0; i < numbers; i++) {
        APPEND(to, double, numbers == 16 ? i % 5 == 0 : 1);
    }
}

static void add_instances(specimens *list, const specimen *parent)
{
    static const struct {
        const char *name;
        size_t numbers;
    } maps[] = {{"UnitaryMap", 16},
                {"TranslationMap", 3},
                {"ScaleMap", 15},
                {"ScaleTranslateMap", 18},
                {"UniformScaleTranslateMap", 18}};
    specimen *added = add_without_offsets(list, "instances.vdb", parent, 1 + TEST_COUNT(maps));
    for (size_t i = 0; i < TEST_COUNT(maps); i++) {
        append_labels(added, (char[]){'b', '\x1E', (char)('0' + i), 0}, "Tree_float_5_4_3", "a");
        append_map(added, maps[i].name, maps[i].numbers);
    }
}

/* Without flags, a node stores the value of every slot. */
static void append_node(specimen *to, size_t slots)
{
    unsigned char *node = test_alloc(slots / 4 + 1 + slots, 1);
    node[0] = 1;
    node[slots / 4] = 6;
    append_bytes(to, node, slots / 4 + 1 + slots);
}

static void add_mask(specimens *list, const specimen *before)
{
    specimen *added = add_without_offsets(list, "mask.vdb", before, 2);
    append_labels(added, "mask", "Tree_mask_5_4_3", "");
    append_map(added, "UniformScaleMap", 15);
    APPEND(added, int32_t, 1);
    APPEND(added, uint8_t, 0);
    APPEND(added, int32_t, 0, 1, 0, 0, 0); /* no tiles, and one child at the origin */
    append_node(added, 32768);
    append_node(added, 4096);
    APPEND(added, vxs_mask, {{5}}, {{5}});
    APPEND(added, int32_t, 0, 0, 0);
}

void add_vdb_specimens(specimens *list)
{
    vxs_device_mesh *device_mesh = list->device_mesh;
    vxs_write_options plain = {.codec = VXS_CODEC_NONE};
    for (const vxs_grid_desc *type = specimen_types; type->channels; type++) {
        add_written(list, "type.vdb", small_tree(device_mesh, *type, true), NULL, plain);
    }
    vxs_transform frustum = specimen_transform;
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum.max[0] = frustum.frustum.max[1] = frustum.frustum.max[2] = 9;
    frustum.frustum.taper = frustum.frustum.depth = 0.5;
    vxs_grid *root = small_tree(device_mesh, (vxs_grid_desc){.name = "a"}, false);
    vxs_grid *tapered = small_tree(device_mesh, (vxs_grid_desc){.transform = &frustum}, false);
    vxs_grid *band = small_tree(
        device_mesh,
        (vxs_grid_desc){.name = "a", .grid_class = VXS_CLASS_LEVEL_SET, .background = &(float){3}},
        true);
    for (size_t i = 0; i < test_codec_count; i++) {
        vxs_write_options options = {.codec = test_codecs[i],
                                     .metadata = test_grid_desc(root).metadata};
        add_written(list, "codec.vdb", root, band, options)->typical = true;
        options.half = VXS_HALF_YES;
        add_written(list, "half.vdb", band, NULL, options);
    }
    add_written(list, "frustum.vdb", tapered, NULL, plain);
    add_without_offsets(list, "stream.vdb", add_written(list, "two.vdb", band, root, plain), 2);
    const specimen *smallest = add_written(list, "root.vdb", root, NULL, plain);
    add_instances(list, smallest);
    add_mask(list, smallest);
}
