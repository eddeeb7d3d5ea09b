/* Trimeshes with attributes. Everything here lasts until the end of the case. */
#ifndef TEST_SUPPORT_ATTRIBUTES_H
#define TEST_SUPPORT_ATTRIBUTES_H

#include "test.h"

vxs_trimesh *test_own_trimesh(vxs_trimesh *trimesh);

/* As MAKE_GRID. */
#define MAKE_TRIMESH(...) MAKE_TRIMESH_NUMBERED(__COUNTER__, __VA_ARGS__)
#define MAKE_TRIMESH_NUMBERED(number, ...) MAKE_TRIMESH_INTO(number, __VA_ARGS__)
#define MAKE_TRIMESH_INTO(number, function, ...)                                                   \
    __extension__({                                                                                \
        vxs_trimesh *made_##number = NULL;                                                         \
        CHECK_OK(function(__VA_ARGS__, &made_##number));                                           \
        test_own_trimesh(made_##number);                                                           \
    })

vxs_trimesh *test_points(vxs_device_mesh *device_mesh, const float *positions, uint64_t count);

/* The description needs no struct_size. */
vxs_trimesh *test_with_attribute(const vxs_trimesh *trimesh, vxs_attribute desc,
                                 const void *values);

vxs_trimesh_info test_trimesh_info(const vxs_trimesh *trimesh);

/* Checks the type, channels and role of the attribute of that name, and reads it. */
void *test_attribute_values(const vxs_trimesh *trimesh, vxs_attribute expected);

/* Compares their order, descriptions, strings and bytes. */
void test_check_same_attributes(const vxs_trimesh *trimesh, const vxs_trimesh *expected);

/* Adds a seeded attribute of every type and role. */
vxs_trimesh *test_with_every_attribute(vxs_trimesh *trimesh, uint64_t seed);

/* Descriptions: a name, or a colour's channels, and then any other members. */
#define PLAIN(...) ((vxs_attribute){.name = __VA_ARGS__})
#define VECTOR(...) PLAIN(__VA_ARGS__, .channels = 3, .role = VXS_ROLE_VECTOR)
#define COLOR(...) PLAIN("Cd", .role = VXS_ROLE_COLOR, .channels = __VA_ARGS__)

#define CHECK_VALUES(trimesh, desc, type, ...)                                                     \
    CHECK_BYTES(test_attribute_values(trimesh, desc), ((type[]){__VA_ARGS__}),                     \
                sizeof((type[]){__VA_ARGS__}))

#endif
