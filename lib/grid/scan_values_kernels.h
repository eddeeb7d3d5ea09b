/* The kernel that puts elements into the bits of floats, and takes them out; see scan_values.h. */
#ifndef VXSI_GRID_SCAN_VALUES_KERNELS_H
#define VXSI_GRID_SCAN_VALUES_KERNELS_H

#include "kernel/element.h"
#include "kernel/math.h"

typedef struct vxsi_recode_args {
    uint64_t base;
    uint32_t element_size;
    const char *from[2]; /* elements, or their low and high words. The second may be NULL */
    char *to[2];
    bool decodes;
} vxsi_recode_args;

/* The low word is flipped so that, as a float, it is in the order of the signed integer. */
VXSI_FN void vxsi_recode_element(const vxsi_recode_args *args, uint64_t item)
{
    uint32_t size = args->element_size;
    uint64_t bits = 0;
    if (args->decodes) {
        uint32_t low = vxsi_flip_negative(((const vxsi_word *)args->from[0])[item]);
        bits = args->base + (args->from[1]
                                 ? (uint64_t)((const vxsi_word *)args->from[1])[item] << 32 | low
                                 : (uint64_t)(int64_t)(int32_t)low);
        vxsi_element_copy(args->to[0] + item * size, &bits, size);
        return;
    }
    vxsi_element_copy(&bits, args->from[0] + item * size, size);
    bits -= args->base;
    ((vxsi_word *)args->to[0])[item] = vxsi_flip_negative((uint32_t)bits);
    if (args->to[1]) {
        ((vxsi_word *)args->to[1])[item] = (uint32_t)(bits >> 32);
    }
}

VXSI_ITEM_KERNEL(recode, const vxsi_recode_args *args, uint64_t item)
{
    vxsi_recode_element(args, item);
}

#endif
