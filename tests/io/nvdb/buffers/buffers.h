/* NanoVDB buffers for tests. Everything here lasts until the end of the case. */
#ifndef TEST_OPS_NANOVDB_BUFFERS_H
#define TEST_OPS_NANOVDB_BUFFERS_H

#include "../../../support/samples.h"

typedef struct nvdb_buffer {
    unsigned char *data;
    size_t size;
} nvdb_buffer;

#define TO_NANOVDB(...) (&SIZED(vxs_to_nanovdb_options, __VA_ARGS__))
#define FROM_NANOVDB(...) (&SIZED(vxs_from_nanovdb_options, __VA_ARGS__))

vxs_device_mesh *nvdb_cpu(void);

size_t nvdb_size(const vxs_grid *grid, const vxs_to_nanovdb_options *options);

/* Exports over other bytes, that far into memory of that kind, and checks that those before and
 * after the buffer are kept. Returns the buffer on the host. */
nvdb_buffer nvdb_export(const vxs_grid *grid, const vxs_to_nanovdb_options *options,
                        vxs_memory memory, size_t offset);

/* Imports from that far into memory of that kind. */
vxs_status nvdb_try_import(vxs_device_mesh *device_mesh, const vxs_from_nanovdb_options *options,
                           nvdb_buffer buffer, vxs_memory memory, size_t offset, vxs_grid **grid);

void nvdb_check_same(const vxs_grid *grid, const vxs_grid *expected);

/* A level set of a few dozen leaves in one upper node. */
vxs_grid *nvdb_ball(vxs_device_mesh *device_mesh);

#endif
