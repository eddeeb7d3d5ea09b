// OpenVDB's level-set tools.
#include "openvdb_peer.h"

#include <openvdb/tools/Composite.h>
#include <openvdb/tools/LevelSetAdvect.h>
#include <openvdb/tools/LevelSetFilter.h>

using namespace openvdb;

namespace
{

void run_enright(FloatGrid &grid)
{
    tools::EnrightField<float> field;
    tools::LevelSetAdvection<FloatGrid> advection(grid, field);
    advection.setSpatialScheme(math::HJWENO5_BIAS);
    advection.setTemporalScheme(math::TVD_RK2);
    advection.advect(0, 3);
}

// First-order tracking is the quickest that OpenVDB has; its default, WENO5, takes far longer.
struct Filter : tools::LevelSetFilter<FloatGrid> {
    explicit Filter(FloatGrid &grid) : LevelSetFilter(grid)
    {
        setSpatialScheme(math::FIRST_BIAS);
    }
};

} // namespace

void measure_level_sets(const Cases &cases)
{
    cases.measure("curvature", cases.grid, nullptr, IN_PLACE(Filter(a).meanCurvature()));
    // The offset is added to the values, so a negative one grows the solid.
    cases.measure("offset", cases.grid, nullptr, IN_PLACE(Filter(a).offset(-5)));
    cases.measure("union", cases.grid, cases.shifted, IN_PLACE(tools::csgUnion(a, b)));
    cases.measure("enright", cases.grid, nullptr, IN_PLACE(run_enright(a)));
}
