/* The command as one rank of an MPI job. All ranks do the same, and only the first prints. */
#ifndef TOOLS_COMMON_RANKS_H
#define TOOLS_COMMON_RANKS_H

#include <voxspan/device_mesh.h>

/* Starts MPI. From then on errors are kept for leave_ranks. */
bool join_ranks(void);

bool is_mpi_rank(void);

/* The other ranks need not even see the folders. */
bool writes_files(void);

/* vxs_device_mesh_create, across the ranks if there are any. Prints the cause of a failure. */
bool create_device_mesh(const vxs_device_mesh_options *options, vxs_device_mesh **device_mesh);

/* Whether every rank has succeeded so far. */
bool ranks_agree(vxs_device_mesh *device_mesh, bool success);

/* Prints the error of the first rank that has its own, ends MPI, and gives all that rank's status.
 */
int leave_ranks(int status);

#endif
