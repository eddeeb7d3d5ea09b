/* For kernels whose items each produce any number of elements: one pass counts, a prefix sum
 * gives the offsets, and a second pass writes. See vxsi_run_expanding. */
#ifndef VXSI_KERNEL_EXPANSION_H
#define VXSI_KERNEL_EXPANSION_H

#include "kernel/portable.h"

typedef struct vxsi_expansion {
    bool counting;     /* the first of the two runs */
    uint64_t *offsets; /* for each item: first its count, and then where its elements go */
    void *elements;
} vxsi_expansion;

/* NOLINTBEGIN(bugprone-macro-parentheses): type is a type */

/* Adds an element to those of an item, of which there are count so far. */
#define VXSI_EMIT(expansion, item, count, type, element)                                           \
    do {                                                                                           \
        if (!(expansion).counting) {                                                               \
            ((type *)(expansion).elements)[(expansion).offsets[item] + (count)] = (element);       \
        }                                                                                          \
        (count)++;                                                                                 \
    } while (0)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Every item ends with this. */
VXSI_FN void vxsi_emitted(const vxsi_expansion *expansion, uint64_t item, uint64_t count)
{
    if (expansion->counting) {
        expansion->offsets[item] = count;
    }
}

#endif
