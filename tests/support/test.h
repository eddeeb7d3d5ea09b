/* The test harness. A program is a table of cases, and each case runs on every machine.
 *
 *     static void dilating_by_zero_changes_nothing(vxs_device_mesh *device_mesh)
 *     {
 *         test_model *model = test_model_random(&(test_recipe){.seed = 1});
 *         vxs_grid *grid = MAKE_GRID(vxs_grid_dilate, test_model_grid(model, device_mesh), 0,
 * NULL); test_record_grid(grid); test_check_grid(grid, model);
 *     }
 *
 *     TEST_MAIN(TEST(dilating_by_zero_changes_nothing))
 *
 * A failed check ends the case at once, so checks belong on the case's own thread.
 */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include <voxspan/voxspan.h>

#include <math.h>
#include <string.h>

#include "listeners.h"
#include "model.h"
#include "random.h"

#define TEST_COUNT(array) (sizeof(array) / sizeof(__typeof__(*(array))))

/* An options struct with its size filled in: &SIZED(vxs_dense, .box = box). */
#define SIZED(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})

/* Cases */

typedef enum test_scope {
    TEST_EVERY_MACHINE,
    TEST_LARGE_MACHINES, /* only the few that are marked for large cases */
    TEST_HEAVY_MACHINES, /* the same, and none under VOXSPAN_TEST_SKIP_HEAVY */
    TEST_NO_MACHINE      /* once, without a device mesh */
} test_scope;

typedef struct test_case {
    const char *name;
    void (*run)(vxs_device_mesh *device_mesh);
    void (*run_plain)(void);
    test_scope scope;
} test_case;

#define TEST(function)                                                                             \
    {                                                                                              \
#function, function, NULL, TEST_EVERY_MACHINE                                              \
    }
#define TEST_LARGE(function)                                                                       \
    {                                                                                              \
#function, function, NULL, TEST_LARGE_MACHINES                                             \
    }
/* A large case that takes seconds under the sanitizers, and reaches no code that others miss. */
#define TEST_HEAVY(function)                                                                       \
    {                                                                                              \
#function, function, NULL, TEST_HEAVY_MACHINES                                             \
    }
#define TEST_PLAIN(function)                                                                       \
    {                                                                                              \
#function, NULL, function, TEST_NO_MACHINE                                                 \
    }

#define TEST_MAIN(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        static const test_case cases[] = {__VA_ARGS__};                                            \
        return test_main(cases, TEST_COUNT(cases));                                                \
    }

int test_main(const test_case *cases, size_t count);

/* Whether no machine has passed this case yet. Later ones must match its recorded bits, so a slow
 * comparison with a reference is needed only here. */
bool test_is_first_machine(void);

/* The current machine's options, for a case that makes a variant of its device mesh. */
vxs_device_mesh_options test_machine_options(void);

/* What the case's device mesh has warned of since the last call, one warning a line. */
const char *test_take_warnings(void);

vxs_device_mesh_info test_describe(vxs_device_mesh *device_mesh);

/* Checks */

#define TEST_HERE __FILE__, __LINE__

_Noreturn void test_fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void test_skip(const char *reason);

/* Says what the case is doing, should it fail. Lasts until the next call. */
void test_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

void test_check_status_at(const char *file, int line, const char *call, vxs_status status,
                          vxs_status expected, const char *words);
void test_check_equal_at(const char *file, int line, const char *text, int64_t value,
                         int64_t expected);
void test_check_near_at(const char *file, int line, const char *text, double value, double expected,
                        double tolerance);
void test_check_string_at(const char *file, int line, const char *text, const char *value,
                          const char *expected);
void test_check_bytes_at(const char *file, int line, const char *text, const void *bytes,
                         const void *expected, size_t size);

#define FAIL(...) test_fail_at(TEST_HERE, __VA_ARGS__)
#define CHECK_THAT(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s is false", #condition)
#define CHECK_OK(call) test_check_status_at(TEST_HERE, #call, call, VXS_OK, "")
/* The call fails with that status, and its message contains the words. */
#define CHECK_ERROR(call, status, words) test_check_status_at(TEST_HERE, #call, call, status, words)
#define CHECK_EQUAL(value, expected)                                                               \
    test_check_equal_at(TEST_HERE, #value, (int64_t)(value), (int64_t)(expected))
/* Two NaNs, or two like infinities, are near. */
#define CHECK_NEAR(value, expected, tolerance)                                                     \
    test_check_near_at(TEST_HERE, #value, (double)(value), (double)(expected), tolerance)
#define CHECK_EXACT(value, expected) CHECK_NEAR(value, expected, 0)
#define CHECK_STRING(value, expected) test_check_string_at(TEST_HERE, #value, value, expected)
#define CHECK_BYTES(bytes, expected, size)                                                         \
    test_check_bytes_at(TEST_HERE, #bytes, bytes, expected, size)

/* Records: the case fails unless every machine records the same bits. */

void test_record_bytes_at(const char *file, int line, const char *what, const void *bytes,
                          size_t size);
void test_record_grid_at(const char *file, int line, const vxs_grid *grid);

#define test_record_bytes(bytes, size) test_record_bytes_at(TEST_HERE, #bytes, bytes, size)
/* Validates the grid, and records its leaves, tiles, description and statistics. */
#define test_record_grid(grid) test_record_grid_at(TEST_HERE, grid)

/* Things that the harness releases when the case ends, latest first */

void test_defer(void (*release)(void *thing), void *thing);

/* Releases the latest of them now. False if there is none. */
bool test_release_latest(void);

/* Zeroed memory. */
void *test_alloc(size_t count, size_t size);

vxs_grid *test_own_grid(vxs_grid *grid);
vxs_device_mesh *test_own_device_mesh(vxs_device_mesh *device_mesh);
vxs_device_mesh *test_make_device_mesh(const vxs_device_mesh_options *options);
vxs_array *test_make_array(vxs_device_mesh *device_mesh, uint64_t count, size_t element_size,
                           const vxs_array_options *options);
vxs_metadata *test_make_metadata(const vxs_metadata *source);

/* Calls a function whose last parameter receives a grid, checks it, and yields that grid. */
#define MAKE_GRID(...) MAKE_GRID_NUMBERED(__COUNTER__, __VA_ARGS__)
#define MAKE_GRID_NUMBERED(number, ...) MAKE_GRID_INTO(number, __VA_ARGS__)
#define MAKE_GRID_INTO(number, function, ...)                                                      \
    __extension__({                                                                                \
        vxs_grid *made_##number = NULL;                                                            \
        test_check_status_at(TEST_HERE, #function, function(__VA_ARGS__, &made_##number), VXS_OK,  \
                             "");                                                                  \
        test_own_grid(made_##number);                                                              \
    })

/* Grids */

vxs_grid_desc test_grid_desc(const vxs_grid *grid);
vxs_statistics test_grid_statistics(const vxs_grid *grid);

/* Fails unless the grid has the model's bytes and state at every coordinate, however stored. */
void test_check_grid_at(const char *file, int line, const vxs_grid *grid, const test_model *model);
#define test_check_grid(grid, model) test_check_grid_at(TEST_HERE, grid, model)

#endif
