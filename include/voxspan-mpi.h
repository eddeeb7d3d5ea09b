/* A device mesh over the ranks of an MPI communicator. Link libvoxspan-mpi, and see
 * voxspan/transport.h for the rules that the ranks follow. */
#ifndef VOXSPAN_MPI_H
#define VOXSPAN_MPI_H

#include <mpi.h>
#include <voxspan/transport.h>

VXS_BEGIN_DECLS

/* Collective, with the same options on every rank. The ranks on a machine divide its GPUs among
 * themselves. The communicator is duplicated; release the device mesh and its grids before
 * MPI_Finalize. Calls on it from other threads need MPI_THREAD_SERIALIZED. */
VXS_API vxs_status vxs_mpi_device_mesh_create(MPI_Comm communicator,
                                              const vxs_device_mesh_options *options,
                                              vxs_device_mesh **device_mesh);

VXS_END_DECLS

#endif
