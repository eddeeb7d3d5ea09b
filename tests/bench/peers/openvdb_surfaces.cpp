// OpenVDB's conversions from triangles and to quadrilaterals.
#include "openvdb_peer.h"

#include <fstream>
#include <openvdb/tools/MeshToVolume.h>
#include <openvdb/tools/VolumeToMesh.h>

using namespace openvdb;

namespace
{

// Only as Voxspan writes it: triangles, and no comments.
void read_off(const std::string &path, std::vector<Vec3s> &points, std::vector<Vec3I> &triangles)
{
    std::ifstream file(path);
    file.exceptions(std::ios::failbit);
    std::string skipped;
    size_t point_count = 0;
    size_t triangle_count = 0;
    file >> skipped >> point_count >> triangle_count >> skipped;
    points.resize(point_count);
    triangles.resize(triangle_count);
    for (Vec3s &point : points) {
        std::getline(file >> point[0] >> point[1] >> point[2], skipped); // any normal
    }
    for (Vec3I &corners : triangles) {
        file >> skipped >> corners[0] >> corners[1] >> corners[2];
    }
}

double enclosed_volume(const std::vector<Vec3s> &points, const std::vector<Vec4I> &quads)
{
    double sum = 0;
    for (const Vec4I &quad : quads) {
        Vec3d a = points[quad[0]], b = points[quad[1]], c = points[quad[2]], d = points[quad[3]];
        sum += a.dot(b.cross(c) + c.cross(d));
    }
    return std::fabs(sum) / 6;
}

} // namespace

void measure_surfaces(const Cases &cases)
{
    std::vector<Vec3s> points;
    if (cases.request.wants("sdf")) {
        std::vector<Vec3I> triangles;
        read_off(cases.request.text("mesh"), points, triangles);
        cases.measure("sdf", cases.grid, nullptr,
                      RETURNS(tools::meshToLevelSet<FloatGrid>(a.transform(), points, triangles)));
    }
    if (cases.request.wants("mesh")) {
        const FloatGrid &grid = *cases.grid();
        std::vector<Vec4I> quads;
        report(
            "mesh",
            [&] { return milliseconds_of([&] { tools::volumeToMesh(grid, points, quads); }); },
            [&] {
                return Summary{{"volume", enclosed_volume(points, quads)}};
            });
    }
}
