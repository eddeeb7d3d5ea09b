/* Host allocation with checked sizes. */
#ifndef VXSI_BASE_MEMORY_H
#define VXSI_BASE_MEMORY_H

#include "base/status.h"
#include "base/system_memory.h"

#include <stdlib.h>

#define VXSI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VXSI_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VXSI_COUNT_OF(array) (sizeof(array) / sizeof(__typeof__(*(array))))

/* The product, or UINT64_MAX, which no allocation accepts, if it overflows. */
static inline uint64_t vxsi_size_product(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t vxsi_divide_up(uint64_t value, uint64_t unit)
{
    return value / unit + (value % unit != 0);
}

static inline uint64_t vxsi_round_up(uint64_t value, uint64_t unit)
{
    return vxsi_size_product(vxsi_divide_up(value, unit), unit);
}

/* Zeroed memory, to be freed with free(). On failure, sets the message and returns NULL. */
void *vxsi_allocate(uint64_t count, size_t size);

/* The same without the cost of zeroing it. */
void *vxsi_allocate_undefined(size_t bytes);

/* Points a pointer at count zeroed elements, and yields a status. */
#define VXSI_NEW(pointer, count)                                                                   \
    (((pointer) = vxsi_allocate(count, sizeof *(pointer))) ? VXS_OK : VXS_ERROR_MEMORY)

/* Makes room for needed elements in the growable array that *address_of_pointer points to. */
vxs_status vxsi_reserve(void *address_of_pointer, size_t *capacity, uint64_t needed, size_t size);

/* A copy of size bytes with a zero byte after them, or NULL with the message set. */
void *vxsi_duplicate(const void *bytes, size_t size);

/* `VXSI_FREED float *values = NULL;` is freed when its scope ends. */
#define VXSI_FREED __attribute__((cleanup(vxsi_free_at), unused))
void vxsi_free_at(void *address_of_pointer);

/* Sets count elements, of which there is at least one, to a value of that size. */
void vxsi_repeat(void *values, size_t count, const void *value, size_t size);

/* A size for people to read, such as "1.5 GiB". */
typedef struct vxsi_size_text {
    char text[48];
} vxsi_size_text;
vxsi_size_text vxsi_format_size(uint64_t bytes);

#endif
