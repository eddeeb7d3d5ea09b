/* Labelling, against a flood fill of single voxels. */
#include "scans.h"

#include "../../support/faults.h"

#include <stdlib.h>

typedef struct region {
    size_t voxels;
    vxs_coord first; /* in tree order */
    size_t number;   /* in the order of the fills, from 1 */
} region;

/* The voxel a step away, or count if that is outside the box or moves along too many axes. */
static size_t neighbour(const scan *input, size_t voxel, int step, int axes)
{
    for (int axis = 0; axis < 3; axis++, step /= 3) {
        size_t position =
            voxel / input->strides[axis] % input->sides[axis] + (size_t)(step % 3) - 1;
        axes -= step % 3 != 1;
        if (position >= input->sides[axis] || axes < 0) {
            return input->count;
        }
        voxel += ((size_t)(step % 3) - 1) * input->strides[axis];
    }
    return voxel;
}

/* The queue begins with the seed. */
static void flood_fill(const scan *input, int axes, size_t *queue, size_t *numbers, region *found)
{
    numbers[queue[0]] = found->number;
    for (size_t end = 1; found->voxels < end; found->voxels++) {
        size_t voxel = queue[found->voxels];
        vxs_coord at = test_box_coord(input->box, voxel);
        found->first = !found->voxels || test_tree_order(at, found->first) < 0 ? at : found->first;
        for (int step = 0; step < 27; step++) {
            size_t next = neighbour(input, voxel, step, axes);
            if (next < input->count && input->values[next] != 0 && !numbers[next]) {
                numbers[next] = found->number;
                queue[end++] = next;
            }
        }
    }
}

static int largest_first(const void *first, const void *second)
{
    const region *a = first;
    const region *b = second;
    return a->voxels == b->voxels ? test_tree_order(a->first, b->first)
                                  : (a->voxels < b->voxels) - (a->voxels > b->voxels);
}

static void check_against_fill(const scan *input, int axes, const double *labels)
{
    size_t *numbers = test_alloc(input->count, sizeof *numbers);
    size_t *queue = test_alloc(input->count, sizeof *queue);
    region *regions = test_alloc(input->count, sizeof *regions);
    size_t count = 0;
    for (size_t i = 0; i < input->count; i++) {
        if (input->values[i] != 0 && !numbers[i]) {
            queue[0] = i;
            regions[count].number = count + 1;
            flood_fill(input, axes, queue, numbers, &regions[count++]);
        }
    }
    qsort(regions, count, sizeof *regions, largest_first);
    size_t *ranks = test_alloc(count + 1, sizeof *ranks);
    for (size_t i = 0; i < count; i++) {
        ranks[regions[i].number] = i + 1;
    }
    for (size_t i = 0; i < input->count; i++) {
        CHECK_EXACT(labels[i], ranks[numbers[i]]);
    }
}

static void check_labels(const scan *input)
{
    const uint32_t neighbours[] = {6, 18, 26};
    for (int i = 0; i < 3; i++) {
        vxs_grid *result = MAKE_GRID(vxs_grid_label, input->grid,
                                     &SIZED(vxs_label_options, .neighbours = neighbours[i]));
        const double *labels = read_result(input, result, VXS_TYPE_INT32);
        if (test_is_first_machine()) {
            check_against_fill(input, i + 1, labels);
        }
    }
}

static void labels_are_those_of_a_flood_fill(vxs_device_mesh *device_mesh)
{
    for_varied_scans(device_mesh, check_labels);
}

static void each_voxel_of_a_checkerboard_is_a_region(vxs_device_mesh *device_mesh)
{
    scan_recipe recipe = {.box = test_cube(-26, 26), .type = VXS_TYPE_UINT8};
    double *values = test_alloc(test_box_volume(recipe.box), sizeof *values);
    for (size_t i = 0; i < test_box_volume(recipe.box); i += 2) {
        values[i] = 1;
    }
    scan input = scan_of_values(device_mesh, recipe, values);
    check_labels(&input);
}

static void a_background_stays_tiles(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(-1024);
    const vxs_coord speck = {100, 100, 100};
    for (int i = 0; i < 27; i++) {
        vxs_coord at = {speck.x + i / 9 - 1, speck.y + i / 3 % 3 - 1, speck.z + i % 3 - 1};
        test_model_set(model, at, &(float){i == 13 ? 1 : 0}, true);
    }
    vxs_box box = {{-4096, 0, 0}, {4095, 4095, 4223}};
    vxs_grid *result =
        MAKE_GRID(vxs_grid_label, with_box(test_model_grid(model, device_mesh), box), NULL);
    test_record_grid(result);
    vxs_statistics found = test_grid_statistics(result);
    CHECK_EQUAL(found.leaves, 1);
    CHECK_EQUAL(found.active_voxels, test_box_volume(box) - 26);
    int32_t labels[3];
    CHECK_OK(vxs_grid_get_voxels(result, 3, (const vxs_coord[]){box.min, box.max, speck}, labels,
                                 NULL, VXS_MEMORY_HOST));
    CHECK_BYTES(labels, ((const int32_t[]){1, 1, 2}), sizeof labels);
}

static void leaves_of_zeros_are_dropped(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    for (int32_t i = 0; i < 20; i++) {
        test_model_set(model, (vxs_coord){0, 0, 100 * i}, &(float){i == 7 ? 1 : 0}, true);
    }
    CHECK_EQUAL(
        vxs_grid_leaf_count(MAKE_GRID(vxs_grid_label, test_model_grid(model, device_mesh), NULL)),
        1);
}

static vxs_status try_label(const vxs_grid *grid)
{
    vxs_grid *result = NULL;
    vxs_status status = vxs_grid_label(grid, NULL, &result);
    vxs_grid_release(result);
    return status;
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    check_refusals(device_mesh, try_label, "--fog");
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    TRY(vxs_grid_label(NEEDED(voxel),
                       OPERATION_WITH(vxs_label_options, .neighbours = EITHER(18, 8)), MADE_GRID));
}

TEST_MAIN(TEST(labels_are_those_of_a_flood_fill),
          TEST_LARGE(each_voxel_of_a_checkerboard_is_a_region), TEST(a_background_stays_tiles),
          TEST(leaves_of_zeros_are_dropped), TEST(unsuitable_grids_are_refused))
