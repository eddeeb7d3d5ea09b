/* The block sizes that the host launches with and the entry points are compiled for. */
#ifndef VXSI_BACKEND_CUDA_BLOCKS_H
#define VXSI_BACKEND_CUDA_BLOCKS_H

enum {
    VXSI_ITEM_THREADS = 256,
    VXSI_TEAM_THREADS = 128,   /* also for light stencils: a warp to a leaf */
    VXSI_STENCIL_THREADS = 128 /* a block to a leaf, four voxels a thread */
};

#endif
