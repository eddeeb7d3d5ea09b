// OpenVDB's side of `make bench`: its inputs, the summary of a result, and files.
#include "openvdb_peer.h"

#include <openvdb/tools/LevelSetMeasure.h>
#include <openvdb/tools/SignedFloodFill.h>
#include <openvdb/tree/LeafManager.h>
#include <tbb/global_control.h>

using namespace openvdb;

namespace
{

Floats read_grid(const std::string &path)
{
    io::File file(path);
    file.open(false); // or leaves would be decoded later, inside other cases
    return gridPtrCast<FloatGrid>(file.readGrid(file.beginName().gridName()));
}

// By whole leaves, so that no value changes.
Floats shifted_copy(const FloatGrid &grid)
{
    const Coord shift(grid.evalActiveVoxelDim().x() / 4 / 8 * 8, 0, 0);
    Floats result = FloatGrid::create(grid.background());
    for (auto leaf = grid.tree().cbeginLeaf(); leaf; ++leaf) {
        auto *copy = new FloatTree::LeafNodeType(*leaf);
        copy->setOrigin(leaf->origin() + shift);
        result->tree().addLeaf(copy);
    }
    result->setGridClass(grid.getGridClass());
    if (grid.getGridClass() == GRID_LEVEL_SET) {
        tools::signedFloodFill(result->tree());
    }
    return result;
}

std::vector<double> components(float value)
{
    return {value};
}

std::vector<double> components(const Vec3s &value)
{
    return {value.x(), value.y(), value.z()};
}

// The figures rms and checksum, as tools/bench/probes.c defines them.
template <typename GridT>
void add_probed_values(const GridT &result, const FloatGrid &input, Summary &summary)
{
    tree::LeafManager<const FloatTree> leaves(input.tree());
    double index = 0;
    summary["rms"] = rms_at_probes(leaves.leafCount(), [&](size_t number, unsigned turn) {
        const auto &leaf = leaves.leaf(number);
        Vec3d world =
            input.indexToWorld(leaf.offsetToGlobalCoord(probed_offset(leaf.getValueMask(), turn)));
        const Coord at = Coord::round(result.worldToIndex(world));
        double square = 0;
        for (double value : components(result.tree().getValue(at))) {
            index++;
            summary["checksum"] += std::sin(index * index) * value / std::sqrt(probe_count);
            square += value * value;
        }
        return square;
    });
}

Summary summarize(const GridBase::Ptr &result, const FloatGrid &input)
{
    Summary summary = {{"active_voxels", static_cast<double>(result->activeVoxelCount())}};
    if (Vec3SGrid::Ptr vectors = gridPtrCast<Vec3SGrid>(result)) {
        add_probed_values(*vectors, input, summary);
    } else if (Floats floats = gridPtrCast<FloatGrid>(result)) {
        add_probed_values(*floats, input, summary);
        if (floats->getGridClass() == GRID_LEVEL_SET && !floats->empty()) {
            summary["volume"] = tools::levelSetVolume(*floats);
        }
    }
    return summary;
}

void measure_files(const Cases &cases)
{
    const std::string &path = cases.request.text("grid");
    cases.measure("read", cases.grid, nullptr, RETURNS(read_grid(path)));
    const std::string copy = path + ".copy";
    if (cases.request.wants("write")) {
        const Floats grid = cases.grid();
        report(
            "write", [&] { return milliseconds_of([&] { io::File(copy).write({grid}); }); },
            [&] { return summarize(read_grid(copy), *grid); });
        std::remove(copy.c_str());
    }
}

} // namespace

Input lazily(const Input &make)
{
    return [make, made = std::make_shared<Floats>()] { return *made ? *made : *made = make(); };
}

void Cases::measure(const std::string &name, const Input &a, const Input &b,
                    const Operation &operation) const
{
    if (!request.wants(name)) {
        return;
    }
    GridBase::Ptr result;
    auto timed_run = [&] {
        result.reset();
        Floats first = a()->deepCopy();
        Floats second = b ? b()->deepCopy() : first;
        double ms = milliseconds_of([&] { result = operation(*first, *second); });
        result = result ? result : first;
        return ms;
    };
    report(name, timed_run, [&] { return summarize(result, *a()); });
}

int main(int argc, char **argv)
{
    initialize();
    Cases cases = {Request(argc, argv), nullptr, nullptr, nullptr};
    tbb::global_control threads(tbb::global_control::max_allowed_parallelism,
                                static_cast<size_t>(cases.request.number("threads")));
    std::printf("{\"version\": \"OpenVDB %s\"}\n", getLibraryVersionString());
    cases.grid = lazily([&] { return read_grid(cases.request.text("grid")); });
    cases.shifted = lazily([&] { return shifted_copy(*cases.grid()); });
    cases.fog = lazily([&] {
        Floats fog = cases.grid()->copy();
        fog->setGridClass(GRID_FOG_VOLUME);
        return fog;
    });
    measure_level_sets(cases);
    measure_surfaces(cases);
    measure_toolbox(cases);
    measure_files(cases);
}
