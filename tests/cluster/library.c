/* An application's use of libvoxspan-mpi, on four ranks. The even ones and the odd ones each share
 * a device mesh. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <voxspan-mpi.h>
#include <voxspan/voxspan.h>

#define CHECK(condition) check(condition, #condition)

static void check(bool condition, const char *text)
{
    if (!condition) {
        fprintf(stderr, "%s is false; last error: %s\n", text, vxs_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static const vxs_device_mesh_options on_cpu = {.struct_size = sizeof on_cpu,
                                               .backend = VXS_BACKEND_CPU};

static vxs_grid *make_ball(vxs_device_mesh *device_mesh, double radius)
{
    const vxs_shape_options options = {.struct_size = sizeof options, .voxel_size = 1};
    vxs_grid *ball = NULL;
    CHECK(vxs_shape_sphere(device_mesh, radius, &options, &ball) == VXS_OK);
    return ball;
}

static uint64_t used_bytes(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    CHECK(vxs_device_mesh_describe(device_mesh, &info) == VXS_OK);
    return info.used_bytes;
}

static void check_against_one_process(const vxs_grid *ball, double radius)
{
    vxs_device_mesh *alone = NULL;
    CHECK(vxs_device_mesh_create(&on_cpu, &alone) == VXS_OK);
    vxs_grid *whole = make_ball(alone, radius);
    CHECK(used_bytes(vxs_grid_device_mesh(ball)) < used_bytes(alone) * 6 / 10);

    const vxs_float3 points[] = {{(float)radius, 0.5F, 0}, {0, 0.25F, (float)-radius}, {1, 2, 3}};
    float values[2][3];
    vxs_statistics statistics[2];
    for (int i = 0; i < 2; i++) {
        statistics[i] = (vxs_statistics){.struct_size = sizeof *statistics};
        CHECK(vxs_grid_sample(i ? whole : ball, 3, points, NULL, values[i], NULL) == VXS_OK);
        CHECK(vxs_grid_statistics(i ? whole : ball, &statistics[i]) == VXS_OK);
    }
    for (int i = 0; i < 3; i++) {
        CHECK(values[0][i] == values[1][i]);
    }
    CHECK(statistics[0].active_voxels == statistics[1].active_voxels);
    CHECK(statistics[0].mean[0] == statistics[1].mean[0] &&
          statistics[0].min[0] == statistics[1].min[0]);
    vxs_grid_release(whole);
    vxs_device_mesh_release(alone);
}

static void check_files(vxs_grid *ball, const char *path)
{
    vxs_bytes bytes = {0};
    vxs_file *file = NULL;
    struct stat written = {0};
    CHECK(vxs_file_write_grids(path, 1, &ball, NULL) == VXS_OK && stat(path, &written) == 0);
    CHECK(vxs_file_write_grids_memory(path, 1, &ball, NULL, &bytes) == VXS_OK);
    CHECK(bytes.size == (size_t)written.st_size);
    CHECK(vxs_file_open_memory(path, bytes.size, bytes.data, &file) == VXS_OK);
    vxs_grid *read = NULL;
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK(vxs_file_read_grid(file, 0, vxs_grid_device_mesh(ball), NULL, &read) == VXS_OK);
    CHECK(vxs_grid_compare(ball, read, &difference) == VXS_OK && difference.same_bits);
    vxs_grid_release(read);
    vxs_file_release(file);
    vxs_bytes_release(&bytes);
}

static void check_failures(vxs_grid *ball, int rank)
{
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(ball);
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    vxs_view view = {.struct_size = sizeof view};
    CHECK(vxs_grid_acquire_view(ball, 0, NULL, &view) == VXS_ERROR_UNSUPPORTED);

    /* Between calls, a failure costs nothing. */
    vxs_status expected = rank ? VXS_ERROR_ARGUMENT : VXS_ERROR_OTHER_RANK;
    CHECK(vxs_device_mesh_agree(device_mesh, rank ? vxs_grid_validate(NULL) : VXS_OK) == expected);
    CHECK(rank || strncmp(vxs_last_error(), "rank 1: ", strlen("rank 1: ")) == 0);
    CHECK(vxs_device_mesh_agree(device_mesh, vxs_grid_statistics(ball, &statistics)) == VXS_OK);

    /* While the other rank is in one, it ends the device mesh. */
    vxs_status status = rank ? VXS_ERROR_ARGUMENT : vxs_grid_statistics(ball, &statistics);
    CHECK(status == expected && vxs_device_mesh_agree(device_mesh, status) == expected);
    CHECK(vxs_grid_statistics(ball, &statistics) == VXS_ERROR_DEVICE_LOST);
}

int main(void)
{
    int world_rank = 0;
    MPI_Comm half = MPI_COMM_NULL;
    vxs_device_mesh *device_mesh = NULL;
    vxs_device_info device = {.struct_size = sizeof device};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    CHECK(vxs_mpi_device_mesh_create(half, &on_cpu, &device_mesh) == VXS_OK);
    MPI_Comm_free(&half);
    CHECK(vxs_device_mesh_describe_device(device_mesh, 1 - (uint32_t)world_rank / 2, &device) ==
          VXS_OK);
    CHECK(device.rank == 1 - (uint64_t)world_rank / 2);
    CHECK(device.free_bytes <=
          (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2);

    double radius = 60 + world_rank % 2;
    vxs_grid *ball = make_ball(device_mesh, radius);
    check_against_one_process(ball, radius);
    check_files(ball, world_rank % 2 ? "odd.vdb" : "even.vdb");
    check_failures(ball, world_rank / 2);
    vxs_grid_release(ball);
    vxs_device_mesh_release(device_mesh);
    return MPI_Finalize();
}
