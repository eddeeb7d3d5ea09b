#include "reference.h"

const vxs_transform test_transforms[TEST_TRANSFORMS] = {
    {.matrix = {{0.5, 0, 0, 1}, {0, -2, 0, 2}, {0, 0, 0.75, -3}}},
    {.matrix = {{0, 0, 1.5, 0}, {0.5, 0, 0, 1}, {0, 1, 0, 0}}},
    {.matrix = {{0.5, 2, 1, 1}, {1, 1, -1, -2}, {1, -2, 0.5, 0.5}}},
    {.matrix = {{1, 0.5, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
    {.matrix = {{0.75, 0.5, -0.25, 3}, {0.25, -1.25, 0.5, 1}, {-0.125, 0.25, 1.5, -1}}}};

uint32_t test_operator_inputs(test_operator kind)
{
    return kind >= TEST_VECTOR_LAPLACIAN ? 3 : 1;
}

uint32_t test_operator_outputs(test_operator kind)
{
    return kind == TEST_GRADIENT || kind == TEST_VECTOR_LAPLACIAN || kind == TEST_CURL ? 3 : 1;
}

vxs_status test_operate(test_operator kind, const vxs_grid *grid, vxs_grid **result)
{
    static const char *const names[] = {"gradient",         "mean curvature", "Laplacian",
                                        "vector Laplacian", "divergence",     "curl",
                                        "magnitude"};
    test_context("the %s", names[kind]);
    switch (kind) {
    case TEST_GRADIENT:
        return vxs_grid_gradient(grid, NULL, result);
    case TEST_MEAN_CURVATURE:
        return vxs_grid_mean_curvature(grid, NULL, result);
    case TEST_DIVERGENCE:
        return vxs_grid_divergence(grid, NULL, result);
    case TEST_CURL:
        return vxs_grid_curl(grid, NULL, result);
    case TEST_MAGNITUDE:
        return vxs_grid_magnitude(grid, NULL, result);
    default:
        return vxs_grid_laplacian(grid, NULL, result);
    }
}

static double length_of(const double vector[3])
{
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

static double trace_of(const double matrix[3][3])
{
    return matrix[0][0] + matrix[1][1] + matrix[2][2];
}

static double mean_curvature_of(const test_jet *field)
{
    const double *gradient = field->first[0];
    double length = length_of(gradient);
    double sum = length * length * trace_of(field->second[0]);
    for (int i = 0; i < 9; i++) {
        sum -= gradient[i / 3] * gradient[i % 3] * field->second[0][i / 3][i % 3];
    }
    return length == 0 ? 0 : sum / (2 * length * length * length);
}

double test_operator_value(test_operator kind, const test_jet *field, uint32_t channel)
{
    const double(*first)[3] = field->first;
    const double curl[] = {first[2][1] - first[1][2], first[0][2] - first[2][0],
                           first[1][0] - first[0][1]};
    switch (kind) {
    case TEST_GRADIENT:
        return first[0][channel];
    case TEST_MEAN_CURVATURE:
        return mean_curvature_of(field);
    case TEST_DIVERGENCE:
        return trace_of(first);
    case TEST_CURL:
        return curl[channel];
    case TEST_MAGNITUDE:
        return length_of(field->value);
    default:
        return trace_of(field->second[channel]);
    }
}

/* One channel around a voxel, which is at MIDDLE, with z fastest. */
enum { AROUND = 27, MIDDLE = 13 };
static const ptrdiff_t strides[] = {9, 3, 1};

static double first_difference(const double *at, ptrdiff_t along, ptrdiff_t upper_face)
{
    if (along == upper_face) {
        return at[along] - at[0];
    }
    return (at[along] - at[-along] + at[upper_face + along] - at[upper_face - along]) / 4;
}

static double second_difference(const double *at, ptrdiff_t a, ptrdiff_t b)
{
    return a == b ? at[a] - 2 * at[0] + at[-a]
                  : (at[a + b] - at[a - b] - at[b - a] + at[-a - b]) / 4;
}

/* steps holds each world axis in index space. */
static test_jet jet_at(const test_model *model, vxs_coord at, double steps[3][3])
{
    double around[3][AROUND];
    for (int i = 0; i < AROUND; i++) {
        vxs_coord near = {at.x + i / 9 - 1, at.y + i / 3 % 3 - 1, at.z + i % 3 - 1};
        const float *value = test_model_at(model, near).value;
        for (uint32_t c = 0; c < model->desc.channels; c++) {
            around[c][i] = (double)value[c];
        }
    }
    test_jet field = {0};
    for (uint32_t c = 0; c < model->desc.channels; c++) {
        const double *middle = &around[c][MIDDLE];
        ptrdiff_t upper_face = model->desc.grid_class == VXS_CLASS_STAGGERED ? strides[c] : 0;
        field.value[c] = (middle[0] + middle[upper_face]) / 2;
        for (int pair = 0; pair < 9; pair++) {
            int a = pair / 3;
            int b = pair % 3;
            field.first[c][b] += steps[b][a] * first_difference(middle, strides[a], upper_face);
            double second = second_difference(middle, strides[a], strides[b]);
            for (int i = 0; i < 9; i++) {
                field.second[c][i / 3][i % 3] += steps[i / 3][a] * steps[i % 3][b] * second;
            }
        }
    }
    return field;
}

static void find_steps(const test_model *model, double steps[3][3])
{
    vxs_transform linear =
        model->desc.transform ? *model->desc.transform : vxs_transform_uniform(1);
    linear.matrix[0][3] = linear.matrix[1][3] = linear.matrix[2][3] = 0;
    for (int world = 0; world < 3; world++) {
        vxs_transform_to_index(&linear, (double[]){world == 0, world == 1, world == 2},
                               steps[world]);
    }
}

/* Values are at most 1, and sides at least a half. The curvature divides by the gradient. */
static double tolerance_of(test_operator kind, const test_jet *field)
{
    double length = length_of(field->first[0]);
    return kind != TEST_MEAN_CURVATURE ? 5e-6 : length == 0 ? 0 : 1e-5 / length;
}

void test_check_operator(test_operator kind, const test_model *model, const vxs_grid *grid,
                         vxs_box box)
{
    const test_model *found = test_model_read(grid);
    CHECK_EQUAL(found->desc.channels, test_operator_outputs(kind));
    CHECK_EQUAL(test_model_active_voxels(found), test_model_active_voxels(model));
    test_jet far = {0};
    for (uint32_t c = 0; c < model->desc.channels; c++) {
        far.value[c] = test_model_number(model, model->desc.background, c);
    }
    double steps[3][3];
    find_steps(model, steps);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_voxel voxel = test_model_at(found, at);
        CHECK_EQUAL(voxel.active, test_model_at(model, at).active);
        test_jet field = voxel.active ? jet_at(model, at, steps) : far;
        CHECK(voxel.active || memcmp(voxel.value, found->desc.background, found->value_size) == 0);
        for (uint32_t c = 0; c < found->desc.channels; c++) {
            double value = test_model_number(found, voxel.value, c);
            double expected = test_operator_value(kind, &field, c);
            CHECK_THAT(fabs(value - expected) <= tolerance_of(kind, &field),
                       "channel %u of voxel (%d, %d, %d) is %.9g, not %.9g", c, at.x, at.y, at.z,
                       value, expected);
        }
    }
}
