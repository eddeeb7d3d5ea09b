/* A vxs_transport on MPI. */
#include <voxspan-mpi.h>

#include <stdlib.h>

/* MPI counts in ints, so a long message goes in parts. */
enum { PART_BYTES = 1 << 30 };

static MPI_Comm communicator_of(void *user)
{
    return MPI_Comm_f2c((MPI_Fint)(intptr_t)user);
}

static bool combine(void *user, uint64_t *words, uint32_t count, MPI_Datatype type,
                    MPI_Op operation)
{
    return !count || MPI_Allreduce(MPI_IN_PLACE, words, (int)count, type, operation,
                                   communicator_of(user)) == MPI_SUCCESS;
}

/* Maxima are taken as signed numbers, since MPI libraries have compared unsigned ones wrongly. */
static bool reduce(void *user, uint32_t sum_count, uint32_t max_count, uint64_t *words)
{
    uint64_t *maxima = words + sum_count;
    for (uint32_t i = 0; i < max_count; i++) {
        maxima[i] ^= UINT64_C(1) << 63;
    }
    bool ok = combine(user, words, sum_count, MPI_UINT64_T, MPI_SUM) &&
              combine(user, maxima, max_count, MPI_INT64_T, MPI_MAX);
    for (uint32_t i = 0; i < max_count; i++) {
        maxima[i] ^= UINT64_C(1) << 63;
    }
    return ok;
}

static bool start(MPI_Comm communicator, vxs_message message, uint64_t offset, MPI_Request *request)
{
    char *data = (char *)message.data + offset;
    int bytes = message.bytes - offset < PART_BYTES ? (int)(message.bytes - offset) : PART_BYTES;
    return (message.is_sent
                ? MPI_Isend(data, bytes, MPI_BYTE, (int)message.rank, 0, communicator, request)
                : MPI_Irecv(data, bytes, MPI_BYTE, (int)message.rank, 0, communicator, request)) ==
           MPI_SUCCESS;
}

static bool exchange(void *user, size_t count, const vxs_message *messages)
{
    size_t parts = 1;
    for (size_t i = 0; i < count; i++) {
        parts += messages[i].bytes / PART_BYTES + 1;
    }
    MPI_Request *requests = calloc(parts, sizeof(MPI_Request));
    if (!requests) {
        /* The others are already waiting for these messages, and only MPI can tell them. */
        MPI_Comm_call_errhandler(communicator_of(user), MPI_ERR_NO_MEM);
        return false;
    }
    int started = 0;
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        for (uint64_t offset = 0; ok && offset < messages[i].bytes; offset += PART_BYTES) {
            ok = start(communicator_of(user), messages[i], offset, &requests[started]);
            started += ok;
        }
    }
    ok = MPI_Waitall(started, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS && ok;
    free(requests);
    return ok;
}

static void release(void *user)
{
    MPI_Comm communicator = communicator_of(user);
    MPI_Comm_free(&communicator);
}

static bool place(MPI_Comm communicator, uint32_t *rank, uint32_t *count)
{
    int numbers[2] = {0, 0};
    bool ok = MPI_Comm_rank(communicator, &numbers[0]) == MPI_SUCCESS &&
              MPI_Comm_size(communicator, &numbers[1]) == MPI_SUCCESS;
    *rank = (uint32_t)numbers[0];
    *count = (uint32_t)numbers[1];
    return ok;
}

/* After a failure the transport has no ranks, which the library then refuses. */
static vxs_transport transport_over(MPI_Comm communicator)
{
    vxs_transport transport = {
        .struct_size = sizeof transport, .reduce = reduce, .exchange = exchange};
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Comm machine = MPI_COMM_NULL;
    if (MPI_Comm_dup(communicator, &own) != MPI_SUCCESS) {
        return transport;
    }
    transport.user =
        (void *)(intptr_t)MPI_Comm_c2f(own); /* NOLINT(performance-no-int-to-ptr): a handle */
    transport.release = release;
    if (MPI_Comm_split_type(own, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine) == MPI_SUCCESS) {
        if (place(machine, &transport.machine_rank, &transport.machine_rank_count)) {
            place(own, &transport.rank, &transport.rank_count);
        }
        MPI_Comm_free(&machine);
    }
    return transport;
}

vxs_status vxs_mpi_device_mesh_create(MPI_Comm communicator, const vxs_device_mesh_options *options,
                                      vxs_device_mesh **device_mesh)
{
    vxs_transport transport = transport_over(communicator);
    vxs_status status = vxs_device_mesh_create_across(&transport, options, device_mesh);
    if (status != VXS_OK && transport.release) {
        release(transport.user);
    }
    return status;
}
