#include "job.h"

test_job test_run_job(vxs_device_mesh *device_mesh)
{
    /* About 54 MB of values, so that each segment has several of a GPU's pages. */
    vxs_grid *sphere =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 256, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid_desc desc = test_grid_desc(sphere);
    desc.grid_class = VXS_CLASS_FOG;
    vxs_length sigma = {.value = 1, .in_voxels = true};

    test_job job = {0};
    job.grids[0] = MAKE_GRID(vxs_grid_relabel, sphere, &desc);
    job.grids[1] = MAKE_GRID(vxs_grid_dilate, job.grids[0], 2, NULL);
    job.grids[2] = MAKE_GRID(vxs_grid_blur, job.grids[1], sigma, NULL);
    test_enter_folder();
    job.file = test_write_grid("job.vdb", job.grids[2], VXS_CODEC_NONE, VXS_HALF_NO);
    job.grids[3] = test_read_grid("job.vdb", 0, device_mesh);
    for (size_t i = 0; i < TEST_JOB_GRIDS; i++) {
        job.statistics[i] = test_grid_statistics(job.grids[i]);
    }
    return job;
}

static void check_same_grid(const vxs_grid *grid, const vxs_grid *expected)
{
    vxs_grid *moved = NULL;
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_copy(grid, vxs_grid_device_mesh(expected), NULL, &moved));
    vxs_status status = vxs_grid_compare(moved, expected, &difference);
    vxs_grid_release(moved);
    CHECK_OK(status);
    CHECK_EQUAL(difference.states, 0);
    CHECK(difference.same_bits);
}

void test_check_job(const test_job *job, const test_job *expected)
{
    for (size_t i = 0; i < TEST_JOB_GRIDS; i++) {
        const vxs_statistics *ours = &job->statistics[i];
        const vxs_statistics *theirs = &expected->statistics[i];
        test_context("grid %zu of the job", i);
        check_same_grid(job->grids[i], expected->grids[i]);
        CHECK_EQUAL(ours->active_voxels, theirs->active_voxels);
        CHECK_EQUAL(ours->leaves, theirs->leaves);
        CHECK_BYTES(&ours->bbox, &theirs->bbox, sizeof(vxs_box));
        CHECK_EXACT(ours->min[0], theirs->min[0]);
        CHECK_EXACT(ours->max[0], theirs->max[0]);
        CHECK_EXACT(ours->mean[0], theirs->mean[0]);
    }
    test_context("after the job's grids");
    CHECK_EQUAL(job->file.size, expected->file.size);
    CHECK_BYTES(job->file.data, expected->file.data, job->file.size);
}
