#include "specimens.h"

#include <zlib.h>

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

static void append_old_values(specimen *to, size_t count, bool zipped)
{
    const Bytef *plain = test_alloc(count, sizeof(float));
    uLongf size = count * sizeof(float);
    Bytef *packed = test_alloc(size, 1);
    if (zipped) {
        CHECK(compress(packed, &size, plain, size) == Z_OK);
        APPEND(to, uint64_t, size);
    }
    append_bytes(to, packed, size);
}

/* Before version 222, a branch has values only for the slots without a child. */
static void append_old_branch(specimen *to, size_t slots, bool zipped)
{
    unsigned char *masks = test_alloc(slots / 4, 1);
    masks[0] = 1;
    append_bytes(to, masks, slots / 4);
    append_old_values(to, slots - 1, zipped);
}

/* One leaf, with a spare buffer, under a frustum whose box has integers in version 220. */
static void add_old_version(specimens *list, uint32_t version, bool zipped)
{
    specimen *added = add_specimen(list, "old.vdb");
    APPEND_TEXT(added, " BDV\0\0\0\0");
    APPEND(added, uint32_t, version, 1, 0);
    APPEND(added, uint8_t, 0, zipped);
    APPEND_TEXT(added, "01234567-89ab-cdef-0123-456789abcdef");
    APPEND(added, uint32_t, 0, 1);
    append_name(added, "old");
    append_name(added, "Tree_float_5_4_3");
    APPEND(added, uint32_t, 0, 0, 0, 0, 0, 0, 0, 0); /* no parent, offsets or metadata */
    if (version == 220) {
        append_name(added, "NonlinearFrustumMap");
        APPEND(added, int32_t, 0, 0, 0, 9, 9, 9);
        APPEND(added, double, 0.5, 4);
    }
    append_map(added, "AffineMap", 16);
    APPEND(added, int32_t, 1, 0, 0, 1, 0, 0, 0); /* a background of 0, and one child */
    append_old_branch(added, 32768, zipped);
    append_old_branch(added, 4096, zipped);
    APPEND(added, vxs_mask, {{5}}, {{5}});
    APPEND(added, int32_t, 0, 0, 0);
    APPEND(added, uint8_t, 2);
    append_old_values(added, VXS_LEAF_VOXELS, zipped);
    append_old_values(added, VXS_LEAF_VOXELS, zipped);
}

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

static vxs_trimesh *with_attribute(const vxs_trimesh *cloud, vxs_attribute desc, const char *codec,
                                   const void *values)
{
    vxs_metadata *storage = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(storage, &(vxs_metadata_entry){"vdb_type", "string", "vec3s", 5}));
    CHECK_OK(vxs_metadata_set(storage,
                              &(vxs_metadata_entry){"vdb_codec", "string", codec, strlen(codec)}));
    desc.struct_size = sizeof desc;
    desc.metadata = storage;
    vxs_trimesh *result = NULL;
    CHECK_OK(vxs_trimesh_set_attribute(cloud, &desc, values, VXS_MEMORY_HOST, &result));
    test_defer(release_trimesh, result);
    return result;
}

/* Two leaves, of which one has a single point, and so uniform arrays. */
static vxs_trimesh *small_cloud(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 24 };
    float positions[COUNT][3] = {{30}}, axes[COUNT][3] = {{0}}, radii[COUNT] = {1};
    uint32_t picks[COUNT][2] = {{0}};
    bool is_odd[COUNT] = {0};
    for (uint32_t i = 1; i < COUNT; i++) {
        positions[i][i % 3] = (float)(COUNT - i) / 4;
        axes[i][i % 3] = 1;
        picks[i][1] = i % 2;
        is_odd[i] = i % 2;
    }
    vxs_trimesh *bare = NULL, *cloud = NULL;
    vxs_transform voxels = vxs_transform_uniform(1);
    CHECK_OK(vxs_trimesh_create(
        device_mesh,
        &SIZED(vxs_trimesh_data, .vertex_count = COUNT, .positions = *positions, .radii = radii),
        &bare));
    test_defer(release_trimesh, bare);
    CHECK_OK(vxs_trimesh_relabel(bare, &SIZED(vxs_trimesh_labels, .transform = &voxels), &cloud));
    test_defer(release_trimesh, cloud);
    cloud = with_attribute(cloud, (vxs_attribute){.name = "N", .channels = 3}, "uvec", axes);
    cloud = with_attribute(cloud, (vxs_attribute){.name = "v", .channels = 3}, "trnc", axes);
    cloud = with_attribute(cloud, (vxs_attribute){.name = "Cd", .channels = 3}, "ufxpt8", axes);
    cloud = with_attribute(
        cloud, (vxs_attribute){.name = "odd", .type = VXS_TYPE_BOOL, .role = VXS_ROLE_GROUP}, "",
        is_odd);
    return with_attribute(cloud,
                          (vxs_attribute){.name = "tags",
                                          .type = VXS_TYPE_UINT32,
                                          .channels = 2,
                                          .role = VXS_ROLE_STRING,
                                          .string_count = 2,
                                          .strings = (const char *[]){"a", "b"}},
                          "", picks);
}

static void add_point_grids(specimens *list)
{
    vxs_trimesh *cloud = small_cloud(list->device_mesh);
    for (size_t i = 0; i < test_codec_count; i++) {
        if (test_codecs[i] != VXS_CODEC_ZIP) {
            specimen *added = add_specimen(list, "points.vdb");
            added->trimesh = cloud;
            added->options.codec = test_codecs[i];
            added->typical = true;
            fill_specimen(added);
        }
    }
    add_without_offsets(list, "point-stream.vdb", list->last, 1);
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
    add_old_version(list, 220, true);
    add_old_version(list, 221, false);
    add_point_grids(list);
    add_written(
        list, "native.vdb",
        small_tree(device_mesh, (vxs_grid_desc){.type = VXS_TYPE_HALF, .half_storage = true}, true),
        NULL, plain);
}
