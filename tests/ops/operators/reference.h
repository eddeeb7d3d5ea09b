/* The operators in double precision, from a field's derivatives in the world. */
#ifndef TEST_OPS_OPERATORS_REFERENCE_H
#define TEST_OPS_OPERATORS_REFERENCE_H

#include "../../support/samples.h"

typedef enum test_operator {
    TEST_GRADIENT,
    TEST_MEAN_CURVATURE,
    TEST_SCALAR_LAPLACIAN,
    TEST_VECTOR_LAPLACIAN, /* from here on they take vectors */
    TEST_DIVERGENCE,
    TEST_CURL,
    TEST_MAGNITUDE,
    TEST_OPERATORS
} test_operator;

uint32_t test_operator_inputs(test_operator kind);
uint32_t test_operator_outputs(test_operator kind);

/* Also names the operator as the test's context. */
vxs_status test_operate(test_operator kind, const vxs_grid *grid, vxs_grid **result);

/* A field at one point, by channel and then by world axis. */
typedef struct test_jet {
    double value[3];
    double first[3][3];
    double second[3][3][3];
} test_jet;

double test_operator_value(test_operator kind, const test_jet *field, uint32_t channel);

/* Fails unless the grid is the operator's result on the model throughout the box, by differences.
 */
void test_check_operator(test_operator kind, const test_model *model, const vxs_grid *grid,
                         vxs_box box);

/* Unequal and mirrored; turned by right angles; rotated; sheared; sheared and mirrored. */
enum { TEST_TRANSFORMS = 5 };
extern const vxs_transform test_transforms[TEST_TRANSFORMS];

#endif
