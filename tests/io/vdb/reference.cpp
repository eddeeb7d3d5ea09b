// OpenVDB's side of the .vdb tests, for the types and options that its Python module lacks.
//
//   reference make FOLDER       writes the samples
//   reference same A B [A B...] fails unless OpenVDB finds the same grids in each pair
//   reference print FILE        lists its point grids
//
// Grids come from the registry and are compared through their base class: instantiating whole trees
// here would take minutes to compile.
#include <openvdb/io/File.h>
#include <openvdb/io/Stream.h>
#include <openvdb/openvdb.h>

#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

#include "point_reference.hpp"

using namespace openvdb;

// Small whole numbers, which every numeric type holds; 1 where active; or any bits at all.
enum class Pattern { numbers, states, bits };

template <typename Value> Value value_of(Pattern pattern, int number, bool active)
{
    using Element = typename VecTraits<Value>::ElementType;
    std::minstd_rand random(unsigned(number + 1000));
    Value value;
    auto *elements = reinterpret_cast<Element *>(&value);
    for (int i = 0; i < VecTraits<Value>::Size; i++) {
        elements[i] = Element(pattern == Pattern::states ? active : number * (i + 1));
        for (size_t byte = 0; pattern == Pattern::bits && byte < sizeof(Element); byte++) {
            unsigned bits = unsigned(random() >> 8);
            reinterpret_cast<unsigned char *>(elements + i)[byte] =
                sizeof(Element) > 1 ? bits : number & 1;
        }
    }
    return value;
}

template <typename Grid> GridBase::Ptr sample(const std::string &type, Pattern pattern)
{
    auto value = [&](int number, bool active) {
        return value_of<typename Grid::ValueType>(pattern, number, active);
    };
    GridBase::Ptr grid = GridBase::createGrid("Tree_" + type + "_5_4_3");
    auto &root = static_cast<Grid &>(*grid).tree().root();
    root.setBackground(value(2, false), false);
    for (int level = 1; level <= 3; level++) {
        int side = level == 1 ? 8 : level == 2 ? 128 : 4096;
        root.addTile(level, Coord(side, 0, 0), value(level, true), true);
        root.addTile(level, Coord(side, side, 0), value(2, true), true);
        if (pattern != Pattern::states) {
            root.addTile(level, Coord(0, side, 0), value(7, false), false);
        }
        if (pattern == Pattern::numbers) {
            root.addTile(level, Coord(0, 0, side), value(-2, false), false);
        }
    }
    // A leaf for each way of storing inactive values, then an empty one and a full one.
    const std::vector<std::vector<int>> inactive = {{2},    {-2},       {7}, {2, -2}, {2, 7},
                                                    {7, 8}, {2, -2, 7}, {2}, {2}};
    for (int leaf = 0; leaf < 9; leaf++) {
        for (int i = 0; i < 512; i++) {
            Coord at(i / 64 - 8 * leaf, i / 8 % 8, i % 8);
            root.setValueOn(at, value(i - 200, true));
            if (leaf == 7 || (leaf < 7 && i % 5 != leaf % 5)) {
                root.setValueOff(at, value(inactive[leaf][i % inactive[leaf].size()], false));
            }
        }
    }
    grid->setName("sample");
    return grid;
}

struct Type {
    std::string name;
    GridBase::Ptr (*sample)(const std::string &, Pattern);
};

const Type types[] = {
    {"float", sample<FloatGrid>}, {"double", sample<DoubleGrid>}, {"int32", sample<Int32Grid>},
    {"int64", sample<Int64Grid>}, {"bool", sample<BoolGrid>},     {"mask", sample<MaskGrid>},
    {"vec3s", sample<Vec3SGrid>}, {"vec3d", sample<Vec3DGrid>},   {"vec3i", sample<Vec3IGrid>}};

void save(const std::string &path, const GridPtrVec &grids, uint32_t compression,
          bool stream = false)
{
    MetaMap metadata;
    metadata.insertMeta("frame", Int32Metadata(7));
    if (stream) {
        std::ofstream bytes(path, std::ios::binary);
        io::Stream archive(bytes);
        archive.setCompression(compression);
        archive.write(grids, metadata);
    } else {
        io::File archive(path);
        archive.setCompression(compression);
        archive.write(grids, metadata);
    }
}

GridBase::Ptr frustum_instance(const GridBase::Ptr &grid)
{
    GridBase::Ptr instance = grid->copyGrid();
    instance->setName("twin");
    instance->setTransform(math::Transform::createFrustumTransform(
        BBoxd(Vec3d(0, -5, 2), Vec3d(100, 50, 80)), 0.25, 3, 0.5));
    instance->transform().postRotate(0.3, math::Y_AXIS);
    UnknownMetadata unknown("studio_curve");
    unknown.setValue({0, 255, 30, 10});
    instance->insertMeta("curve", unknown);
    instance->insertMeta("camera", Mat4DMetadata(Mat4d::identity()));
    return instance;
}

void make(const std::string &folder)
{
    const uint32_t active = io::COMPRESS_ACTIVE_MASK;
    GridPtrVec full, halves, instanced;
    for (const Type &type : types) {
        // Names are in order, because OpenVDB sorts by them when it reads a whole file.
        std::string name = std::to_string(full.size()) + type.name;
        bool mask = type.name == "mask";
        Pattern plain = mask || type.name == "bool" ? Pattern::states : Pattern::numbers;
        save(folder + "/cast-" + type.name + ".vdb", {type.sample(type.name, plain)}, active);
        full.push_back(type.sample(type.name, mask ? plain : Pattern::bits));
        full.back()->setName(name);
        halves.push_back(type.sample(type.name, plain));
        halves.back()->setName(name);
        halves.back()->setSaveFloatAsHalf(true);
        instanced.push_back(type.sample(type.name, plain));
        instanced.back()->setName(instanced.size() < 5 ? "" : "twin");
    }
    for (size_t i = 0; i < std::size(types); i++) {
        instanced.push_back(frustum_instance(instanced[i]));
    }
    save(folder + "/cast-states.vdb", {sample<FloatGrid>("float", Pattern::states)}, active);
    const std::pair<std::string, uint32_t> codecs[] = {
        {"none", io::COMPRESS_NONE}, {"zip", io::COMPRESS_ZIP}, {"blosc", io::COMPRESS_BLOSC}};
    for (const auto &[name, codec] : codecs) {
        save(folder + "/full-" + name + ".vdb", full, codec | active);
        save(folder + "/half-" + name + ".vdb", halves, codec | active);
        save(folder + "/unmasked-" + name + ".vdb", halves, codec);
        save(folder + "/stream-" + name + ".vdb", instanced, codec | active, true);
    }
    save(folder + "/instances.vdb", instanced, io::COMPRESS_ZIP | active);
}

std::string metadata_bytes(const MetaMap &metadata)
{
    MetaMap lasting;
    for (auto entry = metadata.beginMeta(); entry != metadata.endMeta(); ++entry) {
        if (entry->first.rfind("file_", 0) != 0 && entry->first != "is_saved_as_half_float") {
            lasting.insertMeta(entry->first, *entry->second);
        }
    }
    std::ostringstream bytes;
    lasting.writeMeta(bytes);
    return bytes.str();
}

// All that a file holds, by name. A tree is its uncompressed encoding: every value and state.
std::map<std::string, std::string> facts_of(const std::string &path)
{
    std::ifstream bytes(path, std::ios::binary);
    io::Stream archive(bytes, false);
    GridPtrVec grids = *archive.getGrids();
    // That went through the file in order. This goes by its offsets.
    io::File file(path);
    file.open(false);
    std::map<std::string, std::string> facts = {{"metadata", metadata_bytes(*file.getMetadata())}};
    for (auto name = file.beginName(); name != file.endName(); ++name) {
        facts["voxels of " + *name] = std::to_string(file.readGrid(*name)->activeVoxelCount());
    }
    for (size_t i = 0; i < grids.size(); i++) {
        const GridBase &grid = *grids[i];
        std::string of = " of grid " + std::to_string(i) + ", " + grid.type();
        std::ostringstream tree, transform;
        grid.baseTree().writeTopology(tree, false);
        grid.baseTree().writeBuffers(tree, false);
        grid.transform().write(transform);
        size_t parent = 0;
        while (&grids[parent]->baseTree() != &grid.baseTree()) {
            parent++;
        }
        facts["tree" + of] = tree.str();
        facts["transform" + of] = transform.str();
        facts["metadata" + of] = metadata_bytes(grid);
        facts["half storage" + of] = std::to_string(grid.saveFloatAsHalf());
        facts["parent" + of] = std::to_string(parent);
    }
    return facts;
}

bool same(const std::string &a, const std::string &b)
{
    auto first = facts_of(a);
    auto second = facts_of(b);
    for (const auto &[name, fact] : first) {
        if (!second.count(name) || second[name] != fact) {
            std::cerr << a << " and " << b << " differ in the " << name << "\n";
        }
    }
    return first.size() > 1 && first == second;
}

int main(int count, char **words)
{
    initialize();
    if (count == 3 && words[1] == std::string("make")) {
        make(words[2]);
        point_grids::make(words[2]);
        return 0;
    }
    if (count == 3 && words[1] == std::string("print")) {
        point_grids::print(words[2]);
        return 0;
    }
    bool ok = count >= 4 && count % 2 == 0 && words[1] == std::string("same");
    for (int i = 2; i + 1 < count; i += 2) {
        ok &= same(words[i], words[i + 1]);
    }
    return !ok;
}
