// NanoVDB's own accessor, validator and builder judge buffers that go out and come in. Prints TAP.
#include <voxspan/voxspan.h>

#include <nanovdb/util/GridBuilder.h>
#include <nanovdb/util/GridValidator.h>

#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

#define REQUIRE(condition)                                                                         \
    if (!(condition))                                                                              \
    throw std::runtime_error("line " + std::to_string(__LINE__) + ": " + vxs_last_error())
#define CALL(call) REQUIRE((call) == VXS_OK)

using nanovdb::Coord;
using nanovdb::CoordBBox;

static vxs_device_mesh *device_mesh;
static const float background = 0.25F;
static const vxs_tile tiles[] = {{{32, 0, -8}, 8, true},      {{-40, 0, 0}, 8, false},
                                 {{128, -256, 0}, 128, true}, {{256, 0, 0}, 128, false},
                                 {{0, 4096, 0}, 4096, true},  {{-8192, 0, 0}, 4096, false},
                                 {{1024, 0, 0}, 8, false}};
static const float tile_values[] = {3, -0.25F, -4, 9, 0.5F, -9, 8};

// Leaves across the origin that are empty, sparse and full, and tiles of every side and state.
static vxs_grid *random_grid()
{
    std::mt19937 random(1);
    std::vector<vxs_coord> origins;
    std::vector<vxs_mask> masks;
    std::vector<float> values;
    for (vxs_coord origin : {vxs_coord{-8, -8, -8},
                             {-16, 0, 0},
                             {-8, 0, 8},
                             {0, 0, 0},
                             {0, 0, 8},
                             {0, 8, 0},
                             {8, 8, 120},
                             {0, 0, 128}}) {
        unsigned per_thousand[] = {500, 10, 0, 1000};
        origins.push_back(origin);
        masks.push_back({});
        for (unsigned i = 0; i < 512; i++) {
            masks.back().words[i / 64] |= uint64_t(random() % 1000 < per_thousand[masks.size() % 4])
                                          << i % 64;
            values.push_back(float(random() % 20001) / 1e4F - 1);
        }
    }
    vxs_transform transform = vxs_transform_uniform(0.5);
    transform.matrix[1][3] = 7;
    vxs_grid_desc desc = {sizeof desc, "smoke", VXS_CLASS_FOG};
    desc.background = &background;
    desc.transform = &transform;
    vxs_layout layout = {sizeof layout,    origins.size(), origins.data(), masks.data(),
                         std::size(tiles), tiles,          tile_values};
    vxs_draft *draft = nullptr;
    vxs_grid *grid = nullptr;
    CALL(vxs_draft_from_layout(device_mesh, &desc, &layout, &draft));
    CALL(vxs_draft_write_values(draft, 0, 0, origins.size(), values.data()));
    CALL(vxs_draft_commit(draft, &grid));
    return grid;
}

template <typename Grid>
static void compare_voxels(const Grid &theirs, vxs_grid *ours, double error)
{
    std::vector<vxs_coord> coords;
    for (auto at = CoordBBox(Coord(-17, -9, -9), Coord(16)).begin(); at; ++at) {
        coords.push_back({(*at)[0], (*at)[1], (*at)[2]});
    }
    for (vxs_tile tile : tiles) {
        for (int step : {-1, 0, int(tile.side) - 1, int(tile.side)}) {
            coords.push_back({tile.origin.x + step, tile.origin.y, tile.origin.z});
        }
    }
    std::vector<float> values(coords.size());
    std::vector<uint8_t> active(coords.size());
    CALL(vxs_grid_get_voxels(ours, coords.size(), coords.data(), values.data(), active.data(),
                             VXS_MEMORY_HOST));
    auto accessor = theirs.getAccessor();
    for (size_t i = 0; i < coords.size(); i++) {
        Coord at(coords[i].x, coords[i].y, coords[i].z);
        REQUIRE(std::abs(double(accessor.getValue(at)) - values[i]) <= error);
        // The isActive of 32.4's accessor overlooks the root's tiles.
        float value = 0;
        REQUIRE(accessor.probeValue(at, value) == bool(active[i]));
    }
}

// What a node's active values are, found by visiting every one.
struct extent {
    CoordBBox box;
    float least = INFINITY, most = -INFINITY;
    uint64_t count = 0;

    void add(const extent &part)
    {
        if (part.count) {
            box.expand(part.box[0]);
            box.expand(part.box[1]);
            least = std::min(least, part.least);
            most = std::max(most, part.most);
            count += part.count;
        }
    }
    void add(Coord origin, int side, float value)
    {
        add({CoordBBox(origin, origin.offsetBy(side - 1)), value, value,
             uint64_t(side) * side * side});
    }
    template <typename Node> void check(const Node &node) const
    {
        REQUIRE(!count ||
                (node.bbox() == box && node.minimum() == least && node.maximum() == most));
    }
};

template <typename Node> static extent check_node(const Node &node, Coord origin)
{
    extent found;
    const auto *data = node.data();
    for (uint32_t i = 0; i < Node::SIZE; i++) {
        Coord step = Node::OffsetToLocalCoord(i);
        if constexpr (Node::LEVEL == 0) {
            if (node.isActive(i)) {
                found.add(origin + step, 1, node.getValue(i));
            }
        } else if (data->mChildMask.isOn(i)) {
            found.add(
                check_node(*data->getChild(i), origin + (step << Node::ChildNodeType::TOTAL)));
        } else if (data->mValueMask.isOn(i)) {
            found.add(origin + (step << Node::ChildNodeType::TOTAL), Node::ChildNodeType::DIM,
                      data->getValue(i));
        }
    }
    found.check(node);
    REQUIRE(node.origin() == origin);
    // Rays step over a branch whose lowest flag is set. The next says that there is a box.
    REQUIRE(bool(data->mFlags & 2) == (found.count != 0));
    REQUIRE(bool(data->mFlags & 1) == (Node::LEVEL > 0 && !found.count));
    return found;
}

template <typename Type> static void check_export(vxs_quantize quantize, double error)
{
    vxs_grid *ours = random_grid();
    vxs_to_nanovdb_options options = {sizeof options};
    options.quantize = quantize;
    options.max_error = quantize == VXS_QUANTIZE_AUTO ? error : 0;
    size_t size = 0;
    CALL(vxs_grid_nanovdb_size(ours, &options, &size));
    auto buffer = nanovdb::HostBuffer::create(size);
    CALL(vxs_grid_to_nanovdb(ours, &options, size, buffer.data()));

    const auto &grid = *reinterpret_cast<const nanovdb::NanoGrid<Type> *>(buffer.data());
    REQUIRE(nanovdb::isValid(grid, true, true));
    REQUIRE(grid.gridSize() == size && grid.isFogVolume() &&
            grid.gridName() == std::string("smoke"));
    REQUIRE(grid.hasBBox() && grid.hasMinMax() && grid.isBreadthFirst());
    REQUIRE(grid.indexToWorld(nanovdb::Vec3d(2, 2, 2)) == nanovdb::Vec3d(1, 8, 1));
    compare_voxels(grid, ours, error);
    const auto *root = grid.tree().root().data();
    extent all;
    for (uint32_t i = 0; i < root->mTableSize; i++) {
        const auto *entry = root->tile(i);
        if (entry->isChild()) {
            all.add(check_node(*root->getChild(entry), entry->origin()));
        } else if (entry->state) {
            all.add(entry->origin(), 4096, entry->value);
        }
    }
    all.check(grid.tree().root());
    REQUIRE(all.count == grid.activeVoxelCount() && all.least == -4 && all.most == 3);
    for (uint32_t level = 1; level <= 3; level++) {
        REQUIRE(grid.tree().activeTileCount(level) == 1);
    }
    vxs_grid_release(ours);
}

static void check_import()
{
    nanovdb::GridBuilder<float> builder(background);
    builder(
        [](const Coord &at) { return at[0] + at[1] > at[2] ? float(at[0] * at[2]) : background; },
        CoordBBox(Coord(-12), Coord(11)));
    builder.setChecksum(nanovdb::ChecksumMode::Full);
    auto handle = builder.getHandle<>(0.5, nanovdb::Vec3d(0, 7, 0), "built");
    vxs_grid *ours = nullptr;
    CALL(vxs_grid_from_nanovdb(device_mesh, handle.size(), handle.data(), nullptr, &ours));
    compare_voxels(*handle.grid<float>(), ours, 0);
    vxs_grid_desc desc = {sizeof desc};
    CALL(vxs_grid_describe(ours, &desc));
    REQUIRE(desc.name == std::string("built") && desc.transform->matrix[1][3] == 7);
    REQUIRE(vxs_grid_leaf_count(ours) == handle.grid<float>()->tree().nodeCount(0));
    vxs_grid_release(ours);
}

int main()
{
    const std::pair<const char *, void (*)()> cases[] = {
        {"NanoVDB accepts our floats", [] { check_export<float>(VXS_QUANTIZE_NONE, 0); }},
        {"NanoVDB accepts our 8-bit codes",
         [] { check_export<nanovdb::Fp8>(VXS_QUANTIZE_8, 1.0 / 255 + 1e-6); }},
        {"NanoVDB accepts our codes of any width",
         [] { check_export<nanovdb::FpN>(VXS_QUANTIZE_AUTO, 0.1); }},
        {"a buffer from NanoVDB's builder comes in", check_import}};
    vxs_device_mesh_options options = {sizeof options};
    options.backend = VXS_BACKEND_CPU;
    options.split = 3;
    CALL(vxs_device_mesh_create(&options, &device_mesh));
    int number = 0;
    for (auto [name, run] : cases) {
        try {
            run();
            std::printf("ok %d - %s\n", ++number, name);
        } catch (const std::exception &failure) {
            std::printf("not ok %d - %s\n# %s\n", ++number, name, failure.what());
        }
    }
    std::printf("1..%d\n", number);
    vxs_device_mesh_release(device_mesh);
}
