/* Needs the headers and the libraries of both Voxspan and MPI. It is only linked. */
#include <voxspan-mpi.h>

int main(void)
{
    vxs_device_mesh *devices = NULL;
    MPI_Init(NULL, NULL);
    vxs_status status = vxs_mpi_device_mesh_create(MPI_COMM_WORLD, NULL, &devices);
    vxs_device_mesh_release(devices);
    MPI_Finalize();
    return status != VXS_OK;
}
