/* One device mesh over several processes, called ranks. libvoxspan-mpi makes one from an MPI
 * communicator; fill in a vxs_transport only to use something else. See docs/cluster.md.
 *
 * Every rank makes the same calls in the same order, with the same arguments and host arrays, and
 * gets the same results. Each holds only the leaves of its own devices. Device arrays are those of
 * rank 0, which also writes all files. */
#ifndef VOXSPAN_TRANSPORT_H
#define VOXSPAN_TRANSPORT_H

#include <voxspan/device_mesh.h>

VXS_BEGIN_DECLS

/* Host memory on its way to or from another rank. */
typedef struct vxs_message {
    void *data;
    size_t bytes;
    uint32_t rank;
    bool is_sent;
} vxs_message;

/* The functions return once they are done, and are called by one thread at a time. They return
 * false if the other ranks cannot be reached. */
typedef struct vxs_transport {
    size_t struct_size;
    uint32_t rank, rank_count;
    uint32_t machine_rank, machine_rank_count; /* among the ranks on this machine */
    void *user;
    /* An all-reduce in place: sums the first sum_count words over all ranks, and takes the maxima
     * of the next max_count. */
    bool (*reduce)(void *user, uint32_t sum_count, uint32_t max_count, uint64_t *words);
    /* Sends and receives all the messages. Sends and receives between two ranks match in order. */
    bool (*exchange)(void *user, size_t count, const vxs_message *messages);
    void (*release)(void *user); /* optional: called when the device mesh ends */
} vxs_transport;

/* vxs_device_mesh_create, on every rank together and with the same options. The devices are
 * numbered in the order of their ranks. The transport is released only if this succeeds. */
VXS_API vxs_status vxs_device_mesh_create_across(const vxs_transport *transport,
                                                 const vxs_device_mesh_options *options,
                                                 vxs_device_mesh **device_mesh);

/* Every rank passes its status so far, and learns whether any rank has failed. A rank that failed
 * gets its own status back; the others get VXS_ERROR_OTHER_RANK, with that rank's message.
 *
 * After any failure, make this the rank's next call: until then the others may wait for it. If they
 * were in the middle of a call, that fails in the same way, and the device mesh is lost. With one
 * process, this just returns the status. */
VXS_API vxs_status vxs_device_mesh_agree(vxs_device_mesh *device_mesh, vxs_status status);

VXS_END_DECLS

#endif
