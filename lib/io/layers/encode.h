/* One layer of a batch as the bytes of a file, on any thread. */
#ifndef VXSI_IO_LAYERS_ENCODE_H
#define VXSI_IO_LAYERS_ENCODE_H

#include "io/bytes.h"
#include "ops/layers/slicer.h"

typedef struct vxsi_layer {
    const vxsi_slicer *slicer;
    const vxsi_layer_batch *batch;
    uint32_t position; /* in the batch */
    double unit;       /* in millimetres */
} vxsi_layer;

/* Also gives the layer's solid area in the world. Expects the C locale. */
typedef vxs_status vxsi_layer_encoder(const vxsi_layer *layer, vxsi_bytes *file, double *area);

vxsi_layer_encoder vxsi_encode_mask, vxsi_encode_contours;

#endif
