// OpenVDB's filters, operators, arithmetic, topology and resampling.
#include "openvdb_peer.h"

#include <openvdb/tools/Clip.h>
#include <openvdb/tools/Composite.h>
#include <openvdb/tools/Filter.h>
#include <openvdb/tools/GridOperators.h>
#include <openvdb/tools/GridTransformer.h>
#include <openvdb/tools/LevelSetSphere.h>
#include <openvdb/tools/LevelSetUtil.h>
#include <openvdb/tools/Morphology.h>
#include <openvdb/tools/PointsToMask.h>
#include <openvdb/tools/Prune.h>
#include <openvdb/tools/ValueTransformer.h>
#include <openvdb/tools/VolumeAdvect.h>
#include <random>

using namespace openvdb;

namespace
{

using Voxel = FloatGrid::ValueOnIter;

// Convolves the active voxels along one axis, and leaves the result in each leaf's main buffer.
void convolve(tree::LeafManager<FloatTree> &leaves, int axis, const float (&weights)[7])
{
    leaves.foreach([&](FloatTree::LeafNodeType &leaf, size_t number) {
        tree::ValueAccessor<const FloatTree, false> values(leaves.tree());
        for (auto voxel = leaf.cbeginValueOn(); voxel; ++voxel) {
            Coord at = voxel.getCoord();
            at[axis] -= 3;
            float sum = 0;
            for (float weight : weights) {
                sum += weight * values.getValue(at);
                at[axis]++;
            }
            leaves.getBuffer(number, 1).setValue(voxel.pos(), sum);
        }
    });
    leaves.swapLeafBuffer(1);
}

// Voxspan's blur of sigma 1: the sampled Gaussian, cut at 3 voxels, on an active set grown by as
// many. Filter::gaussian is another filter: repeated boxes, within the active set.
void blur(FloatGrid &grid)
{
    float weights[7];
    float total = 0;
    for (int i = 0; i < 7; i++) {
        total += weights[i] = std::exp(-0.5F * static_cast<float>((i - 3) * (i - 3)));
    }
    for (float &weight : weights) {
        weight /= total;
    }
    tools::dilateActiveValues(grid.tree(), 3, tools::NN_FACE_EDGE_VERTEX, tools::EXPAND_TILES);
    tree::LeafManager<FloatTree> leaves(grid.tree(), 1);
    for (int axis = 0; axis < 3; axis++) {
        convolve(leaves, axis, weights);
    }
}

// The grid's values before the blur are also the mask.
void masked_blur(FloatGrid &grid, const FloatGrid &before)
{
    blur(grid);
    auto blend = [values = before.getConstUnsafeAccessor()](const Voxel &voxel) {
        const float old = values.getValue(voxel.getCoord());
        voxel.setValue(old + std::clamp(old, 0.0F, 1.0F) * (*voxel - old));
    };
    tools::foreach(grid.beginValueOn(), blend, true, false); // a copy of the accessor a thread
}

void filters(const Cases &cases)
{
    using Filter = tools::Filter<FloatGrid>;
    cases.measure("blur", cases.fog, nullptr, IN_PLACE(blur(a)));
    cases.measure("masked-blur", cases.fog, cases.fog, IN_PLACE(masked_blur(a, b)));
    cases.measure("mean", cases.fog, nullptr, IN_PLACE(Filter(a).mean(2)));
    cases.measure("median", cases.fog, nullptr, IN_PLACE(Filter(a).median(1)));
}

void operators(const Cases &cases)
{
    Vec3SGrid::Ptr slopes;
    Input sloped = lazily([&] {
        slopes = tools::gradient(*cases.fog());
        return cases.fog();
    });
    // A gradient has no curl, so its components change places.
    Vec3SGrid::Ptr swirl;
    Input swirled = lazily([&] {
        swirl = tools::gradient(*cases.fog());
        tools::foreach(swirl->beginValueOn(), [](const Vec3SGrid::ValueOnIter &voxel) {
            voxel.setValue(Vec3s(voxel->y(), voxel->z(), voxel->x()));
        });
        return cases.fog();
    });
    cases.measure("stencil7", cases.fog, nullptr, RETURNS(tools::laplacian(a)));
    cases.measure("gradient", cases.fog, nullptr, RETURNS(tools::gradient(a)));
    cases.measure("divergence", sloped, nullptr, RETURNS(tools::divergence(*slopes)));
    cases.measure("curl", swirled, nullptr, RETURNS(tools::curl(*swirl)));
    cases.measure("magnitude", sloped, nullptr, RETURNS(tools::magnitude(*slopes)));
    cases.measure("mean-curvature", cases.fog, nullptr, RETURNS(tools::meanCurvature(a)));
}

void arithmetic(const Cases &cases)
{
    const Input &fog = cases.fog;
    Input other = lazily([&] {
        Floats copy = fog()->deepCopy();
        tools::foreach(copy->beginValueOn(),
                       [](const Voxel &voxel) { voxel.setValue(1 - *voxel / 2); });
        return copy;
    });
    cases.measure("add", fog, other, IN_PLACE(tools::compSum(a, b)));
    cases.measure("multiply", fog, other, IN_PLACE(tools::compMul(a, b)));
    cases.measure("min", fog, other, IN_PLACE(tools::compMin(a, b)));
    cases.measure("max", fog, other, IN_PLACE(tools::compMax(a, b)));
    cases.measure("add-apart", fog, cases.shifted, IN_PLACE(tools::compSum(a, b)));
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
    cases.measure("calc", fog, nullptr, IN_PLACE(tools::foreach(a.beginValueOn(), square)));
    cases.measure("calc-heavy", fog, nullptr, IN_PLACE(tools::foreach(a.beginValueOn(), heavy)));
    cases.measure("keep", fog, nullptr,
                  IN_PLACE(tools::foreach(a.beginValueOn(), keep); tools::pruneInactive(a.tree())));
}

// A grid's active voxels in random order, as createPointMask takes them.
struct ShuffledVoxels {
    std::vector<Coord> coords;

    void fill(const FloatGrid &grid)
    {
        FloatTree voxels = grid.tree();
        voxels.voxelizeActiveTiles();
        for (auto voxel = voxels.cbeginValueOn(); voxel; ++voxel) {
            coords.push_back(voxel.getCoord());
        }
        std::shuffle(coords.begin(), coords.end(), std::minstd_rand());
    }

    size_t size() const
    {
        return coords.size();
    }

    void getPos(size_t number, Vec3R &position) const
    {
        position = coords[number].asVec3d();
    }
};

// The ring of small balls that tools/bench/topology.c puts around the sphere.
Floats with_fragments(const FloatGrid &sphere, GridClass grid_class)
{
    constexpr int fragments = 32;
    const int radius = sphere.evalActiveVoxelBoundingBox().max().x() - 2;
    const double distance = std::max(radius + 16, 64);
    Floats result = sphere.deepCopy();
    for (int i = 0; i < fragments; i++) {
        const double angle = 2 * math::pi<double>() * i / fragments;
        const Vec3f center(Vec3d(std::cos(angle), std::sin(angle), 0) * distance);
        tools::csgUnion(*result, *tools::createLevelSetSphere<FloatGrid>(2, center, 1));
    }
    result->setGridClass(grid_class);
    return result;
}

Floats largest_part(const FloatGrid &grid, bool of_solids)
{
    std::vector<Floats> parts;
    of_solids ? tools::segmentSDF(grid, parts) : tools::segmentActiveVoxels(grid, parts);
    return parts.front();
}

void active_sets(const Cases &cases)
{
    ShuffledVoxels voxels;
    Input shuffled = lazily([&] {
        voxels.fill(*cases.fog());
        return cases.fog();
    });
    cases.measure("build", shuffled, nullptr,
                  RETURNS(tools::createPointMask(voxels, a.transform())));
    cases.measure("dilate", cases.fog, nullptr,
                  IN_PLACE(tools::dilateActiveValues(a.tree(), 1, tools::NN_FACE_EDGE_VERTEX)));
    cases.measure("erode", cases.fog, nullptr,
                  IN_PLACE(tools::erodeActiveValues(a.tree(), 1, tools::NN_FACE_EDGE_VERTEX)));
    const double width = cases.request.wants("clip") ? cases.fog()->evalActiveVoxelDim().x() : 0;
    const BBoxd half(Vec3d(0, -width, -width), Vec3d(width));
    cases.measure("clip", cases.fog, nullptr, RETURNS(tools::clip(a, half)));
    Input clouds = lazily([&] { return with_fragments(*cases.grid(), GRID_FOG_VOLUME); });
    Input solids = lazily([&] { return with_fragments(*cases.grid(), GRID_LEVEL_SET); });
    cases.measure("components", clouds, nullptr, RETURNS(largest_part(a, false)));
    cases.measure("solids", solids, nullptr, RETURNS(largest_part(a, true)));
}

void tiles(const Cases &cases)
{
    Input ball = lazily([&] {
        Floats filled = cases.grid()->deepCopy();
        tools::sdfToFogVolume(*filled);
        return filled;
    });
    Input dense = lazily([&] {
        Floats leaves = ball()->deepCopy();
        leaves->tree().voxelizeActiveTiles();
        return leaves;
    });
    cases.measure("prune", dense, nullptr, IN_PLACE(tools::prune(a.tree())));
    cases.measure("voxelize", ball, nullptr, IN_PLACE(a.tree().voxelizeActiveTiles()));
}

GridBase::Ptr resampled(const FloatGrid &grid, double voxel, double degrees)
{
    Floats result = FloatGrid::create(grid.background());
    result->setTransform(math::Transform::createLinearTransform(voxel));
    if (degrees != 0) {
        result->transform().postRotate(degrees * math::pi<double>() / 180, math::Y_AXIS);
    }
    tools::resampleToMatch<tools::BoxSampler>(grid, *result);
    result->setGridClass(grid.getGridClass());
    return result;
}

void space(const Cases &cases)
{
    cases.measure("resample", cases.fog, nullptr, RETURNS(resampled(a, 0.75, 0)));
    cases.measure("shrink", cases.fog, nullptr, RETURNS(resampled(a, 2, 0)));
    cases.measure("resample-level-set", cases.grid, nullptr, RETURNS(resampled(a, 0.75, 0)));
    cases.measure("transform", cases.fog, nullptr, RETURNS(resampled(a, 1, 30)));
    if (cases.request.wants("advect-fog")) {
        Vec3SGrid wind(Vec3s(0.75F, 0.5F, 0.25F));
        wind.topologyUnion(*cases.fog());
        tools::VolumeAdvection<Vec3SGrid> advection(wind);
        advection.setIntegrator(tools::Scheme::MID);
        cases.measure("advect-fog", cases.fog, nullptr,
                      RETURNS((advection.advect<FloatGrid, tools::BoxSampler>(a, 1))));
    }
}

} // namespace

void measure_toolbox(const Cases &cases)
{
    filters(cases);
    operators(cases);
    arithmetic(cases);
    active_sets(cases);
    tiles(cases);
    space(cases);
}
