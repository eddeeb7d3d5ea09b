/* Quantised leaves, as any reader would decode them. */
#include "memory_files.h"

#include <float.h>
#include <stdlib.h>

enum {
    LEAVES = 16,
    FIRST_LEAF = NVDB_PAYLOAD + NVDB_ROOT + NVDB_ROOT_SIZE + NVDB_ENTRY_SIZE + NVDB_UPPER_SIZE +
                 NVDB_LOWER_SIZE
};

typedef struct outcome {
    test_bytes bytes;
    double error;
    unsigned bits[LEAVES];
} outcome;

/* A row of leaves in one lower node, whose even voxels are active. */
static test_model *row_of_leaves(vxs_grid_class grid_class, float (*value)(int leaf, int voxel))
{
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .grid_class = grid_class, .background = &(float){3}));
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        for (int voxel = 0; voxel < 512; voxel++) {
            test_model_set(model, test_leaf_coord((vxs_coord){0, 0, 8 * leaf}, (size_t)voxel),
                           &(float){value(leaf, voxel)}, voxel % 2 == 0);
        }
    }
    return model;
}

/* Decodes one leaf both ways, and returns the most that an active value moved. */
static double check_leaf(const unsigned char *leaf, unsigned bits, const float *values, bool signs)
{
    float scale[2];
    memcpy(scale, leaf + 80, sizeof scale);
    double error = 0;
    for (unsigned i = 0; i < 512; i++) {
        unsigned code = 0;
        for (unsigned bit = 0; bit < bits; bit++) {
            code |= ((uint32_t)leaf[96 + (i * bits + bit) / 8] >> (i * bits + bit) % 8 & 1U) << bit;
        }
        volatile float product = (float)code * scale[1];
        float readings[] = {product + scale[0], fmaf((float)code, scale[1], scale[0])};
        for (size_t way = 0; way < 2; way++) {
            CHECK(!signs || ((readings[way] < 0) == (values[i] < 0) &&
                             (values[i] <= 0 || readings[way] > 0)));
            error = i % 2 ? error : fmax(error, fabs((double)readings[way] - (double)values[i]));
        }
    }
    return error;
}

static outcome quantize(const test_model *model, vxs_device_mesh *device_mesh, vxs_quantize how,
                        double max_error)
{
    outcome result = {.error = -1};
    result.bytes = nvdb_write(test_model_grid(model, device_mesh),
                              NVDB_OPTIONS(.codec = VXS_CODEC_NONE, .quantize = how,
                                           .max_error = max_error, .errors = &result.error));
    const unsigned char *leaf = result.bytes.data + FIRST_LEAF;
    double error = 0;
    for (size_t i = 0; i < LEAVES; i++) {
        unsigned bits = result.bits[i] =
            how == VXS_QUANTIZE_AUTO ? 1U << (leaf[15] >> 5) : 2U << how;
        error =
            fmax(error, check_leaf(leaf, bits, (const float *)(const void *)model->values + 512 * i,
                                   model->desc.grid_class == VXS_CLASS_LEVEL_SET));
        leaf += 96 + 64 * bits;
    }
    CHECK(leaf == result.bytes.data + result.bytes.size);
    CHECK_EXACT(result.error, error);
    return result;
}

static float noise(int leaf, int voxel)
{
    return (float)ldexp((double)(test_mix((uint64_t)leaf * 512 + (uint64_t)voxel) >> 40), -23) - 1;
}

static void fixed_widths_move_values_by_half_a_step(vxs_device_mesh *device_mesh)
{
    test_model *model = row_of_leaves(VXS_CLASS_FOG, noise);
    for (vxs_quantize how = VXS_QUANTIZE_4; how <= VXS_QUANTIZE_16; how++) {
        outcome result = quantize(model, device_mesh, how, 0);
        double half_step = 1 / (ldexp(1, 2 << how) - 1);
        CHECK(result.error > 0.9 * half_step && result.error <= half_step + 2 * FLT_EPSILON);
        test_record_bytes(result.bytes.data + FIRST_LEAF, result.bytes.size - FIRST_LEAF);
        const test_model *read = test_model_read(nvdb_read(result.bytes, 0, device_mesh));
        CHECK_BYTES(read->masks, model->masks, LEAVES * sizeof *model->masks);
        for (size_t i = 0; i < (size_t)LEAVES * 512; i += 2) {
            CHECK_NEAR(test_model_number(read, read->values + 4 * i, 0),
                       test_model_number(model, model->values + 4 * i, 0), result.error);
        }
    }
}

/* Leaf n holds the whole numbers from 0 to 2^n - 1, and leaf 0 a constant. */
static float whole_numbers(int leaf, int voxel)
{
    int top = (1 << leaf) - 1;
    return (float)(voxel == 2 ? top : voxel * 37 % (top + 1));
}

static float inactive_between(int leaf, int voxel)
{
    return (float)(leaf + (voxel % 2 ? 1 : voxel % 4 ? 3 : 0));
}

static void auto_takes_the_fewest_bits_that_keep_to_the_limit(void)
{
    static const unsigned fewest[LEAVES] = {1, 1, 2, 4, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16};
    vxs_device_mesh *cpu = test_cpu(2);
    outcome result =
        quantize(row_of_leaves(VXS_CLASS_UNKNOWN, whole_numbers), cpu, VXS_QUANTIZE_AUTO, 0.3);
    CHECK(result.error <= 0.3);
    CHECK_BYTES(result.bits, fewest, sizeof fewest);
    CHECK_EQUAL(
        quantize(row_of_leaves(VXS_CLASS_UNKNOWN, inactive_between), cpu, VXS_QUANTIZE_AUTO, 0.3)
            .bits[0],
        2);
}

static void auto_names_a_limit_that_it_can_keep(void)
{
    vxs_device_mesh *cpu = test_cpu(2);
    test_model *model = row_of_leaves(VXS_CLASS_UNKNOWN, noise);
    CHECK_ERROR(nvdb_try_write(test_model_grid(model, cpu),
                               NVDB_OPTIONS(.quantize = VXS_QUANTIZE_AUTO, .max_error = 1e-6)),
                VXS_ERROR_RANGE, "the least that 16 bits allow is 1.5");
    double named = strtod(strrchr(vxs_last_error(), ' '), NULL);
    double error = quantize(model, cpu, VXS_QUANTIZE_AUTO, named).error;
    CHECK(error <= named && error > 0.98 * named);
}

/* Values at and beside zero, in ranges that are lopsided either way. */
static float near_zero(int leaf, int voxel)
{
    static const float small[] = {0,       -0.0F, FLT_TRUE_MIN, -FLT_TRUE_MIN, 1e-20F,
                                  -1e-20F, 1e-7F, -1e-7F,       1e-3F,         -1e-3F};
    float ends[] = {leaf & 1 ? -3 : -1e-30F, leaf & 2 ? 0.7F * (float)leaf : 0};
    return voxel < 2 ? ends[voxel] : fminf(fmaxf(small[voxel / 2 % 10], ends[0]), ends[1]);
}

static void a_level_set_keeps_every_sign(void)
{
    test_model *model = row_of_leaves(VXS_CLASS_LEVEL_SET, near_zero);
    vxs_device_mesh *cpu = test_cpu(2);
    for (vxs_quantize how = VXS_QUANTIZE_4; how <= VXS_QUANTIZE_16; how++) {
        CHECK(quantize(model, cpu, how, 0).error <= 13.6 / (ldexp(1, 2 << how) - 1));
    }
    const double limits[] = {100, 1, 0.001};
    for (size_t i = 0; i < TEST_COUNT(limits); i++) {
        CHECK(quantize(model, cpu, VXS_QUANTIZE_AUTO, limits[i]).error <= limits[i]);
    }
}

static void a_level_set_reads_back_valid(void)
{
    vxs_device_mesh *cpu = test_cpu(2);
    vxs_grid *sphere = MAKE_GRID(vxs_shape_sphere, cpu, 2,
                                 &SIZED(vxs_shape_options, .voxel_size = 0.1, .center = {5, 5, 5}));
    for (vxs_quantize how = VXS_QUANTIZE_4; how <= VXS_QUANTIZE_AUTO; how++) {
        test_bytes bytes = nvdb_write(
            sphere, NVDB_OPTIONS(.quantize = how, .max_error = how == VXS_QUANTIZE_AUTO));
        vxs_grid *read = nvdb_read(bytes, 0, cpu);
        CHECK_EQUAL(test_grid_desc(read).grid_class, VXS_CLASS_LEVEL_SET);
        CHECK_OK(vxs_grid_validate(read));
    }
}

static void what_is_not_finite_is_refused(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    const vxs_write_options *options = NVDB_OPTIONS(.quantize = VXS_QUANTIZE_8);
    const float values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        test_model *model = test_one_voxel_model("");
        test_model_set(model, (vxs_coord){-1, 9, 0}, &values[i], i % 2);
        CHECK_ERROR(nvdb_try_write(test_model_grid(model, cpu), options), VXS_ERROR_RANGE,
                    "cannot be quantised, in the leaf at (-8, 8, 0)");
        model = test_one_voxel_model("");
        test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, true}, &values[i]);
        CHECK_ERROR(nvdb_try_write(test_model_grid(model, cpu), options), VXS_ERROR_RANGE,
                    "a tile");
    }
    test_model *model = test_one_voxel_model("");
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){FLT_MAX}, true);
    test_model_set(model, (vxs_coord){0, 0, 1}, &(float){-FLT_MAX}, true);
    CHECK_ERROR(nvdb_try_write(test_model_grid(model, cpu), options), VXS_ERROR_RANGE,
                "too far apart");
}

static void other_types_are_written_whole(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_grid *floats = test_model_grid(row_of_leaves(VXS_CLASS_FOG, noise), cpu);
    vxs_grid *grids[] = {MAKE_GRID(vxs_grid_cast, floats, VXS_TYPE_DOUBLE, NULL), floats};
    double errors[] = {-1, -1};
    test_bytes bytes =
        nvdb_write_all(grids, 2, NVDB_OPTIONS(.quantize = VXS_QUANTIZE_4, .errors = errors));
    CHECK(errors[0] == 0 && errors[1] > 0.06);
    test_check_grid(nvdb_read(bytes, 0, cpu), test_model_read(grids[0]));
}

TEST_MAIN(TEST_LARGE(fixed_widths_move_values_by_half_a_step),
          TEST_PLAIN(auto_takes_the_fewest_bits_that_keep_to_the_limit),
          TEST_PLAIN(auto_names_a_limit_that_it_can_keep), TEST_PLAIN(a_level_set_keeps_every_sign),
          TEST_PLAIN(a_level_set_reads_back_valid), TEST_PLAIN(what_is_not_finite_is_refused),
          TEST_PLAIN(other_types_are_written_whole))
