#include "attributes.h"

static void drop_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

vxs_trimesh *test_own_trimesh(vxs_trimesh *trimesh)
{
    test_defer(drop_trimesh, trimesh);
    return trimesh;
}

vxs_trimesh *test_points(vxs_device_mesh *device_mesh, const float *positions, uint64_t count)
{
    return MAKE_TRIMESH(vxs_trimesh_create, device_mesh,
                        &SIZED(vxs_trimesh_data, .vertex_count = count, .positions = positions));
}

vxs_trimesh *test_with_attribute(const vxs_trimesh *trimesh, vxs_attribute desc, const void *values)
{
    desc.struct_size = sizeof desc;
    return MAKE_TRIMESH(vxs_trimesh_set_attribute, trimesh, &desc, values, VXS_MEMORY_HOST);
}

vxs_trimesh_info test_trimesh_info(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_trimesh_describe(trimesh, &info));
    return info;
}

static vxs_attribute describe(const vxs_trimesh *trimesh, size_t position)
{
    vxs_attribute desc = {.struct_size = sizeof desc};
    CHECK_OK(vxs_trimesh_describe_attribute(trimesh, position, &desc));
    return desc;
}

static size_t bytes_of(const vxs_trimesh *trimesh, vxs_attribute desc)
{
    return test_trimesh_info(trimesh).vertex_count * desc.channels *
           vxs_type_info_of(desc.type)->size;
}

void *test_attribute_values(const vxs_trimesh *trimesh, vxs_attribute expected)
{
    size_t position = 0;
    CHECK_OK(vxs_trimesh_find_attribute(trimesh, expected.name, &position));
    vxs_attribute desc = describe(trimesh, position);
    CHECK_THAT(desc.type == expected.type && desc.role == expected.role &&
                   desc.channels == (expected.channels ? expected.channels : 1),
               "'%s' is %s x %u, %s", desc.name, vxs_type_info_of(desc.type)->name, desc.channels,
               vxs_role_name(desc.role));
    void *values = test_alloc(bytes_of(trimesh, desc) + 1, 1);
    CHECK_OK(vxs_trimesh_read_attribute(
        trimesh, position, 0, test_trimesh_info(trimesh).vertex_count, values, VXS_MEMORY_HOST));
    return values;
}

void test_check_same_attributes(const vxs_trimesh *trimesh, const vxs_trimesh *expected)
{
    CHECK_EQUAL(vxs_trimesh_attribute_count(trimesh), vxs_trimesh_attribute_count(expected));
    CHECK_EQUAL(test_trimesh_info(trimesh).vertex_count, test_trimesh_info(expected).vertex_count);
    for (size_t i = 0; i < vxs_trimesh_attribute_count(expected); i++) {
        vxs_attribute own = describe(trimesh, i), wanted = describe(expected, i);
        test_context("the attribute '%s'", wanted.name);
        CHECK_STRING(own.name, wanted.name);
        CHECK_EQUAL(own.string_count, wanted.string_count);
        for (size_t k = 0; k < own.string_count; k++) {
            CHECK_STRING(own.strings[k], wanted.strings[k]);
        }
        CHECK_BYTES(test_attribute_values(trimesh, wanted), test_attribute_values(expected, wanted),
                    bytes_of(expected, wanted));
    }
}

static void *random_values(vxs_attribute desc, size_t count, test_random *random)
{
    void *values = test_alloc(count + 1, sizeof(double));
    test_random_bytes(random, values, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        if (desc.type == VXS_TYPE_FLOAT) {
            ((float *)values)[i] =
                (float)ldexp(test_random_real(random, -1, 1), test_random_int(random, -30, 30));
        } else if (desc.type == VXS_TYPE_DOUBLE) {
            ((double *)values)[i] = test_random_real(random, -9, 9);
        } else if (desc.type == VXS_TYPE_HALF) {
            ((uint16_t *)values)[i] &= 0xBFFF; /* finite */
        } else if (desc.type == VXS_TYPE_BOOL) {
            ((uint8_t *)values)[i] &= 1;
        } else if (desc.string_count) {
            ((uint32_t *)values)[i] %= (uint32_t)desc.string_count;
        } else if (strcmp(desc.name, "id") == 0) {
            ((int64_t *)values)[i] /= 4096; /* which doubles hold */
        }
    }
    return values;
}

vxs_trimesh *test_with_every_attribute(vxs_trimesh *trimesh, uint64_t seed)
{
    static const char *const strings[] = {"", "two words", "100%41\nend_header\n", "é"};
    const vxs_attribute descs[] = {
        {.name = "v", .channels = 3, .role = VXS_ROLE_VECTOR},
        {.name = "Cd", .channels = 4, .role = VXS_ROLE_COLOR},
        {.name = "tint", .type = VXS_TYPE_UINT8, .channels = 3, .role = VXS_ROLE_COLOR},
        {.name = "N", .channels = 3, .role = VXS_ROLE_NORMAL},
        {.name = "target", .type = VXS_TYPE_DOUBLE, .channels = 3, .role = VXS_ROLE_POSITION},
        {.name = "wet", .type = VXS_TYPE_BOOL, .channels = 1, .role = VXS_ROLE_GROUP},
        {.name = "kind",
         .type = VXS_TYPE_UINT32,
         .channels = 2,
         .role = VXS_ROLE_STRING,
         .string_count = 4,
         .strings = strings},
        {.name = "id", .type = VXS_TYPE_INT64, .channels = 1},
        {.name = "hash", .type = VXS_TYPE_INT64, .channels = 1},
        {.name = "uv", .type = VXS_TYPE_HALF, .channels = 2},
        {.name = "i8", .type = VXS_TYPE_INT8, .channels = 5},
        {.name = "i16", .type = VXS_TYPE_INT16, .channels = 1},
        {.name = "u16", .type = VXS_TYPE_UINT16, .channels = 1},
        {.name = "i32", .type = VXS_TYPE_INT32, .channels = 3},
    };
    test_random random = {seed};
    for (size_t i = 0; i < TEST_COUNT(descs); i++) {
        size_t count = test_trimesh_info(trimesh).vertex_count * descs[i].channels;
        trimesh = test_with_attribute(trimesh, descs[i], random_values(descs[i], count, &random));
    }
    return trimesh;
}
