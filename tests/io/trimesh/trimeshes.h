/* Files of triangles and points for tests. Everything here lasts until the end of the case. */
#ifndef TEST_IO_TRIMESHES_H
#define TEST_IO_TRIMESHES_H

#include "../files.h"

#include <stdio.h>

/* A format with one of its encodings. */
typedef struct test_form {
    const char *path;
    vxs_encoding encoding;
    uint32_t holds;
} test_form;

enum { TEST_FORMS = 11 };
extern const test_form test_forms[TEST_FORMS];

/* Enters a new folder, and makes a device mesh whose warnings go to test_take_warning. */
vxs_device_mesh *test_begin_trimesh_case(void);

/* The latest warning since the last call, or "". */
const char *test_take_warning(void);

vxs_trimesh *test_keep_trimesh(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data);
vxs_status test_write_form(const test_form *form, const vxs_trimesh *trimesh);

/* Reads a file into host arrays. data may be NULL. */
vxs_status test_try_trimesh(const char *path, vxs_device_mesh *device_mesh, vxs_trimesh_data *data);
vxs_status test_try_trimesh_with(const char *path, vxs_device_mesh *device_mesh,
                                 const vxs_read_options *options, vxs_trimesh_data *data);
vxs_trimesh_data test_load_trimesh(const char *path, vxs_device_mesh *device_mesh);

/* Saves the text under that path first. */
vxs_trimesh_data test_parse_trimesh(const char *path, const char *text,
                                    vxs_device_mesh *device_mesh);

/* Compares bits. */
void test_check_same_data(const vxs_trimesh_data *data, const vxs_trimesh_data *expected);

/* Twice a triangle's area, as a vector. */
void test_area_vector(const vxs_trimesh_data *data, uint64_t triangle, double area[3]);

#endif
