#include "common.h"

static void release_expression(void *expression)
{
    vxs_expression_release(expression);
}

vxs_expression *compiled_in(const char *text, const vxs_expression_scope *scope)
{
    vxs_expression *expression = NULL;
    test_context("%.200s", text);
    CHECK_OK(vxs_expression_compile_in(text, scope, NULL, &expression));
    test_defer(release_expression, expression);
    return expression;
}

vxs_expression *compiled(const char *text)
{
    return compiled_in(text, NULL);
}

vxs_grid *calculated(const vxs_grid *grid, const char *text)
{
    return MAKE_GRID(vxs_grid_calculate, grid, compiled(text), NULL);
}

vxs_grid *kept(const vxs_grid *grid, const char *text)
{
    return MAKE_GRID(vxs_grid_keep, grid, compiled(text), NULL);
}

vxs_grid *classed(const vxs_grid *grid, vxs_grid_class grid_class)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.grid_class = grid_class;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

float value_at(const vxs_grid *grid, vxs_coord at)
{
    float value[VXS_MAX_CHANNELS];
    CHECK_OK(vxs_grid_get_voxels(grid, 1, &at, value, NULL, VXS_MEMORY_HOST));
    return value[0];
}

float channel_at(const test_model *model, vxs_coord at, uint32_t channel)
{
    return (float)test_model_number(model, test_model_at(model, at).value,
                                    channel % model->desc.channels);
}

typedef struct comparison {
    const test_model *found;
    reference *expect;
    const test_model *const *inputs;
    int variant;
} comparison;

static void compare_at(const comparison *work, vxs_coord at)
{
    float expected[VXS_MAX_CHANNELS] = {0};
    bool active = work->expect(work->inputs, work->variant, at, expected);
    CHECK_THAT(test_model_at(work->found, at).active == active,
               "voxel (%d, %d, %d) has the wrong state", at.x, at.y, at.z);
    for (uint32_t c = 0; c < work->found->desc.channels; c++) {
        float value = channel_at(work->found, at, c);
        CHECK_THAT(value == expected[c] || (isnan(value) && isnan(expected[c])),
                   "channel %u of voxel (%d, %d, %d) is %.9g, not %.9g", c, at.x, at.y, at.z,
                   (double)value, (double)expected[c]);
    }
}

static void compare_over(const comparison *work, const test_model *model)
{
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        compare_at(work, test_leaf_coord(model->origins[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS));
    }
    for (size_t i = 0; i < model->tile_count; i += 1 + model->tile_count / 500) {
        vxs_coord low = model->tiles[i].origin;
        int32_t side = (int32_t)model->tiles[i].side;
        const int32_t steps[] = {-1, 0, side - 1, side};
        for (int j = 0; j < 64; j++) {
            compare_at(work, (vxs_coord){low.x + steps[j / 16], low.y + steps[j / 4 % 4],
                                         low.z + steps[j % 4]});
        }
    }
}

void check_against(const vxs_grid *grid, reference *expect, const test_model *const inputs[2],
                   int variant)
{
    test_record_grid(grid);
    if (!test_is_first_machine()) {
        return;
    }
    comparison work = {test_model_read(grid), expect, inputs, variant};
    compare_over(&work, work.found);
    for (size_t i = 0; i < 2 && inputs[i]; i++) {
        compare_over(&work, inputs[i]);
    }
    for (int32_t i = 0; i < 2000; i++) {
        int32_t reach = 16 << i % 10;
        compare_at(&work,
                   (vxs_coord){i * 7919 % (2 * reach) - reach, i * 104729 % (2 * reach) - reach,
                               i * 611953 % (2 * reach) - reach});
    }
}

static vxs_grid *small_grid(vxs_device_mesh *device_mesh, uint64_t seed)
{
    test_recipe recipe = {.seed = seed, .channels = 3, .active_tiles = 8, .inactive_tiles = 8};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

void check_memory_limits(work_on *work)
{
    vxs_device_mesh_options options = SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU,
                                            .threads = 1, .max_memory = 64 << 20);
    vxs_device_mesh *device_mesh = test_make_device_mesh(&options);
    vxs_grid *a = small_grid(device_mesh, 1);
    vxs_grid *b = small_grid(device_mesh, 2);
    uint64_t spare = options.max_memory - test_describe(device_mesh).used_bytes;
    int failures = 0;
    for (uint64_t room = 1024;; room += room / 16, failures++) {
        /* Small pieces leave any amount of room, where one array would round to pages. */
        CHECK(room < spare);
        while (options.max_memory - test_describe(device_mesh).used_bytes < room) {
            CHECK(test_release_latest());
        }
        for (uint64_t piece = 1 << 21; piece >= 512; piece /= 8) {
            while (options.max_memory - test_describe(device_mesh).used_bytes >= room + piece) {
                test_make_array(device_mesh, piece, 1, NULL);
            }
        }
        uint64_t used = test_describe(device_mesh).used_bytes;
        vxs_grid *result = a;
        vxs_status status = work(a, b, NULL, &result);
        if (status == VXS_OK) {
            vxs_grid_release(result);
            break;
        }
        CHECK_ERROR(status, VXS_ERROR_MEMORY, "memory");
        CHECK(!result);
        CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
    }
    CHECK(failures > 20);
}

void check_cancelling(vxs_device_mesh *device_mesh, work_on *work)
{
    vxs_grid *a = small_grid(device_mesh, 1);
    vxs_grid *b = small_grid(device_mesh, 2);
    vxs_grid *result = NULL;
    int allowed = 0;
    for (; !result; allowed++) {
        int left = allowed;
        vxs_status status =
            work(a, b, &SIZED(vxs_arithmetic_options, .progress = test_countdown(&left)), &result);
        CHECK_EQUAL(status, left < 0 ? VXS_ERROR_CANCELLED : VXS_OK);
    }
    vxs_grid_release(result);
    CHECK(allowed > 2);
}
