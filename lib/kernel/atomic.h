/* Atomics for kernels, on the running device's own memory only.
 *
 * No result may depend on the order of threads. OR, AND, integer sums and maxima commute.
 * Compare-and-swap and increment do not, and serve only where the order cannot be seen
 * afterwards, as in hash tables and union-find. */
#ifndef VXSI_KERNEL_ATOMIC_H
#define VXSI_KERNEL_ATOMIC_H

#include "kernel/portable.h"

/* May be out of date, which is harmless for a word that only ever grows. */
VXSI_FN uint64_t vxsi_peek(const uint64_t *word)
{
#ifdef __CUDACC__
    return *word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

VXSI_FN void vxsi_atomic_or(uint64_t *word, uint64_t bits)
{
#ifdef __CUDACC__
    atomicOr((unsigned long long *)word, bits);
#else
    __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

/* For bits that many items set: a cached read is far cheaper than a contended atomic. */
VXSI_FN void vxsi_set_bits(uint64_t *word, uint64_t bits)
{
    if ((vxsi_peek(word) & bits) != bits) {
        vxsi_atomic_or(word, bits);
    }
}

VXSI_FN void vxsi_atomic_add(uint64_t *word, uint64_t amount)
{
#ifdef __CUDACC__
    atomicAdd((unsigned long long *)word, amount);
#else
    __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
}

/* Returns the old count. Which item gets which varies from run to run, so no result may depend
 * on it. */
VXSI_FN uint64_t vxsi_atomic_reserve(uint64_t *end, uint64_t count)
{
#ifdef __CUDACC__
    return atomicAdd((unsigned long long *)end, count);
#else
    return __atomic_fetch_add(end, count, __ATOMIC_RELAXED);
#endif
}

VXSI_FN uint64_t vxsi_atomic_increment(uint64_t *end)
{
    return vxsi_atomic_reserve(end, 1);
}

/* Likewise returns what the word held. */
VXSI_FN uint32_t vxsi_atomic_exchange32(uint32_t *word, uint32_t value)
{
#ifdef __CUDACC__
    return atomicExch(word, value);
#else
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
#endif
}

/* Stores the value if the word is zero, and returns what the word held. */
VXSI_FN uint64_t vxsi_atomic_claim(uint64_t *word, uint64_t value)
{
#ifdef __CUDACC__
    return atomicCAS((unsigned long long *)word, 0, value);
#else
    uint64_t held = 0;
    __atomic_compare_exchange_n(word, &held, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return held;
#endif
}

VXSI_FN void vxsi_atomic_max(uint64_t *word, uint64_t value)
{
    uint64_t held = vxsi_peek(word);
#ifdef __CUDACC__
    if (held < value) {
        atomicMax((unsigned long long *)word, value);
    }
#else
    while (held < value && !__atomic_compare_exchange_n(word, &held, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
}

VXSI_FN void vxsi_atomic_max32(uint32_t *word, uint32_t value)
{
#ifdef __CUDACC__
    atomicMax(word, value);
#else
    uint32_t held = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (held < value && !__atomic_compare_exchange_n(word, &held, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
#endif
}

/* Replaces the word if it holds what was expected, and returns what it held. */
VXSI_FN uint32_t vxsi_atomic_cas32(uint32_t *word, uint32_t expected, uint32_t value)
{
#ifdef __CUDACC__
    return atomicCAS(word, expected, value);
#else
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return expected;
#endif
}

/* For a word that other items are changing. */
VXSI_FN uint32_t vxsi_atomic_load32(const uint32_t *word)
{
#ifdef __CUDACC__
    return *(const volatile uint32_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

/* For a word to which several items may write the same. */
VXSI_FN void vxsi_atomic_store32(uint32_t *word, uint32_t value)
{
#ifdef __CUDACC__
    *(volatile uint32_t *)word = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

VXSI_FN void vxsi_atomic_and32(uint32_t *word, uint32_t bits)
{
#ifdef __CUDACC__
    atomicAnd(word, bits);
#else
    __atomic_fetch_and(word, bits, __ATOMIC_RELAXED);
#endif
}

VXSI_FN void vxsi_atomic_or32(uint32_t *word, uint32_t bits)
{
#ifdef __CUDACC__
    atomicOr(word, bits);
#else
    __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#endif
}

#endif
