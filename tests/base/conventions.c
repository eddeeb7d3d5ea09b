/* Statuses, messages, and structs that begin with their own size. */
#include "../support/test.h"

#include <pthread.h>
#include <stdio.h>

static void statuses_have_distinct_names(void)
{
    for (int status = VXS_OK; status <= VXS_ERROR_OTHER_RANK; status++) {
        const char *name = vxs_status_name((vxs_status)status);
        CHECK(name && *name);
        for (int other = status + 1; other <= VXS_ERROR_OTHER_RANK + 1; other++) {
            CHECK(strcmp(name, vxs_status_name((vxs_status)other)) != 0);
        }
    }
    CHECK_STRING(vxs_status_name(VXS_ERROR_MEMORY), "out of memory");
}

static void the_version_is_that_of_the_package(void)
{
    char of_headers[32];
    (void)snprintf(of_headers, sizeof of_headers, "%d.%d.%d", VXS_VERSION_MAJOR, VXS_VERSION_MINOR,
                   VXS_VERSION_PATCH);
    CHECK_STRING(of_headers, PACKAGE_VERSION);
    CHECK_STRING(vxs_version(), PACKAGE_VERSION);
}

static void *fail_on_another_thread(void *had_no_message)
{
    *(bool *)had_no_message = !*vxs_last_error();
    vxs_device_mesh *device_mesh = NULL;
    (void)vxs_device_mesh_create(&(vxs_device_mesh_options){.struct_size = 1}, &device_mesh);
    return NULL;
}

static void a_message_belongs_to_its_thread_and_outlasts_success(void)
{
    vxs_transform transform = vxs_transform_uniform(0);
    CHECK_ERROR(vxs_transform_check(&transform), VXS_ERROR_ARGUMENT, "");
    size_t size = strlen(vxs_last_error()) + 1;
    const char *message = memcpy(test_alloc(size, 1), vxs_last_error(), size);

    pthread_t thread;
    bool had_no_message = false;
    CHECK_EQUAL(pthread_create(&thread, NULL, fail_on_another_thread, &had_no_message), 0);
    CHECK_EQUAL(pthread_join(thread, NULL), 0);
    transform = vxs_transform_uniform(1);
    CHECK_OK(vxs_transform_check(&transform));
    CHECK(had_no_message);
    CHECK_STRING(vxs_last_error(), message);
}

static void releasing_null_does_nothing(void)
{
    const char *message = vxs_last_error();
    size_t length = strlen(message);
    vxs_device_mesh_release(NULL);
    vxs_array_release(NULL);
    vxs_grid_release(NULL);
    vxs_draft_release(NULL);
    vxs_metadata_release(NULL);
    CHECK_EQUAL(strlen(vxs_last_error()), length);
}

static vxs_device_mesh_options three_devices(void)
{
    return SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 3);
}

static void a_wrong_struct_size_is_refused(void)
{
    static const size_t sizes[] = {0, 1, sizeof(void *), SIZE_MAX};
    vxs_device_mesh_options options = three_devices();
    vxs_device_mesh *device_mesh = test_make_device_mesh(&options);
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        vxs_device_mesh_info info = {.struct_size = sizes[i]};
        CHECK_ERROR(vxs_device_mesh_describe(device_mesh, &info), VXS_ERROR_ARGUMENT,
                    "struct_size");
        vxs_device_mesh *refused = device_mesh;
        options.struct_size = sizes[i];
        CHECK_ERROR(vxs_device_mesh_create(&options, &refused), VXS_ERROR_ARGUMENT, "struct_size");
        CHECK(!refused);
    }
}

static void every_call_checks_struct_size(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_model_grid(test_model_random(&(test_recipe){.reach = 1}), device_mesh);
    vxs_array *array = test_make_array(device_mesh, 1, 1, NULL);
    vxs_grid *result = NULL;
    vxs_draft *draft = NULL;
    void *unset = test_alloc(1, 4096);
    float value = 0;
#define CHECK_REFUSED(call) CHECK_ERROR(call, VXS_ERROR_ARGUMENT, "struct_size")
    CHECK_REFUSED(vxs_device_mesh_describe_device(device_mesh, 0, unset));
    CHECK_REFUSED(vxs_array_segment(array, 0, unset));
    CHECK_REFUSED(vxs_array_create(device_mesh, 1, 1, unset, &array));
    CHECK_REFUSED(vxs_grid_from_voxels(device_mesh, NULL, unset, &result));
    CHECK_REFUSED(
        vxs_grid_from_voxels(device_mesh, unset, &SIZED(vxs_voxels, .count = 0), &result));
    CHECK_REFUSED(vxs_grid_from_dense(device_mesh, NULL, unset, &value, &result));
    CHECK_REFUSED(vxs_grid_to_dense(grid, unset, &value, NULL));
    CHECK_REFUSED(vxs_draft_from_layout(device_mesh, NULL, unset, &draft));
    CHECK_REFUSED(vxs_draft_from_grid(grid, unset, &draft));
    CHECK_REFUSED(vxs_grid_describe(grid, unset));
    CHECK_REFUSED(vxs_grid_relabel(grid, unset, &result));
    CHECK_REFUSED(vxs_grid_segment(grid, 0, 0, unset));
    CHECK_REFUSED(vxs_grid_statistics(grid, unset));
    CHECK_REFUSED(vxs_grid_compare(grid, grid, unset));
    CHECK_REFUSED(vxs_shape_sphere(device_mesh, 1, unset, &result));
    CHECK_REFUSED(vxs_grid_dilate(grid, 1, unset, &result));
    CHECK_REFUSED(vxs_grid_blur(grid, (vxs_length){1, true}, unset, &result));
}

TEST_MAIN(TEST_PLAIN(statuses_have_distinct_names), TEST_PLAIN(the_version_is_that_of_the_package),
          TEST_PLAIN(a_message_belongs_to_its_thread_and_outlasts_success),
          TEST_PLAIN(releasing_null_does_nothing), TEST_PLAIN(a_wrong_struct_size_is_refused),
          TEST(every_call_checks_struct_size))
