/* The box and the statistics of a node's active values. */
#ifndef VXSI_IO_NVDB_SUMMARY_H
#define VXSI_IO_NVDB_SUMMARY_H

#include "io/nvdb/nvdb.h"

/* Zeroed, it is that of no voxels. A vector counts as its squared length, as in NanoVDB. */
typedef struct vxsi_nvdb_summary {
    uint64_t count;
    vxs_box box;
    double mean, scatter; /* the sum of the squared deviations */
    uint8_t least[VXSI_NVDB_LARGEST_VALUE], most[VXSI_NVDB_LARGEST_VALUE];
} vxsi_nvdb_summary;

/* The values are as the type stores them. */
vxsi_nvdb_summary vxsi_nvdb_summarize_leaf(const vxsi_nvdb_type *type, vxs_coord origin,
                                           const vxs_mask *active, const void *values);
vxsi_nvdb_summary vxsi_nvdb_summarize_tile(const vxsi_nvdb_type *type, vxs_tile tile,
                                           const void *value);
void vxsi_nvdb_summary_add(const vxsi_nvdb_type *type, vxsi_nvdb_summary *sum,
                           const vxsi_nvdb_summary *part);
double vxsi_nvdb_deviation(const vxsi_nvdb_summary *summary);

/* Stores the four statistics in a node. */
void vxsi_nvdb_summary_store(const vxsi_nvdb_summary *summary, const vxsi_nvdb_shape *shape,
                             const vxsi_nvdb_places *places, uint8_t *node);

#endif
