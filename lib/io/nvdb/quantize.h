/* Choosing the codes of one leaf. */
#ifndef VXSI_IO_NVDB_QUANTIZE_H
#define VXSI_IO_NVDB_QUANTIZE_H

#include "io/nvdb/summary.h"

typedef struct vxsi_nvdb_codes {
    uint32_t width;
    float minimum, quantum;
    double error; /* the most that an active value moves, with a fused multiply-add or without */
    uint16_t codes[VXS_LEAF_VOXELS];
} vxsi_nvdb_codes;

typedef struct vxsi_nvdb_quantizer {
    uint32_t type;
    bool keep_signs;
    double max_error; /* for FpN, whose codes have 16 bits if fewer do not keep to it */
} vxsi_nvdb_quantizer;

/* Fails if a value, or the range of the values, is not finite. */
vxs_status vxsi_nvdb_quantize(const vxsi_nvdb_quantizer *quantizer, const float *values,
                              const vxs_mask *active, vxsi_nvdb_codes *codes);

/* The values that the codes stand for. */
void vxsi_nvdb_codes_values(const vxsi_nvdb_codes *codes, float *values);

/* Fills in what follows the mask of a zeroed leaf. The summary is of the codes' values. */
void vxsi_nvdb_codes_store(const vxsi_nvdb_codes *codes, const vxsi_nvdb_summary *summary,
                           const vxs_mask *active, uint8_t *leaf);

#endif
