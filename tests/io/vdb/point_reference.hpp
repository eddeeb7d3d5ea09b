// The part of reference.cpp for point grids. Arrays come from OpenVDB's registry too.
#include <openvdb/points/AttributeArrayString.h>
#include <openvdb/points/AttributeGroup.h>
#include <openvdb/points/PointDataGrid.h>

#include <iomanip>

namespace point_grids
{

using namespace openvdb;
using namespace openvdb::points;
using Leaf = PointDataTree::LeafNodeType;

// Calls the function with a value and an element of the named type.
template <typename Function> void with_type(const std::string &type, Function function)
{
#define WITH(Value, Element)                                                                       \
    if (type == typeNameAsString<Value>()) {                                                       \
        return function(Value(), Element());                                                       \
    }
    WITH(bool, bool)
    WITH(int8_t, int8_t)
    WITH(int16_t, int16_t)
    WITH(int32_t, int32_t)
    WITH(int64_t, int64_t)
    WITH(uint8_t, uint8_t)
    WITH(uint32_t, uint32_t)
    WITH(float, float)
    WITH(double, double)
    WITH(Vec3i, int32_t)
    WITH(Vec3s, float)
    WITH(Vec3d, double)
    WITH(math::Quats, float)
    WITH(math::Quatd, double)
    WITH(Mat3s, float)
    WITH(Mat3d, double)
    WITH(Mat4s, float)
    WITH(Mat4d, double)
    throw std::runtime_error("no type " + type);
}

struct Field {
    std::string name, type, codec;
    Index stride = 1;
};

const std::vector<Field> every_field = {
    {"v", "vec3s", "trnc"},         {"N", "vec3s", "uvec"},       {"Cd", "vec3s", "ufxpt8"},
    {"pscale", "float", "ufxpt16"}, {"uv", "vec3s", "ufxpt16"},   {"coarse", "vec3s", "fxpt8"},
    {"fine", "vec3s", "fxpt16"},    {"rest", "vec3s", "null"},    {"age", "float", "null"},
    {"life", "float", "trnc"},      {"Alpha", "float", "ufxpt8"}, {"mass", "double", "null"},
    {"dead", "bool", "null"},       {"tiny", "int8", "null"},     {"small", "int16", "null"},
    {"id", "int32", "null"},        {"large", "int64", "null"},   {"cell", "vec3i", "null"},
    {"far", "vec3d", "null"},       {"orient", "quats", "null"},  {"spin", "quatd", "null"},
    {"m3", "mat3s", "null"},        {"m3d", "mat3d", "null"},     {"m4", "mat4s", "null"},
    {"m4d", "mat4d", "null"},       {"__group", "uint8", "grp"},  {"weights", "float", "trnc", 3},
    {"path", "vec3s", "null", 2},   {"__group0", "uint8", "grp"}, {"name", "uint32", "str"},
    {"tags", "uint32", "str", 2}};

// With a gap among their numbers.
const std::map<Index, std::string> strings = {{1, "spray"}, {2, "foam, \"wet\""}, {12, "é"}};

void fill(AttributeArray &array, const Field &field, bool is_uniform, std::minstd_rand &random)
{
    bool is_signed = field.codec[0] == 'f' || field.codec == "uvec" || field.codec == "trnc" ||
                     field.name == "P";
    with_type(field.type, [&](auto value, auto element) {
        using Element = decltype(element);
        AttributeWriteHandle<decltype(value)> handle(array);
        for (Index i = 0; i < array.size() * field.stride; i++) {
            for (size_t c = 0; c < sizeof value / sizeof element; c++) {
                double unit = double(random() % 100000) / 100000;
                reinterpret_cast<Element *>(&value)[c] =
                    field.codec == "str"            ? Element(std::array{0, 1, 2, 12}[random() % 4])
                    : std::is_same_v<Element, bool> ? Element(unit < 0.5)
                    : std::is_integral_v<Element>   ? Element(int64_t(random()) * 0x10001001)
                                                    : Element(unit - 0.5 * is_signed);
            }
            handle.set(i / field.stride, i % field.stride, value);
        }
        if (is_uniform) {
            handle.collapse(value);
        }
    });
}

void describe_leaf(Leaf &leaf, const std::vector<Field> &fields)
{
    auto &descriptor = const_cast<AttributeSet::Descriptor &>(leaf.attributeSet().descriptor());
    for (const auto &[index, text] : strings) {
        descriptor.getMetadata().insertMeta("string:" + std::to_string(index - 1),
                                            StringMetadata(text));
    }
    descriptor.getMetadata().insertMeta("default:age", FloatMetadata(7));
    descriptor.getMetadata().insertMeta("solver", StringMetadata("flip"));
    if (fields.size() == every_field.size() + 1) {
        for (auto [name, bit] : {std::pair{"top", 0}, {"age", 5}, {"bottom", 9}}) {
            descriptor.setGroup(name, bit);
        }
        leaf.attributeArray("id").setHidden(true);
    }
}

void add_leaf(PointDataTree &tree, Coord origin, Index count, const std::vector<Field> &fields,
              std::minstd_rand &random)
{
    Leaf &leaf = *tree.touchLeaf(origin);
    auto set = new AttributeSet(AttributeSet::Descriptor::create({"vec3s", fields[0].codec}),
                                std::max(count, 1U));
    for (size_t i = 0; i < fields.size(); i++) {
        if (i) {
            set->appendAttribute(fields[i].name, {fields[i].type, fields[i].codec},
                                 fields[i].stride);
        }
        fill(*set->get(i), fields[i], i && random() % 4 == 0, random);
    }
    leaf.replaceAttributeSet(set, true);
    describe_leaf(leaf, fields);
    std::vector<Index> counts(Leaf::SIZE);
    for (Index i = 0; i < count; i++) {
        counts[random() % Leaf::SIZE]++;
    }
    for (Index voxel = 0, end = 0; voxel < Leaf::SIZE; voxel++) {
        leaf.setOffsetOnly(voxel, end += counts[voxel]);
        leaf.setActiveState(voxel, counts[voxel]);
    }
}

GridBase::Ptr cloud(const std::string &name, const std::string &codec, std::vector<Field> fields,
                    const std::vector<Index> &counts, bool is_uneven = false)
{
    GridBase::Ptr grid = GridBase::createGrid("Tree_ptdataidx32_5_4_3");
    grid->setName(name);
    grid->insertMeta("frame", Int32Metadata(24));
    std::minstd_rand random(unsigned(fields.size() + 1));
    fields.insert(fields.begin(), {"P", "vec3s", codec});
    for (int i = 0; i < int(counts.size()); i++) {
        add_leaf(static_cast<PointDataTree &>(grid->baseTree()),
                 {i * 1400 - 3000, i % 2 * 200 - 8, i % 3 * 8}, counts[i], fields, random);
        if (is_uneven) {
            std::rotate(fields.begin() + 1, fields.begin() + 2, fields.end());
            fields.resize(fields.size() - i % 2);
        }
    }
    return grid;
}

void make(const std::string &folder)
{
    const std::vector<Field> few = {{"age", "float", "null"},
                                    {"name", "uint32", "str"},
                                    {"v", "vec3s", "trnc"},
                                    {"id", "int32", "null"}};
    GridBase::Ptr volume = GridBase::createGrid("Tree_float_5_4_3");
    volume->setName("density");
    GridPtrVec grids = {cloud("all", "fxpt16", every_field, {1, 40, 0, 300, 7}),
                        volume,
                        cloud("coarse", "fxpt8", few, {20}),
                        cloud("halves", "trnc", few, {5, 9}),
                        cloud("pages", "null", {{"wide", "mat4d", "null", 16}}, {200, 600, 3}),
                        cloud("empty", "null", {}, {})};
    grids[0]->setTransform(math::Transform::createLinearTransform(0.1));
    grids[2]->transform().postRotate(0.3, math::Y_AXIS);
    grids[2]->transform().postTranslate({1e6, 2, 3});
    grids[3]->setTransform(
        math::Transform::createFrustumTransform({Vec3d(-4000), Vec3d(4000)}, 0.5, 2, 0.01));
    for (auto [codec, flags] : {std::pair{"none", 0}, {"zip", 3}, {"blosc", 6}}) {
        io::File file(folder + "/points-" + codec + ".vdb");
        file.setCompression(flags);
        file.write(grids);
    }
    std::ofstream stream(folder + "/points-stream.vdb");
    io::Stream(stream).write(grids);
    io::File(folder + "/points-uneven.vdb")
        .write({cloud("uneven", "fxpt16", few, {3, 50, 2, 9, 4}, true)});
}

std::vector<const Leaf *> leaves_of(const GridBase &grid)
{
    std::vector<const Leaf *> leaves;
    static_cast<const PointDataTree &>(grid.baseTree()).getNodes(leaves);
    auto is_empty = [](const Leaf *leaf) { return leaf->getValue(Leaf::SIZE - 1) == 0; };
    leaves.erase(std::remove_if(leaves.begin(), leaves.end(), is_empty), leaves.end());
    return leaves;
}

void print_positions(const GridBase &grid, const Leaf &leaf)
{
    AttributeHandle<Vec3s> offsets(leaf.constAttributeArray("P"));
    for (Index voxel = 0, i = 0; voxel < Leaf::SIZE; voxel++) {
        for (; i < leaf.getValue(voxel) && leaf.isValueOn(voxel); i++) {
            Vec3d at =
                grid.indexToWorld(leaf.offsetToGlobalCoord(voxel).asVec3d() + offsets.get(i));
            std::cout << '\t' << at.x() << '\t' << at.y() << '\t' << at.z();
        }
    }
}

// A leaf without the attribute has its default value, which is given for floats alone.
void print_values(const Leaf &leaf, const std::string &name, const AttributeArray &model)
{
    const AttributeArray *array = leaf.attributeSet().getConst(name);
    const MetaMap &metadata = leaf.attributeSet().descriptor().getMetadata();
    auto preset = metadata.getMetadata<FloatMetadata>("default:" + name);
    with_type(model.type().first, [&](auto value, auto element) {
        AttributeHandle<decltype(value)> handle(array ? *array : model);
        for (Index i = 0; i < leaf.getValue(Leaf::SIZE - 1) * model.stride(); i++) {
            auto *elements = reinterpret_cast<decltype(element) *>(&value);
            std::fill_n(elements, sizeof value / sizeof element, preset ? preset->value() : 0);
            value = array ? handle.get(i / model.stride(), i % model.stride()) : value;
            for (size_t c = 0; c < sizeof value / sizeof element; c++) {
                if (model.type().second != "str") {
                    std::cout << '\t' << +elements[c];
                } else if (Index code = Index(elements[c])) {
                    std::cout << '\t' << metadata["string:" + std::to_string(code - 1)]->str();
                } else {
                    std::cout << '\t';
                }
            }
        }
    });
}

// Groups may be packed into fewer arrays, so those are left out.
void print_storage(const AttributeSet &set)
{
    std::map<size_t, std::string> names;
    for (const auto &[name, slot] : set.descriptor().map()) {
        names[slot] = name;
    }
    for (const auto &[slot, name] : names) {
        const AttributeArray &array = *set.getConst(slot);
        if (array.type().second != "grp") {
            std::cout << "# " << name << ' ' << array.type().first << ' ' << array.type().second
                      << ' ' << array.stride() << ' ' << array.isHidden() << '\n';
        }
    }
    const MetaMap &metadata = set.descriptor().getMetadata();
    for (auto entry = metadata.beginMeta(); entry != metadata.endMeta(); ++entry) {
        if (entry->first.rfind("string:", 0) != 0) {
            std::cout << "# " << entry->first << ' ' << entry->second->str() << '\n';
        }
    }
}

void print_cloud(const GridBase &grid)
{
    const std::vector<const Leaf *> leaves = leaves_of(grid);
    std::map<std::string, const AttributeArray *> models;
    for (const Leaf *leaf : leaves) {
        leaf->validateOffsets();
        for (const auto &[name, slot] : leaf->attributeSet().descriptor().map()) {
            models[name] = leaf->attributeSet().getConst(slot);
        }
    }
    for (const auto &[name, model] : models) {
        if (model->type().second != "grp") {
            std::cout << grid.getName() << '/' << name;
            for (const Leaf *leaf : leaves) {
                name == "P" ? print_positions(grid, *leaf) : print_values(*leaf, name, *model);
            }
            std::cout << '\n';
        }
    }
    if (leaves.empty()) {
        return;
    }
    for (const auto &[name, bit] : leaves[0]->attributeSet().descriptor().groupMap()) {
        std::cout << grid.getName() << "/group " << name;
        for (const Leaf *leaf : leaves) {
            GroupHandle handle = leaf->groupHandle(name);
            for (Index i = 0; i < leaf->getValue(Leaf::SIZE - 1); i++) {
                std::cout << '\t' << handle.get(i);
            }
        }
        std::cout << '\n';
    }
    print_storage(leaves[0]->attributeSet());
}

// A line for each attribute and group, with its values between tabs. Those that begin with # tell
// how they are stored.
void print(const std::string &path)
{
    std::ifstream stream(path);
    GridPtrVecPtr grids = io::Stream(stream, false).getGrids();
    std::cout << std::setprecision(17);
    for (const GridBase::Ptr &grid : *grids) {
        std::cout << "# grid " << grid->getName() << ' ' << grid->type() << ' '
                  << grid->indexToWorld(Vec3d(1, 20, 300)) << '\n';
        for (auto entry = grid->beginMeta(); entry != grid->endMeta(); ++entry) {
            if (entry->first.rfind("file_", 0) != 0) {
                std::cout << "# " << entry->first << ' ' << entry->second->str() << '\n';
            }
        }
        if (grid->valueType() == "ptdataidx32") {
            print_cloud(*grid);
        }
    }
}

} // namespace point_grids
