/* Point grids. tests/io/vdb/openvdb_types.sh has those that OpenVDB writes and judges. */
#include "../files.h"

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

static vxs_trimesh *own(vxs_trimesh *trimesh)
{
    test_defer(release_trimesh, trimesh);
    return trimesh;
}

static vxs_trimesh *make_cloud(vxs_device_mesh *device_mesh, vxs_trimesh_data data)
{
    vxs_trimesh *cloud = NULL;
    data.struct_size = sizeof data;
    CHECK_OK(vxs_trimesh_create(device_mesh, &data, &cloud));
    return own(cloud);
}

static vxs_trimesh *with(const vxs_trimesh *cloud, vxs_attribute desc, const void *values)
{
    vxs_trimesh *result = NULL;
    desc.struct_size = sizeof desc;
    CHECK_OK(vxs_trimesh_set_attribute(cloud, &desc, values, VXS_MEMORY_HOST, &result));
    return own(result);
}

static vxs_trimesh *labelled(const vxs_trimesh *cloud, vxs_trimesh_labels labels)
{
    vxs_trimesh *result = NULL;
    labels.struct_size = sizeof labels;
    CHECK_OK(vxs_trimesh_relabel(cloud, &labels, &result));
    return own(result);
}

static vxs_trimesh *read_points(const char *path, size_t position, vxs_device_mesh *device_mesh)
{
    vxs_trimesh *cloud = NULL;
    CHECK_OK(vxs_file_read_points(test_open(path), position, device_mesh, NULL, &cloud));
    return own(cloud);
}

static vxs_trimesh *round_trip(const vxs_trimesh *cloud, vxs_codec codec)
{
    CHECK_OK(vxs_file_write_trimesh("a.vdb", cloud, &SIZED(vxs_write_options, .codec = codec)));
    return read_points("a.vdb", 0, vxs_trimesh_device_mesh(cloud));
}

static vxs_trimesh_info info_of(const vxs_trimesh *cloud)
{
    vxs_trimesh_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_trimesh_describe(cloud, &info));
    return info;
}

static vxs_trimesh_labels labels_of(const vxs_trimesh *cloud)
{
    vxs_trimesh_labels labels = {.struct_size = sizeof labels};
    CHECK_OK(vxs_trimesh_describe_labels(cloud, &labels));
    return labels;
}

static float *buffer_of(const vxs_trimesh *cloud, vxs_trimesh_buffer buffer)
{
    uint64_t count = info_of(cloud).vertex_count;
    float *values = test_alloc(3 * count, sizeof *values);
    CHECK_OK(vxs_trimesh_read(cloud, buffer, 0, count, values, VXS_MEMORY_HOST));
    return values;
}

static void *values_of(const vxs_trimesh *cloud, const char *name, vxs_attribute *desc)
{
    size_t position = 0;
    uint64_t count = info_of(cloud).vertex_count;
    *desc = (vxs_attribute){.struct_size = sizeof *desc};
    CHECK_OK(vxs_trimesh_find_attribute(cloud, name, &position));
    CHECK_OK(vxs_trimesh_describe_attribute(cloud, position, desc));
    void *values = test_alloc(count * desc->channels, sizeof(double));
    CHECK_OK(vxs_trimesh_read_attribute(cloud, position, 0, count, values, VXS_MEMORY_HOST));
    return values;
}

static float *random_floats(size_t count, double low, double high)
{
    test_random random = {count};
    float *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)test_random_real(&random, low, high);
    }
    return values;
}

static vxs_trimesh *numbered(const vxs_trimesh *cloud)
{
    uint64_t count = info_of(cloud).vertex_count;
    int32_t *ids = test_alloc(count, sizeof *ids);
    for (uint64_t i = 0; i < count; i++) {
        ids[i] = (int32_t)i;
    }
    return with(cloud, (vxs_attribute){.name = "id", .type = VXS_TYPE_INT32}, ids);
}

/* Returns where each point of the second was in the first, which is numbered. */
static const int32_t *check_positions(const vxs_trimesh *before, const vxs_trimesh *after)
{
    vxs_attribute desc;
    const vxs_trimesh_info a = info_of(before), b = info_of(after);
    const int32_t *ids = values_of(after, "id", &desc);
    const float *old = buffer_of(before, VXS_TRIMESH_POSITIONS);
    const float *new = buffer_of(after, VXS_TRIMESH_POSITIONS);
    bool *seen = test_alloc(a.vertex_count, sizeof *seen);
    CHECK_EQUAL(b.vertex_count, a.vertex_count);
    for (size_t i = 0; i < a.vertex_count; i++) {
        size_t id = (size_t)ids[i];
        CHECK(id < a.vertex_count && !seen[id]);
        seen[id] = true;
        for (size_t axis = 0; axis < 3; axis++) {
            CHECK_EXACT(b.origin[axis] + (double)new[3 * i + axis],
                        a.origin[axis] + (double)old[3 * id + axis]);
        }
    }
    return ids;
}

static void a_cloud_comes_back_exactly(vxs_device_mesh *device_mesh)
{
    const size_t count = 30000;
    static const char *const words[] = {"wet", "", "dry", "wet"};
    test_enter_folder();
    float *positions = random_floats(3 * count, -3, 5), *radii = random_floats(count, 0, 1);
    const float *speeds = random_floats(3 * count + 1, -9, 9);
    uint32_t *picks = test_alloc(count, sizeof *picks);
    bool *is_top = test_alloc(count, sizeof *is_top);
    for (size_t i = 0; i < count; i++) {
        picks[i] = i % 4;
        is_top[i] = positions[3 * i + 2] > 0;
    }
    positions[0] = 9000;
    positions[1] = 1e-20F;
    vxs_trimesh *cloud = numbered(make_cloud(
        device_mesh,
        (vxs_trimesh_data){
            .vertex_count = count, .positions = positions, .radii = radii, .normals = speeds + 1}));
    cloud = with(cloud, (vxs_attribute){.name = "wind", .channels = 3, .role = VXS_ROLE_VECTOR},
                 speeds);
    cloud =
        with(cloud, (vxs_attribute){.name = "top", .type = VXS_TYPE_BOOL, .role = VXS_ROLE_GROUP},
             is_top);
    cloud = with(cloud,
                 (vxs_attribute){.name = "state",
                                 .type = VXS_TYPE_UINT32,
                                 .role = VXS_ROLE_STRING,
                                 .string_count = 4,
                                 .strings = words},
                 picks);
    for (size_t codec = 0; codec < test_codec_count; codec++) {
        vxs_trimesh *read = round_trip(cloud, test_codecs[codec]);
        const int32_t *ids = check_positions(cloud, read);
        vxs_attribute wind, top, state;
        const float *winds = values_of(read, "wind", &wind);
        const bool *tops = values_of(read, "top", &top);
        const uint32_t *states = values_of(read, "state", &state);
        const float *sizes = buffer_of(read, VXS_TRIMESH_RADII),
                    *normals = buffer_of(read, VXS_TRIMESH_NORMALS);
        CHECK(wind.role == VXS_ROLE_VECTOR && top.role == VXS_ROLE_GROUP);
        for (size_t i = 0; i < count; i++) {
            size_t id = (size_t)ids[i];
            CHECK_BYTES(winds + 3 * i, speeds + 3 * id, 3 * sizeof(float));
            CHECK_BYTES(normals + 3 * i, speeds + 1 + 3 * id, 3 * sizeof(float));
            CHECK(sizes[i] == radii[id] && tops[i] == is_top[id]);
            CHECK_STRING(state.strings[states[i]], words[id % 4]);
        }
        test_bytes first = test_load("a.vdb");
        test_record_bytes(first.data, first.size);
        round_trip(read, test_codecs[codec]);
        CHECK_EQUAL(test_load("a.vdb").size, first.size);
        CHECK_BYTES(test_load("a.vdb").data, first.data, first.size);
    }
    CHECK_STRING(test_take_warnings(), "");
}

static void positions_are_exact_at_any_scale(void)
{
    static const double spans[][3] = {
        {0, 1e-9, 0}, {-1e30, 1e30, 0}, {1e6, 1e6 + 1, 0}, {7, 7, 0}, {-1, 1, 6.4e6}};
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(spans); i++) {
        for (size_t count = 1; count < 3000; count *= 50) {
            test_context("span %zu, %zu points", i, count);
            vxs_trimesh *cloud = numbered(make_cloud(
                test_cpu(1), (vxs_trimesh_data){
                                 .vertex_count = count,
                                 .origin = {spans[i][2]},
                                 .positions = random_floats(3 * count, spans[i][0], spans[i][1])}));
            check_positions(cloud, round_trip(cloud, VXS_CODEC_DEFAULT));
        }
    }
}

static void a_stray_point_does_not_change_the_voxels(void)
{
    const size_t count = 100000;
    test_enter_folder();
    float *positions = random_floats(3 * count, 0, 1);
    for (int pass = 0; pass < 2; pass++) {
        positions[0] = (float)(500 * pass);
        vxs_trimesh *cloud = make_cloud(
            test_cpu(1), (vxs_trimesh_data){.vertex_count = count, .positions = positions});
        double side = labels_of(round_trip(cloud, VXS_CODEC_NONE)).transform->matrix[0][0];
        CHECK_EXACT(side, 1.0 / 32); /* 3 points to a voxel */
    }
}

static const char *codec_after_writing(const char *codec, const float *values)
{
    vxs_metadata *storage = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(storage, &(vxs_metadata_entry){"vdb_type", "string", "vec3s", 5}));
    CHECK_OK(vxs_metadata_set(storage,
                              &(vxs_metadata_entry){"vdb_codec", "string", codec, strlen(codec)}));
    vxs_trimesh *cloud =
        make_cloud(test_cpu(1), (vxs_trimesh_data){.vertex_count = 1, .positions = values});
    cloud = with(cloud, (vxs_attribute){.name = "a", .channels = 3, .metadata = storage}, values);
    vxs_attribute desc;
    CHECK_BYTES(values_of(round_trip(cloud, VXS_CODEC_NONE), "a", &desc), values,
                3 * sizeof(float));
    return vxs_metadata_find(desc.metadata, "vdb_codec")->value;
}

static void a_codec_is_kept_only_while_it_loses_nothing(void)
{
    static const struct {
        const char *codec;
        float exact[3];
    } cases[] = {{"trnc", {0.5F, -2048, 0}},
                 {"ufxpt8", {0, 1, 0.2F}},
                 {"fxpt16", {-0.5F, 0.5F, 0.5F}},
                 {"uvec", {-1, 0, -0.0F}}};
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        CHECK_STRING(codec_after_writing(cases[i].codec, cases[i].exact), cases[i].codec);
        CHECK_STRING(codec_after_writing(cases[i].codec, (float[]){0.1234567F, 0, 0}), "null");
    }
}

static void types_and_names_that_openvdb_lacks_are_adapted(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    vxs_trimesh *cloud =
        make_cloud(device_mesh, (vxs_trimesh_data){.vertex_count = 1, .positions = (float[3]){0}});
    cloud =
        with(cloud, (vxs_attribute){.name = "P", .type = VXS_TYPE_UINT32}, &(uint32_t){UINT32_MAX});
    cloud = with(cloud, (vxs_attribute){.name = "a b", .type = VXS_TYPE_HALF}, &(uint16_t){0x3E00});
    cloud = with(cloud,
                 (vxs_attribute){
                     .name = "Cd", .type = VXS_TYPE_UINT8, .channels = 4, .role = VXS_ROLE_COLOR},
                 (uint8_t[]){0, 255, 128, 51});
    cloud = with(cloud, (vxs_attribute){.name = "pscale"}, &(float){-1});
    vxs_trimesh *read = round_trip(cloud, VXS_CODEC_DEFAULT);
    const char *warnings = test_take_warnings();
    CHECK(strstr(warnings, "is named \"a_b\"") && strstr(warnings, "not taken as the radii"));
    vxs_attribute desc;
    CHECK_EQUAL(*(int64_t *)values_of(read, "P0", &desc), UINT32_MAX);
    CHECK(*(float *)values_of(read, "a_b", &desc) == 1.5F);
    CHECK(*(float *)values_of(read, "pscale", &desc) == -1 && !info_of(read).has_radii);
    const float *color = values_of(read, "Cd", &desc);
    CHECK(desc.role == VXS_ROLE_COLOR && color[0] == 0 && color[1] == 1 && color[3] == 0.2F);
    CHECK_NEAR((double)color[2], 0.2158605, 1e-7);
}

static void clouds_and_volumes_share_a_file(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    const vxs_transform turned = {.matrix = {{0, 0.5, 0, 1}, {-2, 0, 0, 2}, {0, 0, 1, 3}}};
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"solver", "string", "flip", 4}));
    vxs_trimesh *cloud = numbered(
        make_cloud(device_mesh, (vxs_trimesh_data){.vertex_count = 2,
                                                   .positions = (float[]){9, 2, 3, -4, 5, 0.5F}}));
    vxs_grid *grid = test_model_grid(test_one_voxel_model("spray"), device_mesh);
    const vxs_file_entry entries[] = {
        {.points = labelled(
             cloud,
             (vxs_trimesh_labels){.name = "spray", .metadata = metadata, .transform = &turned})},
        {.grid = grid},
        {.points = make_cloud(device_mesh, (vxs_trimesh_data){0})}};
    CHECK_OK(vxs_file_write_entries("a.vdb", 3, entries, NULL));
    vxs_bytes bytes = {0};
    CHECK_OK(vxs_file_write_entries_memory(".vdb", 3, entries, NULL, &bytes));
    test_bytes saved = test_load("a.vdb");
    bool is_same = bytes.size == saved.size && memcmp(bytes.data, saved.data, saved.size) == 0;
    vxs_bytes_release(&bytes);
    CHECK(is_same);
    vxs_trimesh *read = read_points("a.vdb", 0, device_mesh), *none = NULL;
    check_positions(cloud, read);
    CHECK_STRING(labels_of(read).name, "spray");
    CHECK_STRING(vxs_metadata_find(labels_of(read).metadata, "solver")->value, "flip");
    CHECK_BYTES(labels_of(read).transform->matrix, turned.matrix, sizeof turned.matrix);
    test_check_grid(test_read_grid("a.vdb", 1, device_mesh), test_one_voxel_model("spray"));
    CHECK_STRING(labels_of(read_points("a.vdb", 2, device_mesh)).name, "points");

    vxs_file *file = test_open("a.vdb");
    CHECK_ERROR(vxs_file_read_trimesh(file, device_mesh, NULL, &none), VXS_ERROR_ARGUMENT,
                "2 point grids");
    CHECK_ERROR(vxs_file_read_points(file, 1, device_mesh, NULL, &none), VXS_ERROR_ARGUMENT,
                "not a point grid");
    CHECK_ERROR(vxs_file_write_entries("a.nvdb", 3, entries, NULL), VXS_ERROR_ARGUMENT,
                "holds no point grids");
    CHECK_ERROR(vxs_file_write_entries("b.vdb", 1, &(vxs_file_entry){grid, cloud}, NULL),
                VXS_ERROR_ARGUMENT, "both");
    vxs_transform fine = vxs_transform_uniform(1e-9);
    CHECK_ERROR(vxs_file_write_trimesh("b.vdb",
                                       labelled(cloud, (vxs_trimesh_labels){.transform = &fine}),
                                       &SIZED(vxs_write_options, .lenient = true)),
                VXS_ERROR_RANGE, "32-bit coordinates");
}

static void check_damage(test_bytes whole, size_t offset, uint8_t value, const char *words)
{
    uint8_t old = whole.data[offset];
    vxs_trimesh *cloud = NULL;
    whole.data[offset] = value;
    test_save("b.vdb", whole.data, whole.size);
    whole.data[offset] = old;
    CHECK_ERROR(vxs_file_read_points(test_open("b.vdb"), 0, test_cpu(1), NULL, &cloud),
                VXS_ERROR_FORMAT, words);
}

static void damage_is_named(void)
{
    enum { POSITIONS_BYTES = 1 + 24, ENDS_BYTES = 2048, HEADER_BYTES = 14, BEFORE_ENDS = 66 };
    test_enter_folder();
    round_trip(make_cloud(test_cpu(1),
                          (vxs_trimesh_data){.vertex_count = 2,
                                             .positions = (float[]){0, 0, 0, 0.1F, 0.2F, 0.3F}}),
               VXS_CODEC_NONE);
    test_bytes whole = test_load("a.vdb");
    size_t passes = test_locate_grid(whole, 0).buffers, name = test_offset_after(whole, "null") + 4;
    size_t ends = whole.size - POSITIONS_BYTES - ENDS_BYTES,
           header = ends - BEFORE_ENDS - HEADER_BYTES;
    check_damage(whole, passes, 4, "too few for 1 attributes");
    check_damage(whole, passes + 4, 9, "unknown flags");
    check_damage(whole, passes + 6, 9, "attributes; the limit is 1024");
    check_damage(whole, name, 'Q', "lack positions");
    check_damage(whole, name + 1, 1, "no array of its own");
    check_damage(whole, header + 9, 0x10, "are impossible");
    check_damage(whole, header + 10, 1, "wrong size for 2 points");
    check_damage(whole, ends, 9, "end before they begin");
    check_damage(whole, whole.size - POSITIONS_BYTES, 2, "wrong size or flag");
    whole.data[whole.size - 2] = 0xFF;
    check_damage(whole, whole.size - 1, 0x7F, "not a finite float");
}

TEST_MAIN(TEST_LARGE(a_cloud_comes_back_exactly), TEST_PLAIN(positions_are_exact_at_any_scale),
          TEST_PLAIN(a_stray_point_does_not_change_the_voxels),
          TEST_PLAIN(a_codec_is_kept_only_while_it_loses_nothing),
          TEST(types_and_names_that_openvdb_lacks_are_adapted),
          TEST(clouds_and_volumes_share_a_file), TEST_PLAIN(damage_is_named))
