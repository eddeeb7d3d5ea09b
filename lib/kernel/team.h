/* A team kernel's item, usually a leaf, is shared by a warp on the GPU and by one thread on the
 * CPU, whose loops the compiler vectorises. Every lane must reach each vxsi_team_ call. */
#ifndef VXSI_KERNEL_TEAM_H
#define VXSI_KERNEL_TEAM_H

#include "kernel/portable.h"

#ifdef __CUDACC__
#define VXSI_LANES 32U
#define VXSI_LANE (threadIdx.x & 31U)
#define VXSI_ALL_LANES 0xffffffffU
#else
#define VXSI_LANES 1U
#define VXSI_LANE 0U
#endif

/* Shares out i = 0 .. count - 1 among the lanes. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): i is declared here */
#define VXSI_TEAM_FOR(i, count) for (uint32_t i = VXSI_LANE; i < (count); i += VXSI_LANES)

/* The same over 32 bits, unless none is set. One lane visits only the set bits; a warp visits all.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): i is declared here */
#ifdef __CUDACC__
#define VXSI_TEAM_FOR_BITS(i, bits) VXSI_TEAM_FOR (i, (bits) ? 32U : 0U)
#else
#define VXSI_TEAM_FOR_BITS(i, bits)                                                                \
    for (uint32_t vxsi_left = (bits), i = 0; vxsi_left && (i = vxsi_lowest_bit(vxsi_left), true);  \
         vxsi_left &= vxsi_left - 1)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Inside VXSI_TEAM_FOR(i, 32), a lane keeps what is its own at VXSI_OWN(i) of an array this long.
 */
#define VXSI_SHARE (32U / VXSI_LANES)
#define VXSI_OWN(i) ((i) % VXSI_SHARE)

/* The value held by the lane whose number differs from this one's in the given bits. */
VXSI_FN uint64_t vxsi_team_partner(uint64_t value, uint32_t bits)
{
#ifdef __CUDACC__
    return __shfl_xor_sync(VXSI_ALL_LANES, value, bits);
#else
    (void)bits;
    return value;
#endif
}

/* Element i of 32 that the lanes keep at VXSI_OWN. */
VXSI_FN float vxsi_team_read(const float own[VXSI_SHARE], uint32_t i)
{
#ifdef __CUDACC__
    return __shfl_sync(VXSI_ALL_LANES, own[0], i);
#else
    return own[i];
#endif
}

VXSI_FN uint32_t vxsi_team_read_bits(const uint32_t own[VXSI_SHARE], uint32_t i)
{
#ifdef __CUDACC__
    return __shfl_sync(VXSI_ALL_LANES, own[0], i);
#else
    return own[i];
#endif
}

VXSI_FN uint64_t vxsi_team_sum(uint64_t value)
{
    for (uint32_t bits = VXSI_LANES / 2; bits; bits /= 2) {
        value += vxsi_team_partner(value, bits);
    }
    return value;
}

VXSI_FN uint32_t vxsi_team_min32(uint32_t value)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    return __reduce_min_sync(VXSI_ALL_LANES, value);
#else
    for (uint32_t bits = VXSI_LANES / 2; bits; bits /= 2) {
        uint32_t other = (uint32_t)vxsi_team_partner(value, bits);
        value = other < value ? other : value;
    }
    return value;
#endif
}

VXSI_FN uint64_t vxsi_team_max(uint64_t value)
{
    for (uint32_t bits = VXSI_LANES / 2; bits; bits /= 2) {
        uint64_t other = vxsi_team_partner(value, bits);
        value = other > value ? other : value;
    }
    return value;
}

VXSI_FN uint64_t vxsi_team_or(uint64_t value)
{
    for (uint32_t bits = VXSI_LANES / 2; bits; bits /= 2) {
        value |= vxsi_team_partner(value, bits);
    }
    return value;
}

/* The exclusive prefix sum over the lanes. */
VXSI_FN uint64_t vxsi_team_sum_before(uint64_t value)
{
    uint64_t before = 0;
    for (uint32_t bits = 1; bits < VXSI_LANES; bits *= 2) {
        uint64_t other = vxsi_team_partner(value, bits);
        before += VXSI_LANE & bits ? other : 0;
        value += other;
    }
    return before;
}

VXSI_FN bool vxsi_team_any(bool condition)
{
#ifdef __CUDACC__
    return __any_sync(VXSI_ALL_LANES, condition);
#else
    return condition;
#endif
}

/* What each lane has written so far, the others can now read. */
VXSI_FN void vxsi_team_sync(void)
{
#ifdef __CUDACC__
    __syncwarp();
#endif
}

/* The lanes whose value equals this one's, as bits. */
VXSI_FN uint32_t vxsi_team_peers(uint32_t value)
{
#ifdef __CUDACC__
    return __match_any_sync(VXSI_ALL_LANES, value);
#else
    (void)value;
    return 1;
#endif
}

/* Sets bit i of a word, for i from 0 to 31, if a condition on i holds. The lanes share the work. */
/* NOLINTBEGIN(bugprone-macro-parentheses): i is declared here */
#ifdef __CUDACC__
#define VXSI_VOTE(word, i, condition)                                                              \
    do {                                                                                           \
        uint32_t i = VXSI_LANE;                                                                    \
        (word) = __ballot_sync(VXSI_ALL_LANES, condition);                                         \
    } while (0)
#else
#define VXSI_VOTE(word, i, condition)                                                              \
    do {                                                                                           \
        uint32_t vxsi_votes = 0;                                                                   \
        _Pragma("omp simd reduction(|:vxsi_votes)") for (uint32_t i = 0; i < 32; i++)              \
        {                                                                                          \
            vxsi_votes |= (uint32_t)(condition) << i;                                              \
        }                                                                                          \
        (word) = vxsi_votes;                                                                       \
    } while (0)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Of 32 things to do, those that fall to this lane. */
VXSI_FN uint32_t vxsi_own_bits(uint32_t bits)
{
    return VXSI_LANES == 1 ? bits : bits & 1U << VXSI_LANE;
}

/* Inside VXSI_TEAM_FOR(bit, 64): this lane's condition and its team-mates', each at its own bit. */
VXSI_FN uint64_t vxsi_team_ballot(bool condition, uint32_t bit)
{
#ifdef __CUDACC__
    return (uint64_t)__ballot_sync(VXSI_ALL_LANES, condition) << (bit & 32U);
#else
    return (uint64_t)condition << bit;
#endif
}

#endif
