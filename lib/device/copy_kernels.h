/* Kernels that copy. A short copy takes half the time in a kernel that it takes in a copy engine.
 */
#ifndef VXSI_DEVICE_COPY_KERNELS_H
#define VXSI_DEVICE_COPY_KERNELS_H

#include "kernel/element.h"

enum { VXSI_PUT_BYTES = 512 };

typedef struct vxsi_put_bytes_args {
    char *to;
    char bytes[VXSI_PUT_BYTES];
} vxsi_put_bytes_args;

VXSI_ITEM_KERNEL(put_bytes, const vxsi_put_bytes_args *args, uint64_t byte)
{
    args->to[byte] = args->bytes[byte];
}

typedef struct vxsi_copy_words_args {
    vxsi_word *to;
    const vxsi_word *from;
} vxsi_copy_words_args;

VXSI_ITEM_KERNEL(copy_words, const vxsi_copy_words_args *args, uint64_t word)
{
    args->to[word] = args->from[word];
}

typedef struct vxsi_all_gather_args {
    vxsi_span from;
    vxsi_word *to;
    uint32_t element_words;
} vxsi_all_gather_args;

VXSI_ITEM_KERNEL(all_gather, const vxsi_all_gather_args *args, uint64_t word)
{
    uint32_t words = args->element_words;
    const vxsi_word *element = (const vxsi_word *)vxsi_span_at(&args->from, (uint32_t)word / words,
                                                               words * sizeof(vxsi_word));
    args->to[word] = element[(uint32_t)word % words];
}

#endif
