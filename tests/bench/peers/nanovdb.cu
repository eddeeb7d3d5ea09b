// NanoVDB's side of `make bench`, through its public stencils, sampler and ray traversal. The keys
// samples, width and height size the queries as `voxspan bench` does, and fog8 is the Fp8 file for
// sample-8.
#include "peer.h"

#include <cstdlib>
#include <nanovdb/NanoVDB.h>
#include <nanovdb/util/HDDA.h>
#include <nanovdb/util/IO.h>
#include <nanovdb/util/Ray.h>
#include <nanovdb/util/SampleFromVoxels.h>
#include <nanovdb/util/Stencils.h>

using nanovdb::Coord;
using nanovdb::FloatGrid;
using nanovdb::Vec3f;

namespace
{

constexpr unsigned leaf_voxels = 512;
constexpr unsigned block_threads = 64;

void require(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

// Plain device memory, kept until the program ends.
template <typename T> T *on_device(size_t count, const void *contents = nullptr)
{
    T *array = nullptr;
    require(cudaMalloc(&array, count * sizeof(T)));
    if (contents) {
        require(cudaMemcpy(array, contents, count * sizeof(T), cudaMemcpyHostToDevice));
    }
    return array;
}

std::vector<float> on_host(const float *array, size_t count)
{
    std::vector<float> copy(count);
    require(cudaMemcpy(copy.data(), array, count * sizeof(float), cudaMemcpyDeviceToHost));
    return copy;
}

// Several launches are queued, so that the host's latency drops out.
std::function<double()> timed(const std::function<void()> &launch)
{
    return [launch] {
        constexpr int launches = 10;
        return milliseconds_of([&] {
                   for (int i = 0; i < launches; i++) {
                       launch();
                   }
                   require(cudaGetLastError());
                   require(cudaDeviceSynchronize());
               }) /
               launches;
    };
}

struct Laplacian {
    __device__ float operator()(const FloatGrid &grid, Coord at) const
    {
        nanovdb::GradStencil<FloatGrid> stencil(grid, 1);
        stencil.moveTo(at);
        return stencil.laplacian();
    }
};

// One redistancing pass, with voxels of half the size so that there is something to correct.
struct Weno5 {
    __device__ float operator()(const FloatGrid &grid, Coord at) const
    {
        nanovdb::WenoStencil<FloatGrid> stencil(grid, 0.5);
        stencil.moveTo(at);
        float voxels = 2 * stencil.getCenterValue();
        float squared = stencil.normSqGrad();
        return (voxels -
                0.3F * (sqrtf(squared) - 1) * voxels * rsqrtf(voxels * voxels + squared + 1e-12F)) /
               2;
    }
};

template <typename Stencil> __global__ void stencil_pass(const FloatGrid *grid, float *values)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const auto &leaf = grid->tree().getFirstNode<0>()[i / leaf_voxels];
    unsigned offset = i % leaf_voxels;
    values[i] = leaf.isActive(offset) ? Stencil()(*grid, leaf.offsetToGlobalCoord(offset))
                                      : leaf.getValue(offset);
}

template <typename Grid>
__global__ void sample(const Grid *grid, size_t count, const Vec3f *points, float *values)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) {
        auto accessor = grid->getAccessor();
        values[i] = nanovdb::SampleFromVoxels<decltype(accessor), 1, false>(accessor)(points[i]);
    }
}

// The distance to the first voxel past the surface, or 0 for a miss.
__global__ void cast_rays(const FloatGrid *grid, Vec3f eye, int width, int height, float *distances)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        Vec3f direction((x + 0.5F - width / 2.0F) * 0.8F / height,
                        (y + 0.5F - height / 2.0F) * 0.8F / height, -1);
        nanovdb::Ray<float> ray(eye, direction.normalize());
        auto accessor = grid->getAccessor();
        Coord at;
        float value = 0;
        float distance = 0;
        distances[y * width + x] =
            nanovdb::ZeroCrossing(ray, accessor, at, value, distance) ? distance : 0;
    }
}

// The shuffle of tools/bench/inputs.c.
uint64_t shuffled_position(uint64_t position, uint64_t count)
{
    int bits = 64 - __builtin_clzll(count);
    do {
        for (int round = 0; round < 3; round++) {
            position = (position * 0x9e3779b97f4a7c15 + 1) & ((uint64_t{1} << bits) - 1);
            position ^= position >> (bits / 2);
        }
    } while (position >= count);
    return position;
}

template <typename Grid, typename Handle> const Grid *uploaded(const Handle &handle)
{
    return reinterpret_cast<const Grid *>(on_device<char>(handle.size(), handle.data()));
}

struct Cases {
    Request request;
    const FloatGrid &host;
    const FloatGrid *device;

    template <typename Stencil> void measure_pass(const char *name) const
    {
        if (!request.wants(name)) {
            return;
        }
        unsigned leaves = host.tree().nodeCount(0);
        float *values = on_device<float>(size_t{leaves} * leaf_voxels);
        auto square_at = [&](size_t leaf, unsigned turn) {
            unsigned offset = probed_offset(host.tree().getFirstNode<0>()[leaf].valueMask(), turn);
            return std::pow(on_host(values + leaf * leaf_voxels + offset, 1)[0], 2);
        };
        report(name, timed([&] {
                   stencil_pass<Stencil>
                       <<<leaves *(leaf_voxels / block_threads), block_threads>>>(device, values);
               }),
               [&] {
                   return Summary{{"rms", rms_at_probes(leaves, square_at)}};
               });
    }

    // Those of `voxspan bench`, unless the grid has active tiles.
    std::vector<Vec3f> random_points(size_t count) const
    {
        std::vector<Coord> voxels;
        for (size_t number = 0; number < host.tree().nodeCount(0); number++) {
            const auto &leaf = host.tree().getFirstNode<0>()[number];
            for (unsigned offset = 0; offset < leaf_voxels; offset++) {
                if (leaf.isActive(offset)) {
                    voxels.push_back(leaf.offsetToGlobalCoord(offset));
                }
            }
        }
        std::vector<Vec3f> points(count);
        for (size_t i = 0; i < count; i++) {
            points[i] = Vec3f(voxels[shuffled_position(i % voxels.size(), voxels.size())]) +
                        Vec3f(i % 13 / 13.0F, i % 17 / 17.0F, i % 19 / 19.0F);
        }
        return points;
    }

    template <typename Grid> void measure_samples(const char *name, const Grid *grid) const
    {
        auto count = static_cast<size_t>(request.number("samples"));
        const Vec3f *points = on_device<Vec3f>(count, random_points(count).data());
        float *values = on_device<float>(count);
        auto summarize = [&] {
            double sum = 0;
            for (double value : on_host(values, count)) {
                sum += value * value;
            }
            return Summary{{"rms", std::sqrt(sum / count)}};
        };
        report(name, timed([&] {
                   sample<<<count / block_threads + 1, block_threads>>>(grid, count, points,
                                                                        values);
               }),
               summarize);
    }

    void measure_rays() const
    {
        int width = static_cast<int>(request.number("width"));
        int height = static_cast<int>(request.number("height"));
        const nanovdb::CoordBBox box = host.indexBBox();
        Vec3f eye = Vec3f(box.min() + box.max()) * 0.5F;
        eye[2] += 3 * (Vec3f(box.max() - box.min()).max() / 2 - 2);
        size_t count = static_cast<size_t>(width) * height;
        float *distances = on_device<float>(count);
        auto summarize = [&] {
            std::vector<float> found = on_host(distances, count);
            return Summary{{"hits", 1.0 * (count - std::count(found.begin(), found.end(), 0.0F))}};
        };
        report("rays", timed([&] {
                   cast_rays<<<dim3((width + 7) / 8, (height + 7) / 8), dim3(8, 8)>>>(
                       device, eye, width, height, distances);
               }),
               summarize);
    }
};

} // namespace

int main(int argc, char **argv)
{
    Request request(argc, argv);
    std::printf("{\"version\": \"NanoVDB %d.%d\"}\n", NANOVDB_MAJOR_VERSION_NUMBER,
                NANOVDB_MINOR_VERSION_NUMBER);
    auto handle = nanovdb::io::readGrid(request.text("grid"));
    const auto *device = uploaded<FloatGrid>(handle);
    const Cases cases = {request, *handle.grid<float>(), device};
    cases.measure_pass<Laplacian>("stencil7");
    cases.measure_pass<Weno5>("weno5");
    if (request.wants("sample")) {
        cases.measure_samples("sample", device);
    }
    if (request.wants("sample-8")) {
        auto fog = nanovdb::io::readGrid(request.text("fog8"));
        cases.measure_samples("sample-8", uploaded<nanovdb::NanoGrid<nanovdb::Fp8>>(fog));
    }
    if (request.wants("rays")) {
        cases.measure_rays();
    }
}
