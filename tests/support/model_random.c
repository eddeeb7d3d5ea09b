#include "test.h"

static void random_element(const vxs_grid_desc *desc, test_random *random, void *element)
{
    switch (desc->type) {
    case VXS_TYPE_FLOAT:
        *(float *)element = (float)test_random_real(random, -1, 1);
        break;
    case VXS_TYPE_DOUBLE:
        *(double *)element = test_random_real(random, -1, 1);
        break;
    case VXS_TYPE_HALF:
        /* Either sign, and an exponent below that of 1. */
        *(uint16_t *)element = (uint16_t)(test_random_bits(random) & 0xbbff);
        break;
    case VXS_TYPE_BOOL:
        *(uint8_t *)element = test_random_bits(random) & 1;
        break;
    default:
        test_random_bytes(random, element, desc->element_size);
    }
}

void *test_model_random_values(const test_model *model, test_random *random, size_t count)
{
    unsigned char *values = test_alloc(count, model->value_size);
    for (size_t i = 0; i < count * model->desc.channels; i++) {
        random_element(&model->desc, random, values + i * model->desc.element_size);
    }
    return values;
}

/* Minus the background for floating-point types, and the background for the others. */
static const void *inside_value(const test_model *model)
{
    unsigned char *value = test_alloc(1, model->value_size);
    memcpy(value, model->desc.background, model->value_size);
    vxs_type type = model->desc.type;
    if (type == VXS_TYPE_FLOAT || type == VXS_TYPE_DOUBLE || type == VXS_TYPE_HALF) {
        for (size_t channel = 1; channel <= model->desc.channels; channel++) {
            value[channel * model->desc.element_size - 1] ^= 0x80;
        }
    }
    return value;
}

static void add_random_leaf(test_model *model, test_random *random, vxs_coord origin)
{
    static const int percents_active[] = {0, 1, 1, 10, 50, 50, 100};
    int percent_active = percents_active[test_random_bits(random) % TEST_COUNT(percents_active)];
    int kinds_of_inactive = test_random_int(random, 1, 3);
    const void *inside = inside_value(model);
    const unsigned char *values = test_model_random_values(model, random, VXS_LEAF_VOXELS);
    for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        const void *choices[] = {model->desc.background, inside,
                                 values + offset * model->value_size};
        bool active = test_random_int(random, 0, 99) < percent_active;
        int choice = active ? 2 : test_random_int(random, 0, kinds_of_inactive - 1);
        test_model_set(model, test_leaf_coord(origin, offset), choices[choice], active);
    }
}

static void add_random_tile(test_model *model, test_random *random, vxs_tile tile)
{
    bool is_inside = !tile.active && test_random_int(random, 0, 2) == 0;
    test_model_add_tile(
        model, tile, is_inside ? inside_value(model) : test_model_random_values(model, random, 1));
}

/* Each takes one octant around the origin. */
static void add_large_tiles(test_model *model, test_random *random, const test_recipe *recipe)
{
    for (uint32_t kind = 0; kind < 4; kind++) {
        vxs_tile tile = {.side = kind < 2 ? 128 : 4096, .active = kind % 2};
        if (tile.side > (tile.active ? recipe->active_tiles : recipe->inactive_tiles)) {
            continue;
        }
        vxs_coord corner;
        do {
            corner = test_random_coord(random, test_cube(-1, 0));
        } while (test_model_at(model, corner).side);
        tile.origin = test_cube_origin(corner, tile.side);
        add_random_tile(model, random, tile);
    }
}

test_model *test_model_random(const test_recipe *recipe)
{
    test_random random = {test_mix(recipe->seed)};
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .type = recipe->type, .channels = recipe->channels,
               .element_size = recipe->element_size, .transform = recipe->transform));
    if (!recipe->zero_background) {
        model->desc.background = test_model_random_values(model, &random, 1);
    }
    add_large_tiles(model, &random, recipe);
    int32_t reach = recipe->reach ? recipe->reach : 2;
    vxs_box cells = test_cube(-reach, reach - 1);
    for (size_t i = 0; i < test_box_volume(cells); i++) {
        vxs_coord cell = test_box_coord(cells, i);
        vxs_coord origin = {8 * cell.x, 8 * cell.y, 8 * cell.z};
        int roll = test_random_int(&random, 0, 9);
        if (test_model_at(model, origin).side) {
            continue;
        }
        if (roll < 5) {
            add_random_leaf(model, &random, origin);
        } else if ((roll == 5 && recipe->active_tiles) || (roll == 6 && recipe->inactive_tiles)) {
            add_random_tile(model, &random, (vxs_tile){origin, 8, roll == 5});
        }
    }
    return model;
}
