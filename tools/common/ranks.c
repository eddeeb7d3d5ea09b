#include "ranks.h"

#include "allocate.h"
#include "console.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <voxspan/transport.h>

#ifdef HAVE_MPI
#include <voxspan-mpi.h>
#endif

static struct {
    int rank, count;   /* 0 of 0 without --mpi */
    bool is_bystander; /* its failure is only the echo of another rank's */
    bool has_status;
    int status;
} job;

bool is_mpi_rank(void)
{
    return job.count > 0;
}

bool writes_files(void)
{
    return job.rank == 0;
}

bool ranks_agree(vxs_device_mesh *device_mesh, bool success)
{
    vxs_status own = success ? VXS_OK : VXS_ERROR_CANCELLED;
    vxs_status status = job.count ? vxs_device_mesh_agree(device_mesh, own) : own;
    if (status == VXS_ERROR_OTHER_RANK) {
        job.is_bystander = true;
    }
    return success && succeeded(status);
}

#ifdef HAVE_MPI

bool join_ranks(void)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.count);
    return console_keep_errors(job.rank == 0);
}

static int compare_warnings(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void leave_alone(void *warning)
{
    (void)warning;
}

/* Most warnings are the same on every rank, and the first rank has printed its own. */
static void print_new_warnings(const char *all, const int *starts)
{
    void *seen = NULL;
    for (int rank = 0; rank < job.count; rank++) {
        for (const char *at = all + starts[rank]; at < all + starts[rank + 1];
             at += strlen(at) + 1) {
            const char *const *first = tsearch(at, &seen, compare_warnings);
            if (rank && (!first || *first == at)) {
                console_print_warning_of(rank, at);
            }
        }
    }
    tdestroy(seen, leave_alone);
}

static void gather_warnings(void)
{
    size_t size = 0;
    char *own = console_take_warnings(&size);
    int *sizes = allocate(2 * (size_t)job.count + 1, sizeof *sizes), *starts = sizes + job.count;
    MPI_Gather(&(int){(int)size}, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int rank = 0; rank < job.count; rank++) {
        starts[rank + 1] = starts[rank] + sizes[rank];
    }
    char *all = allocate((size_t)starts[job.count] + 1, 1);
    MPI_Gatherv(own, (int)size, MPI_CHAR, all, sizes, starts, MPI_CHAR, 0, MPI_COMM_WORLD);
    print_new_warnings(all, starts);
    free(all);
    free(sizes);
    free(own);
}

/* A rank that fails before the devices start comes here from leave_ranks, and joins the others as
 * they are about to start theirs. */
static bool find_failure(int status)
{
    enum { FIRST, FAILED, COUNT };
    bool failed = status != EXIT_SUCCESS && !job.is_bystander;
    int least[COUNT] = {[FIRST] = failed ? job.rank : job.count, [FAILED] = failed};
    gather_warnings();
    MPI_Allreduce(MPI_IN_PLACE, least, COUNT, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (least[FIRST] == job.count) {
        return false;
    }
    if (least[FIRST] == job.rank) {
        console_print_kept_error(least[FAILED] ? -1 : job.rank);
    }
    MPI_Bcast(&status, 1, MPI_INT, least[FIRST], MPI_COMM_WORLD);
    job.has_status = true;
    job.status = status;
    return true;
}

bool create_device_mesh(const vxs_device_mesh_options *options, vxs_device_mesh **device_mesh)
{
    if (job.count && find_failure(EXIT_SUCCESS)) {
        return false;
    }
    vxs_status status = job.count ? vxs_mpi_device_mesh_create(MPI_COMM_WORLD, options, device_mesh)
                                  : vxs_device_mesh_create(options, device_mesh);
    job.is_bystander = status == VXS_ERROR_OTHER_RANK;
    return succeeded(status);
}

int leave_ranks(int status)
{
    if (job.count) {
        status = job.has_status || find_failure(status) ? job.status : status;
        MPI_Finalize();
    }
    return status;
}

#else

bool join_ranks(void)
{
    return FAIL("--mpi: Voxspan was built without MPI");
}

bool create_device_mesh(const vxs_device_mesh_options *options, vxs_device_mesh **device_mesh)
{
    return succeeded(vxs_device_mesh_create(options, device_mesh));
}

int leave_ranks(int status)
{
    return status;
}

#endif
