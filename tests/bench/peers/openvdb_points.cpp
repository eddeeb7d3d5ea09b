// OpenVDB's CPU seconds to turn arrays of particles into a .vdb file, and that file into arrays.
//
//   c++ -O2 -std=c++17 openvdb_points.cpp -lopenvdb -ltbb -lImath && ./a.out FILE.vdb
#include <openvdb/openvdb.h>
#include <openvdb/points/PointConversion.h>
#include <openvdb/points/PointCount.h>

#include <ctime>
#include <iostream>
#include <random>

using namespace openvdb;
using namespace openvdb::points;

template <typename T> struct Output {
    using ValueType = T;
    struct Handle {
        explicit Handle(Output &output) : values(output.values.get())
        {
        }
        void set(size_t i, Index, const T &value)
        {
            values[i] = value;
        }
        T *values;
    };
    explicit Output(size_t count) : values(new T[count])
    {
    }
    void expand()
    {
    }
    void compact()
    {
    }
    std::unique_ptr<T[]> values;
};

struct Particles {
    std::vector<Vec3s> positions, velocities;
    std::vector<float> radii;
    std::vector<int32_t> ids;
};

void write(const Particles &particles, const char *path)
{
    auto transform = math::Transform::createLinearTransform(1.0 / 80);
    PointAttributeVector<Vec3s> positions(particles.positions);
    auto order = tools::createPointIndexGrid<tools::PointIndexGrid>(positions, *transform);
    auto grid =
        createPointDataGrid<FixedPointCodec<false>, PointDataGrid>(*order, positions, *transform);
    appendAttribute<Vec3s, TruncateCodec>(grid->tree(), "v");
    appendAttribute<float>(grid->tree(), "pscale");
    appendAttribute<int32_t>(grid->tree(), "id");
    populateAttribute(grid->tree(), order->tree(), "v", PointAttributeVector(particles.velocities));
    populateAttribute(grid->tree(), order->tree(), "pscale", PointAttributeVector(particles.radii));
    populateAttribute(grid->tree(), order->tree(), "id", PointAttributeVector(particles.ids));
    io::File(path).write({grid});
}

void read(const char *path)
{
    io::File file(path);
    file.open(false);
    auto grid = gridPtrCast<PointDataGrid>(file.getGrids()->at(0));
    std::vector<Index64> ends;
    size_t count = pointOffsets(ends, grid->tree());
    Output<Vec3s> positions(count), velocities(count);
    Output<float> radii(count);
    Output<int32_t> ids(count);
    convertPointDataGridPosition(positions, *grid, ends, 0);
    convertPointDataGridAttribute(velocities, grid->tree(), ends, 0, 1);
    convertPointDataGridAttribute(radii, grid->tree(), ends, 0, 2);
    convertPointDataGridAttribute(ids, grid->tree(), ends, 0, 3);
}

template <typename Function> double least_seconds(Function function)
{
    double least = 1e9;
    for (int i = 0; i < 5; i++) {
        std::clock_t start = std::clock();
        function();
        least = std::min(least, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return least;
}

int main(int count, char **words)
{
    initialize();
    const char *path = words[count - 1];
    Particles particles;
    std::minstd_rand random;
    std::uniform_real_distribution<float> unit;
    for (int32_t i = 0; i < 4000000; i++) {
        Vec3s at{unit(random), unit(random), unit(random)};
        particles.positions.push_back(at);
        particles.velocities.emplace_back(-at.y(), at.x(), 1);
        particles.radii.push_back(0.004F + at.z() / 1000);
        particles.ids.push_back(i);
    }
    std::cout << "write " << least_seconds([&] { write(particles, path); }) << '\n';
    std::cout << "read " << least_seconds([&] { read(path); }) << '\n';
}
