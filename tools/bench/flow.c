#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/advect.h>
#include <voxspan/draft.h>

static const float wind[3] = {0.75F, 0.5F, 0.25F};

/* The wind is the same everywhere, but is stored in as many leaves as the fog. */
static bool prepare_wind(trial *self)
{
    const vxs_grid_desc desc = {.struct_size = sizeof desc, .channels = 3, .background = wind};
    vxs_draft *draft = NULL;
    return prepare_fog(self) && succeeded(vxs_draft_from_grid(self->input, &desc, &draft)) &&
           succeeded(vxs_draft_commit(draft, &self->second_input));
}

static vxs_status run_advect(trial *self)
{
    return vxs_grid_advect(self->input, self->second_input, 1, NULL, &self->result);
}

static double expect_advected(const sample *input)
{
    double sum = 0;
    for (int i = 0; i < 8; i++) {
        const int back[3] = {i >> 2, i >> 1 & 1, i & 1};
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            weight *= back[axis] ? wind[axis] : 1 - wind[axis];
        }
        sum +=
            weight *
            input->around[SAMPLE_REACH - back[0]][SAMPLE_REACH - back[1]][SAMPLE_REACH - back[2]];
    }
    return sum;
}

static bool check_advect(trial *self)
{
    return check_samples(self, 0, expect_advected, 1e-5);
}

const bench_case flow_cases[] = {
    {"advect-fog", "one midpoint step, classed as fog", prepare_wind, run_advect, check_advect,
     .gpu_radius = 512},
    {0},
};
