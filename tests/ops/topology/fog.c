/* Eroding, pruning, clipping and components, against dense references. */
#include "../../support/samples.h"

#include <stdlib.h>

#define INDEX(i)                                                                                   \
    {                                                                                              \
        i, true                                                                                    \
    }
#define WORLD(x)                                                                                   \
    {                                                                                              \
        x, false                                                                                   \
    }

static const uint32_t neighbourhoods[] = {6, 18, 26};

/* The states in a box, whose outermost layer is inactive. */
typedef struct dense {
    vxs_box box;
    size_t volume, offset_count;
    ptrdiff_t offsets[26];
    uint8_t *active;
} dense;

static dense dense_of(const test_model *model, int axes)
{
    dense made = {.box = test_box_grown(test_model_box(model), (vxs_coord){1, 1, 1})};
    made.volume = test_box_volume(made.box);
    made.active = test_alloc(made.volume, 1);
    for (size_t i = 0; i < made.volume; i++) {
        made.active[i] = test_model_at(model, test_box_coord(made.box, i)).active;
    }
    ptrdiff_t ny = made.box.max.y - made.box.min.y + 1;
    ptrdiff_t nz = made.box.max.z - made.box.min.z + 1;
    for (size_t i = 0; i < 27; i++) {
        vxs_coord d = test_box_coord(test_cube(-1, 1), i);
        if (i != 13 && abs(d.x) + abs(d.y) + abs(d.z) <= axes) {
            made.offsets[made.offset_count++] = (d.x * ny + d.y) * nz + d.z;
        }
    }
    return made;
}

/* The grid has the states in the box, and the model's values except where those are erased. */
static void check_box(const vxs_grid *grid, const test_model *model, vxs_box box,
                      const uint8_t *active, const uint8_t *erased)
{
    const test_model *found = test_model_read(grid);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_voxel voxel = test_model_at(found, at);
        const void *value =
            erased && erased[i] ? model->desc.background : test_model_at(model, at).value;
        CHECK_THAT(voxel.active == active[i] && !memcmp(voxel.value, value, model->value_size),
                   "voxel (%d, %d, %d) is wrong", at.x, at.y, at.z);
    }
}

static vxs_difference difference_of(const vxs_grid *a, const vxs_grid *b)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(a, b, &difference));
    return difference;
}

/* Cells of 8, most of them active tiles, and the rest background or leaves of a given density. */
static test_model *blocky_model(uint64_t seed, uint32_t tiles_in_100, uint32_t voxels_in_1000)
{
    test_random random = {seed};
    test_model *model = test_float_model(0.5F);
    for (size_t cell = 0; cell < 125; cell++) {
        vxs_coord at = test_box_coord(test_cube(-2, 2), cell);
        vxs_coord origin = {8 * at.x, 8 * at.y, 8 * at.z};
        uint64_t kind = test_random_bits(&random) % 100;
        if (kind < tiles_in_100) {
            test_model_add_tile(model, (vxs_tile){origin, 8, 1}, &(float){(float)cell});
        }
        for (size_t i = 0; i < 512 && kind >= tiles_in_100 && kind % 3; i++) {
            if (test_random_bits(&random) % 1000 < voxels_in_1000) {
                test_model_set(model, test_leaf_coord(origin, i), &(float){(float)i}, true);
            }
        }
    }
    return model;
}

static void erode_once(dense *states)
{
    uint8_t *next = test_alloc(states->volume, 1);
    for (size_t i = 0; i < states->volume; i++) {
        next[i] = states->active[i];
        for (size_t k = 0; k < states->offset_count && next[i]; k++) {
            next[i] = states->active[(ptrdiff_t)i + states->offsets[k]];
        }
    }
    states->active = next;
}

static void check_erosion(vxs_device_mesh *device_mesh, const test_model *model, int axes,
                          uint32_t most)
{
    vxs_grid *grid = test_model_grid(model, device_mesh);
    dense states = test_is_first_machine() ? dense_of(model, axes) : (dense){0};
    for (uint32_t steps = 1, done = 0; steps <= most; steps *= 3) {
        test_context("%u steps along %d axes", steps, axes);
        vxs_grid *eroded =
            MAKE_GRID(vxs_grid_erode, grid, steps,
                      &SIZED(vxs_morphology_options, .neighbours = neighbourhoods[axes - 1]));
        test_record_grid(eroded);
        for (; states.active && done < steps; done++) {
            erode_once(&states);
        }
        if (states.active) {
            check_box(eroded, model, states.box, states.active, NULL);
            CHECK(difference_of(grid, eroded).same_bits);
        }
    }
}

static void leaves_and_tiles_erode(vxs_device_mesh *device_mesh)
{
    for (int axes = 1; axes <= 3; axes++) {
        check_erosion(device_mesh, blocky_model((uint64_t)axes, 90, 998), axes, 9);
        check_erosion(device_mesh, blocky_model((uint64_t)axes, 0, 990), axes, 1);
    }
}

/* Labels from 1 up, with each one's size and first voxel in tree order. */
static size_t flood(const dense *states, uint32_t *labels, uint64_t *sizes, vxs_coord *firsts)
{
    size_t *queue = test_alloc(states->volume, sizeof *queue);
    uint32_t count = 0;
    for (size_t seed = 0; seed < states->volume; seed++) {
        if (!states->active[seed] || labels[seed]) {
            continue;
        }
        size_t queued = 1;
        queue[0] = seed;
        labels[seed] = ++count;
        firsts[count] = test_box_coord(states->box, seed);
        for (size_t next = 0; next < queued; next++) {
            vxs_coord at = test_box_coord(states->box, queue[next]);
            firsts[count] = test_tree_order(at, firsts[count]) < 0 ? at : firsts[count];
            for (size_t k = 0; k < states->offset_count; k++) {
                size_t other = (size_t)((ptrdiff_t)queue[next] + states->offsets[k]);
                if (states->active[other] && !labels[other]) {
                    labels[other] = count;
                    queue[queued++] = other;
                }
            }
        }
        sizes[count] = queued;
    }
    return count;
}

static void check_components(vxs_device_mesh *device_mesh, const test_model *model, int axes)
{
    enum { MOST = 8192 };
    test_context("%d axes", axes);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_components_options options =
        SIZED(vxs_components_options, .neighbours = neighbourhoods[axes - 1]);
    uint64_t *found = test_alloc(MOST, sizeof *found);
    uint64_t count = 0;
    CHECK_OK(vxs_grid_components(grid, &options, MOST, found, &count));
    CHECK(count > 0 && count <= MOST);
    test_record_bytes(found, count * sizeof *found);
    options.keep = count / 2 + 1;
    vxs_grid *kept = MAKE_GRID(vxs_grid_keep_components, grid, &options);
    test_record_grid(kept);
    if (!test_is_first_machine()) {
        return;
    }
    dense states = dense_of(model, axes);
    uint32_t *labels = test_alloc(states.volume, sizeof *labels);
    uint64_t *sizes = test_alloc(states.volume, sizeof *sizes);
    vxs_coord *firsts = test_alloc(states.volume, sizeof *firsts);
    CHECK_EQUAL(count, flood(&states, labels, sizes, firsts));
    uint64_t *ranks = test_alloc(count + 1, sizeof *ranks);
    for (size_t a = 1; a <= count; a++) {
        for (size_t b = 1; b <= count; b++) {
            ranks[a] += sizes[b] > sizes[a] ||
                        (sizes[b] == sizes[a] && test_tree_order(firsts[b], firsts[a]) < 0);
        }
        CHECK_EQUAL(found[ranks[a]], sizes[a]);
    }
    uint8_t *erased = test_alloc(states.volume, 1);
    for (size_t i = 0; i < states.volume; i++) {
        erased[i] = ranks[labels[i]] >= options.keep;
        states.active[i] &= !erased[i];
    }
    check_box(kept, model, states.box, states.active, erased);
}

static void components_match_a_flood(vxs_device_mesh *device_mesh)
{
    for (int axes = 1; axes <= 3; axes++) {
        check_components(device_mesh, blocky_model(4, 15, 60), axes);
        check_components(device_mesh, blocky_model(5, 0, 80), axes);
    }
    check_components(device_mesh, blocky_model(6, 15, 0), 2);
}

static void check_clip(vxs_device_mesh *device_mesh, const test_model *model,
                       const vxs_length min[3], const vxs_length max[3])
{
    vxs_grid *clipped =
        MAKE_GRID(vxs_grid_clip, test_model_grid(model, device_mesh), min, max, NULL);
    test_record_grid(clipped);
    if (!test_is_first_machine()) {
        return;
    }
    vxs_transform transform = *test_grid_desc(clipped).transform;
    vxs_box box = test_cube(-24, 23);
    uint8_t *active = test_alloc(test_box_volume(box), 1);
    uint8_t *erased = test_alloc(test_box_volume(box), 1);
    uint64_t count = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double place[2][3] = {{0}, {at.x, at.y, at.z}};
        vxs_transform_to_world(&transform, place[1], place[0]);
        for (int axis = 0; axis < 3; axis++) {
            erased[i] |= place[min[axis].in_voxels][axis] < min[axis].value - 1e-9 ||
                         place[max[axis].in_voxels][axis] > max[axis].value + 1e-9;
        }
        active[i] = !erased[i] && test_model_at(model, at).active;
        count += active[i];
    }
    check_box(clipped, model, box, active, erased);
    CHECK(count > 0);
    CHECK_EQUAL(test_grid_statistics(clipped).active_voxels, count);
}

static void a_voxels_centre_decides_a_clip(vxs_device_mesh *device_mesh)
{
    static const vxs_transform transforms[] = {
        {.matrix = {{0, -0.1, 0, 0.3}, {0.1, 0, 0, 0}, {0, 0, 0.2, 0}}},
        {.matrix = {{0.08, -0.06, 0, 0.03}, {0.06, 0.08, 0.01, 0}, {0, 0, 0.1, 0}}},
        {VXS_TRANSFORM_FRUSTUM,
         {{4, 0, 0, 0}, {0, 4, 0, 0}, {0, 0, 1, -2}},
         {{-20, -20, -20}, {20, 20, 20}, 0.5, 4}}};
    const vxs_length min[3] = {WORLD(-0.7), WORLD(-1.1), INDEX(-9.5)};
    const vxs_length max[3] = {WORLD(1.2), WORLD(0.6), WORLD(1.4)};
    for (size_t i = 0; i < TEST_COUNT(transforms); i++) {
        test_context("transform %zu", i);
        test_recipe recipe = {
            .seed = i, .active_tiles = 4096, .inactive_tiles = 4096, .transform = &transforms[i]};
        check_clip(device_mesh, test_model_random(&recipe), min, max);
    }
}

static void check_pruning(vxs_device_mesh *device_mesh, const test_model *model)
{
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *pruned = MAKE_GRID(vxs_grid_prune, MAKE_GRID(vxs_grid_voxelize, grid, NULL), NULL);
    test_record_grid(pruned);
    if (!test_is_first_machine()) {
        return;
    }
    test_check_grid(pruned, model);
    size_t varied = 0;
    for (size_t leaf = 0; leaf < model->leaf_count; leaf++) {
        test_voxel first = test_model_at(model, model->origins[leaf]);
        bool varies = false;
        for (size_t i = 0; i < 512; i++) {
            test_voxel voxel = test_model_at(model, test_leaf_coord(model->origins[leaf], i));
            varies |= voxel.active != first.active ||
                      memcmp(voxel.value, first.value, model->value_size) != 0;
        }
        varied += varies;
    }
    CHECK_EQUAL(vxs_grid_leaf_count(pruned), varied);
}

static void any_type_will_do(vxs_device_mesh *device_mesh)
{
    const vxs_length min[3] = {INDEX(-8), INDEX(-13), WORLD(-HUGE_VAL)};
    const vxs_length max[3] = {INDEX(7), INDEX(10), INDEX(2)};
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        check_pruning(device_mesh, model);
        check_erosion(device_mesh, model, 1, 1);
        check_clip(device_mesh, model, min, max);
        check_components(device_mesh, model, 2);
    }
}

static void a_mask_follows_its_states(vxs_device_mesh *device_mesh)
{
    const vxs_length min[3] = {INDEX(-3), INDEX(-3), INDEX(-3)};
    const vxs_length max[3] = {INDEX(17), INDEX(17), INDEX(17)};
    for (uint32_t tiles = 0; tiles <= 20; tiles += 20) {
        vxs_grid *mask =
            MAKE_GRID(vxs_grid_cast, test_model_grid(blocky_model(7, tiles, 900), device_mesh),
                      VXS_TYPE_MASK, NULL);
        vxs_grid *results[] = {
            MAKE_GRID(vxs_grid_erode, mask, 1, NULL), MAKE_GRID(vxs_grid_erode, mask, 99, NULL),
            MAKE_GRID(vxs_grid_prune, mask, NULL), MAKE_GRID(vxs_grid_clip, mask, min, max, NULL),
            MAKE_GRID(vxs_grid_keep_components, mask, NULL)};
        for (size_t i = 0; i < TEST_COUNT(results); i++) {
            vxs_grid *recast =
                MAKE_GRID(vxs_grid_cast, MAKE_GRID(vxs_grid_cast, results[i], VXS_TYPE_FLOAT, NULL),
                          VXS_TYPE_MASK, NULL);
            CHECK(difference_of(results[i], recast).same_bits);
        }
    }
}

static void pruning_merges_upward(vxs_device_mesh *device_mesh)
{
    /* A root slot of upper tiles, one of which is lower tiles, one of which is a leaf. */
    for (uint32_t active = 0; active < 2; active++) {
        const float value[3] = {1, NAN, 3};
        vxs_editor *editor = NULL;
        CHECK_OK(vxs_editor_create(&SIZED(vxs_grid_desc, .channels = 3), &editor));
        vxs_status status = vxs_editor_fill_box(editor, test_cube(-4096, -1), value, active);
        const float others[2][3] = {{1, NAN, 3.5F}, {1, NAN, 3}};
        vxs_grid *grids[2] = {NULL, NULL};
        for (int i = 0; i < 2 && status == VXS_OK; i++) {
            vxs_editor_set_voxel(editor, (vxs_coord){-9, -200, -1}, others[i], active);
            status = vxs_editor_to_grid(editor, device_mesh, NULL, &grids[i]);
            test_own_grid(grids[i]);
        }
        vxs_editor_release(editor);
        CHECK_OK(status);
        CHECK_EQUAL(vxs_grid_leaf_count(grids[1]), 1);
        for (int i = 0; i < 3; i++) {
            vxs_grid *pruned = MAKE_GRID(vxs_grid_prune, grids[i == 0],
                                         &SIZED(vxs_prune_options, .tolerance = 0.125 * i));
            test_record_grid(pruned);
            const test_model *found = test_model_read(pruned);
            CHECK_EQUAL(found->leaf_count, i == 1);
            CHECK_EQUAL(found->tile_count, i == 1 ? 32767 + 4095 : 1);
            CHECK_EQUAL(found->tiles[0].active, active);
            CHECK_EXACT(difference_of(pruned, grids[i == 0]).max_difference, i == 2 ? 0.25 : 0);
        }
    }
}

static void no_value_moves_by_more_than_the_tolerance(vxs_device_mesh *device_mesh)
{
    test_model *model = test_mixed_model(8, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t leaves = model->leaf_count;
    for (int power = -2; power < 2; power++) {
        double tolerance = ldexp(1, power);
        vxs_grid *pruned =
            MAKE_GRID(vxs_grid_prune, grid, &SIZED(vxs_prune_options, .tolerance = tolerance));
        test_record_grid(pruned);
        vxs_difference difference = difference_of(grid, pruned);
        CHECK(!difference.states && difference.max_difference <= tolerance);
        CHECK(vxs_grid_leaf_count(pruned) <= leaves);
        leaves = vxs_grid_leaf_count(pruned);
        const test_model *found = test_model_read(pruned);
        for (size_t i = 0; i < found->tile_count && tolerance == 2; i++) {
            CHECK(found->tiles[i].active);
        }
    }
    CHECK(leaves < model->leaf_count);
}

TEST_MAIN(TEST_LARGE(leaves_and_tiles_erode), TEST_LARGE(components_match_a_flood),
          TEST(a_voxels_centre_decides_a_clip), TEST_LARGE(any_type_will_do),
          TEST_LARGE(a_mask_follows_its_states), TEST_LARGE(pruning_merges_upward),
          TEST(no_value_moves_by_more_than_the_tolerance))
