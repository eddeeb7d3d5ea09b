/* Shades a file's first level set on a GPU, with a kernel of its own. It looks along -z.
 *
 *     nvcc ray_caster.cu $(pkg-config --cflags --libs voxspan) -o ray_caster
 *     ./ray_caster IN.vdb OUT.png
 */
#include <voxspan/voxspan.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr unsigned side = 512;
constexpr unsigned tile = 8; /* neighbouring rays read the same leaves */
constexpr int no_gpu = 77;   /* the exit status */

/* Parallel rays that start on a square, which faces a ball around the grid. */
struct camera {
    vxs_double3 corner; /* top left */
    double pixel_size;
};

__global__ void shade(const __grid_constant__ vxs_view view, camera eye, uchar4 *pixels)
{
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    vxs_double3 origin = vxs_double3_of(eye.corner.x + (x + 0.5) * eye.pixel_size,
                                        eye.corner.y - (y + 0.5) * eye.pixel_size, eye.corner.z);
    vxs_hit hit = vxs_ray_hit(&view, vxs_ray_of(origin, vxs_double3_of(0, 0, -1)), 0);

    /* One light, above the camera and to its left. */
    float facing = -0.48F * hit.normal.x + 0.6F * hit.normal.y + 0.64F * hit.normal.z;
    auto grey = (unsigned char)(255 * powf(0.05F + 0.9F * fmaxf(facing, 0), 1 / 2.2F));
    pixels[y * side + x] =
        make_uchar4(grey, grey, grey, hit.crossing == VXS_CROSSING_NONE ? 0 : 255);
}

[[noreturn]] static void fail(const char *cause, int status = 1)
{
    std::fprintf(stderr, "ray_caster: %s\n", cause);
    std::exit(status);
}

static void check(vxs_status status)
{
    if (status != VXS_OK) {
        fail(vxs_last_error());
    }
}

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fail(cudaGetErrorString(status));
    }
}

/* The first GPU alone, which is the CUDA runtime's current device too. */
static vxs_device_mesh *start_gpu()
{
    const int gpu = 0;
    vxs_device_mesh_options options = {sizeof options};
    options.backend = VXS_BACKEND_CUDA;
    options.placement = VXS_PLACEMENT_PEER;
    options.gpu_count = 1;
    options.gpus = &gpu;
    vxs_device_mesh *device_mesh = nullptr;
    if (vxs_device_mesh_create(&options, &device_mesh) != VXS_OK) {
        fail(vxs_last_error(), no_gpu);
    }
    return device_mesh;
}

static size_t find_level_set(const vxs_file *file)
{
    for (size_t i = 0; i < vxs_file_grid_count(file); i++) {
        vxs_file_grid_info entry = {sizeof entry};
        check(vxs_file_describe_grid(file, i, &entry));
        if (entry.grid_class == VXS_CLASS_LEVEL_SET && std::strcmp(entry.type_name, "float") == 0 &&
            entry.transform->kind == VXS_TRANSFORM_AFFINE) {
            return i;
        }
    }
    fail("the file has no level set of floats with an affine transform");
}

static camera frame(const vxs_grid *grid, const vxs_view &view)
{
    vxs_statistics statistics = {sizeof statistics};
    check(vxs_grid_statistics(grid, &statistics));
    vxs_box box = statistics.bbox;
    vxs_double3 a = vxs_map_to_world(&view.map, vxs_double3_of(box.min.x, box.min.y, box.min.z));
    vxs_double3 b = vxs_map_to_world(&view.map, vxs_double3_of(box.max.x, box.max.y, box.max.z));
    double across = std::hypot(b.x - a.x, b.y - a.y, b.z - a.z);
    return {{(a.x + b.x - across) / 2, (a.y + b.y + across) / 2, (a.z + b.z + across) / 2},
            across / side};
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fail("usage: ray_caster IN.vdb OUT.png", 2);
    }
    vxs_file *file = nullptr;
    vxs_grid *grid = nullptr;
    check(vxs_file_open(argv[1], &file));
    size_t position = find_level_set(file);
    vxs_device_mesh *device_mesh = start_gpu();
    check(vxs_file_read_grid(file, position, device_mesh, nullptr, &grid));
    vxs_file_release(file);

    std::vector<uint8_t> picture(side * side * sizeof(uchar4));
    uchar4 *pixels = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMalloc(&pixels, picture.size()));
    check(cudaStreamCreate(&stream));

    vxs_view view = {sizeof view};
    check(vxs_grid_acquire_view(grid, 0, stream, &view));
    camera eye = frame(grid, view);
    shade<<<dim3(side / tile, side / tile), dim3(tile, tile), 0, stream>>>(view, eye, pixels);
    check(cudaGetLastError());
    check(vxs_grid_release_view(grid, 0, stream));
    vxs_grid_release(grid); /* its memory is reused only after the kernel */

    check(cudaMemcpyAsync(picture.data(), pixels, picture.size(), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    check(vxs_image_write_png(argv[2], side, side, picture.data()));

    vxs_device_mesh_release(device_mesh);
    check(cudaStreamDestroy(stream));
    check(cudaFree(pixels));
    return 0;
}
