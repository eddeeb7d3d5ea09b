// OpenVDB's equivalents of the toolbox cases in `voxspan bench`, on the same inputs.
//
//     c++ -std=c++17 -O2 -mavx2 -mfma -DNDEBUG openvdb_toolbox.cpp -lopenvdb -ltbb -o toolbox
//     ./toolbox RADIUS [CASE...]
//
// Most of its tools work in place. The copies that they consume are not timed.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <openvdb/openvdb.h>
#include <openvdb/tools/Clip.h>
#include <openvdb/tools/Composite.h>
#include <openvdb/tools/Filter.h>
#include <openvdb/tools/GridOperators.h>
#include <openvdb/tools/GridTransformer.h>
#include <openvdb/tools/LevelSetSphere.h>
#include <openvdb/tools/LevelSetUtil.h>
#include <openvdb/tools/Morphology.h>
#include <openvdb/tools/Prune.h>
#include <openvdb/tools/ValueTransformer.h>
#include <openvdb/tools/VolumeAdvect.h>

namespace
{

using namespace openvdb;
using Floats = FloatGrid::Ptr;
using Voxel = FloatGrid::ValueOnIter;

std::vector<std::string> chosen;

// The median of three runs, each on fresh copies of a and b.
void measure(const char *name, const Floats &a, const Floats &b,
             const std::function<GridBase::Ptr(FloatGrid &, FloatGrid &)> &run)
{
    if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), name) == chosen.end()) {
        return;
    }
    double times[3];
    for (double &ms : times) {
        Floats first = a->deepCopy();
        Floats second = b ? b->deepCopy() : first;
        auto start = std::chrono::steady_clock::now();
        GridBase::Ptr result = run(*first, *second);
        ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                 .count();
    }
    std::sort(times, times + 3);
    std::printf("%-20s %10.3f\n", name, times[1]);
    std::fflush(stdout);
}

#define RETURNS(call)                                                                              \
    [&](FloatGrid &a, [[maybe_unused]] FloatGrid &b) -> GridBase::Ptr { return call; }
#define IN_PLACE(...)                                                                              \
    [&](FloatGrid &a, [[maybe_unused]] FloatGrid &b) -> GridBase::Ptr {                            \
        __VA_ARGS__;                                                                               \
        return nullptr;                                                                            \
    }

Floats sphere(float radius, Vec3f centre, GridClass grid_class)
{
    Floats grid = tools::createLevelSetSphere<FloatGrid>(radius, centre, 1, 3);
    grid->setGridClass(grid_class);
    return grid;
}

GridBase::Ptr resampled(const FloatGrid &grid, double voxel, double degrees)
{
    Floats result = FloatGrid::create(grid.background());
    result->setTransform(math::Transform::createLinearTransform(voxel));
    if (degrees != 0) {
        result->transform().postRotate(degrees * math::pi<double>() / 180, math::Y_AXIS);
    }
    tools::resampleToMatch<tools::BoxSampler>(grid, *result);
    return result;
}

void filters_and_operators(const Floats &fog)
{
    measure("mean", fog, nullptr, IN_PLACE(tools::Filter<FloatGrid>(a).mean(2)));
    measure("median", fog, nullptr, IN_PLACE(tools::Filter<FloatGrid>(a).median(1)));
    measure("masked-blur", fog, fog, IN_PLACE(tools::Filter<FloatGrid>(a).gaussian(1, 1, &b)));
    Vec3SGrid::Ptr slopes = tools::gradient(*fog);
    measure("stencil7", fog, nullptr, RETURNS(tools::laplacian(a)));
    measure("gradient", fog, nullptr, RETURNS(tools::gradient(a)));
    measure("divergence", fog, nullptr, RETURNS(tools::divergence(*slopes)));
    measure("curl", fog, nullptr, RETURNS(tools::curl(*slopes)));
    measure("magnitude", fog, nullptr, RETURNS(tools::magnitude(*slopes)));
    measure("mean-curvature", fog, nullptr, RETURNS(tools::meanCurvature(a)));
}

void arithmetic(const Floats &fog, const Floats &shifted)
{
    measure("add", fog, fog, IN_PLACE(tools::compSum(a, b)));
    measure("multiply", fog, fog, IN_PLACE(tools::compMul(a, b)));
    measure("min", fog, fog, IN_PLACE(tools::compMin(a, b)));
    measure("max", fog, fog, IN_PLACE(tools::compMax(a, b)));
    measure("add-apart", fog, shifted, IN_PLACE(tools::compSum(a, b)));
    auto square = [](const Voxel &voxel) { voxel.setValue(*voxel * *voxel + 1); };
    auto heavy = [](const Voxel &voxel) {
        voxel.setValue(std::sin(static_cast<float>(voxel.getCoord().x())) *
                       std::exp(-std::fabs(*voxel)));
    };
    auto keep = [](const Voxel &voxel) {
        if (!(*voxel > 0)) {
            voxel.setValue(3);
            voxel.setValueOff();
        }
    };
    measure("calc", fog, nullptr, IN_PLACE(tools::foreach(a.beginValueOn(), square)));
    measure("calc-heavy", fog, nullptr, IN_PLACE(tools::foreach(a.beginValueOn(), heavy)));
    measure("keep", fog, nullptr,
            IN_PLACE(tools::foreach(a.beginValueOn(), keep); tools::pruneInactive(a.tree())));
}

void topology(const Floats &fog, const Floats &level_set, double radius)
{
    Floats ball = level_set->deepCopy();
    tools::sdfToFogVolume(*ball);
    Floats dense = ball->deepCopy();
    dense->tree().voxelizeActiveTiles();
    std::vector<Floats> parts;
    const BBoxd half(Vec3d(0, -2 * radius, -2 * radius), Vec3d(2 * radius));
    measure("erode", fog, nullptr,
            IN_PLACE(tools::erodeActiveValues(a.tree(), 1, tools::NN_FACE_EDGE_VERTEX)));
    measure("prune", dense, nullptr, IN_PLACE(tools::prune(a.tree())));
    measure("voxelize", ball, nullptr, IN_PLACE(a.tree().voxelizeActiveTiles()));
    measure("clip", fog, nullptr, RETURNS(tools::clip(a, half)));
    measure("components", fog, nullptr, IN_PLACE(tools::segmentActiveVoxels(a, parts)));
    measure("solids", level_set, nullptr, IN_PLACE(tools::segmentSDF(a, parts)));
}

void space(const Floats &fog, const Floats &level_set)
{
    measure("resample", fog, nullptr, RETURNS(resampled(a, 0.75, 0)));
    measure("shrink", fog, nullptr, RETURNS(resampled(a, 2, 0)));
    measure("resample-level-set", level_set, nullptr, RETURNS(resampled(a, 0.75, 0)));
    measure("transform", fog, nullptr, RETURNS(resampled(a, 1, 30)));
    Vec3SGrid wind(Vec3s(0.75F, 0.5F, 0.25F));
    wind.topologyUnion(*fog);
    tools::VolumeAdvection<Vec3SGrid> advection(wind);
    advection.setIntegrator(tools::Scheme::MID);
    measure("advect-fog", fog, nullptr,
            RETURNS((advection.advect<FloatGrid, tools::BoxSampler>(a, 1))));
}

} // namespace

int main(int argc, char **argv)
{
    initialize();
    float radius = argc > 1 ? std::stof(argv[1]) : 256;
    chosen.assign(argv + std::min(argc, 2), argv + argc);
    Floats fog = sphere(radius, Vec3f(0), GRID_FOG_VOLUME);
    Floats level_set = sphere(radius, Vec3f(0), GRID_LEVEL_SET);
    filters_and_operators(fog);
    arithmetic(fog, sphere(radius, Vec3f(radius / 2, 0, 0), GRID_FOG_VOLUME));
    topology(fog, level_set, radius);
    space(fog, level_set);
}
