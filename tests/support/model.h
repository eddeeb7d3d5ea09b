/* A plain host model of a grid, which answers value and state at any coordinate without the
 * library. Models last until the end of the case. */
#ifndef TEST_SUPPORT_MODEL_H
#define TEST_SUPPORT_MODEL_H

#include "random.h"

typedef struct test_model {
    vxs_grid_desc desc; /* with channels, element_size and background filled in */
    size_t value_size;
    size_t leaf_count, leaf_capacity;
    vxs_coord *origins; /* in tree order */
    vxs_mask *masks;
    unsigned char *values; /* 512 whole values a leaf */
    size_t tile_count, tile_capacity;
    vxs_tile *tiles; /* the largest side first, then in tree order */
    unsigned char *tile_values;
    struct test_cell *last_cell; /* spares nearby look-ups the search */
} test_model;

typedef struct test_voxel {
    const void *value;
    bool active;
    uint32_t side; /* of the tile it is in; 1 in a leaf; 0 where nothing is stored */
} test_voxel;

/* An empty model. A NULL desc means what it does to the library. */
test_model *test_model_create(const vxs_grid_desc *desc);

/* The model's leaves, tiles and states under another description, with its background for every
 * value. */
test_model *test_model_like(const test_model *model, const vxs_grid_desc *desc);

/* Sets a voxel outside every tile, adding a leaf of inactive background if it has none. */
void test_model_set(test_model *model, vxs_coord at, const void *value, bool active);

/* Adds a tile where nothing is stored yet. */
void test_model_add_tile(test_model *model, vxs_tile tile, const void *value);

test_voxel test_model_at(const test_model *model, vxs_coord at);

/* Counts those of active tiles too. */
uint64_t test_model_active_voxels(const test_model *model);

/* One element as a number, for every type but VXS_TYPE_BYTES. */
double test_model_number(const test_model *model, const void *value, uint32_t channel);

/* The model as a grid that the harness releases, made through vxs_draft_from_layout. */
vxs_grid *test_model_grid(const test_model *model, vxs_device_mesh *device_mesh);

/* The leaves and tiles that a grid stores. */
test_model *test_model_read(const vxs_grid *grid);

/* A random model around the origin, so across the borders of every level. It has empty, sparse,
 * dense and full leaves, and inactive values that are the background, minus it, and anything.
 * Floating-point values lie between -1 and 1. */
typedef struct test_recipe {
    uint64_t seed;
    vxs_type type;
    uint32_t channels;     /* 0: one */
    uint32_t element_size; /* for VXS_TYPE_BYTES */
    int32_t reach;         /* leaves lie from -8 reach to 8 reach - 1 on each axis; 0: two */
    /* The largest side of each kind of tile: 0 (none), 8, 128 or 4096. Tiles of side 128 and 4096
     * touch the origin, one of each side and state. */
    uint32_t active_tiles, inactive_tiles;
    bool zero_background;
    const vxs_transform *transform;
} test_recipe;

test_model *test_model_random(const test_recipe *recipe);

/* Random values of the model's type, in memory that lasts until the end of the case. */
void *test_model_random_values(const test_model *model, test_random *random, size_t count);

/* Coordinates */

/* Negative, zero or positive, as for qsort. Voxels of one leaf sort by x, then y, then z. */
int test_tree_order(vxs_coord a, vxs_coord b);

/* The origin of the cube of that side, a power of two, that holds the coordinate. */
static inline vxs_coord test_cube_origin(vxs_coord at, uint32_t side)
{
    int32_t keep = -(int32_t)side;
    return (vxs_coord){at.x & keep, at.y & keep, at.z & keep};
}

/* The cube from low to high on every axis. */
vxs_box test_cube(int32_t low, int32_t high);

/* The box, larger by that many voxels at both ends of each axis. */
vxs_box test_box_grown(vxs_box box, vxs_coord by);

void test_box_add_cube(vxs_box *box, vxs_coord origin, uint32_t side);

/* The smallest box around the leaves and the active tiles of a model that has some. */
vxs_box test_model_box(const test_model *model);

size_t test_box_volume(vxs_box box);

/* The box's voxel at a position, with z fastest. */
vxs_coord test_box_coord(vxs_box box, size_t position);

/* The voxel at an offset in the leaf with that origin. */
vxs_coord test_leaf_coord(vxs_coord origin, size_t offset);

#endif
