/* Vectors, and arithmetic that needs no library. */
#ifndef VOXSPAN_VIEW_NUMBERS_H
#define VOXSPAN_VIEW_NUMBERS_H

#ifdef __CUDACC_RTC__
/* NVRTC has no standard headers. These agree with libcu++'s. */
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#define VXSI_INLINE static __device__ __forceinline__
#else
#include <stddef.h>
#include <stdint.h>
#ifdef __CUDACC__
#define VXSI_INLINE static __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define VXSI_INLINE static inline __attribute__((always_inline, unused))
#else
#define VXSI_INLINE static inline __attribute__((unused))
#endif
#endif

/* A function that the CPU calls, so that it does not crowd the common path beside it. */
#ifdef __CUDACC__
#define VXSI_APART VXSI_INLINE
#else
#define VXSI_APART static __attribute__((noinline, unused))
#endif

/* Arrays stay in registers only if the loops over them are unrolled. Searches are
 * better left rolled, since there is one in each of many inlined look-ups. */
#ifdef __CUDA_ARCH__
#define VXSI_VIEW_UNROLLED _Pragma("unroll")
#define VXSI_VIEW_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__) || !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__)
#define VXSI_VIEW_UNROLLED
#define VXSI_VIEW_ROLLED
#else
#define VXSI_VIEW_UNROLLED _Pragma("GCC unroll 27")
#define VXSI_VIEW_ROLLED
#endif

#ifdef __CUDACC__
#define VXSI_ALIGNED(bytes) __align__(bytes)
#else
#define VXSI_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif

#define VXS_COORD_MAX 2147483647
#define VXS_COORD_MIN (-VXS_COORD_MAX - 1)

typedef struct vxs_coord {
    int32_t x, y, z;
} vxs_coord;

typedef struct vxs_float3 {
    float x, y, z;
} vxs_float3;

typedef struct vxs_double3 {
    double x, y, z;
} vxs_double3;

/* A coordinate from its parts, in a form that C and C++ share. */
VXSI_INLINE vxs_coord vxs_coord_of(int32_t x, int32_t y, int32_t z)
{
    vxs_coord coord = {x, y, z};
    return coord;
}

/* The same for three floats. */
VXSI_INLINE vxs_float3 vxs_float3_of(float x, float y, float z)
{
    vxs_float3 vector = {x, y, z};
    return vector;
}

/* The same for three doubles. */
VXSI_INLINE vxs_double3 vxs_double3_of(double x, double y, double z)
{
    vxs_double3 vector = {x, y, z};
    return vector;
}

VXSI_INLINE uint32_t vxsi_popcount(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return (uint32_t)__popcll(bits);
#else
    return (uint32_t)__builtin_popcountll(bits);
#endif
}

/* Byte 0 is the lowest. */
VXSI_INLINE uint32_t vxsi_byte_of(uint64_t word, uint32_t byte)
{
#ifdef __CUDA_ARCH__
    return __byte_perm((uint32_t)word, (uint32_t)(word >> 32), byte) & 0xff;
#else
    return (uint32_t)(word >> 8 * byte) & 0xff;
#endif
}

typedef union vxsi_float_pun {
    float value;
    uint32_t bits;
} vxsi_float_pun;

VXSI_INLINE uint32_t vxsi_bits_of_float(float value)
{
    vxsi_float_pun pun;
    pun.value = value;
    return pun.bits;
}

VXSI_INLINE float vxsi_float_of_bits(uint32_t bits)
{
    vxsi_float_pun pun;
    pun.bits = bits;
    return pun.value;
}

VXSI_INLINE float vxsi_magnitude(float value)
{
#ifdef __CUDA_ARCH__
    return fabsf(value);
#else
    return __builtin_fabsf(value);
#endif
}

/* Volatile on the CPU, where fast-math flags let a compiler drop any path that it sees give NaN. */
VXSI_INLINE float vxsi_not_a_number(void)
{
#ifdef __CUDA_ARCH__
    uint32_t bits = 0x7fc00000U;
#else
    volatile uint32_t bits = 0x7fc00000U;
#endif
    return vxsi_float_of_bits(bits);
}

VXSI_INLINE vxs_float3 vxsi_no_vector(void)
{
    float none = vxsi_not_a_number();
    return vxs_float3_of(none, none, none);
}

#define VXSI_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define VXSI_GREATER(a, b) ((a) > (b) ? (a) : (b))
#define VXSI_SIZE(a) VXSI_GREATER(a, -(a))

#define VXSI_UNDER_ONE 0.99999994F

/* The bits are tested, since fast-math flags let a compiler assume the answer. */
VXSI_INLINE uint64_t vxsi_unsigned_bits(double value)
{
    union {
        double value;
        uint64_t bits;
    } pun;
    pun.value = value;
    return pun.bits << 1;
}

VXSI_INLINE int vxsi_is_a_number(double value)
{
    return vxsi_unsigned_bits(value) <= (uint64_t)0x7ff << 53;
}

VXSI_INLINE int vxsi_is_finite_vector(vxs_double3 vector)
{
    uint64_t infinity = (uint64_t)0x7ff << 53;
    return vxsi_unsigned_bits(vector.x) < infinity && vxsi_unsigned_bits(vector.y) < infinity &&
           vxsi_unsigned_bits(vector.z) < infinity;
}

VXSI_INLINE double vxsi_max_norm(vxs_double3 vector)
{
    double x = VXSI_SIZE(vector.x);
    double y = VXSI_SIZE(vector.y);
    double z = VXSI_SIZE(vector.z);
    x = VXSI_GREATER(x, y);
    return VXSI_GREATER(x, z);
}

/* 1 / sqrt(x) for a normal x above 0. The first guess, which negates and halves the exponent, is
 * within 9%. */
VXSI_INLINE float vxsi_inverse_root(float x)
{
    union {
        float value;
        uint32_t bits;
    } guess;
    guess.value = x;
    guess.bits = (3U * 127U << 22) - guess.bits / 2;
    for (int i = 0; i < 4; i++) {
        guess.value *= 1.5F - 0.5F * x * guess.value * guess.value;
    }
    return guess.value;
}

/* A vector of length 1 in the same direction, or zero if it has none. */
VXSI_INLINE vxs_float3 vxsi_unit_vector(vxs_double3 vector)
{
    double longest = vxsi_max_norm(vector);
    if (!vxsi_is_finite_vector(vector) || longest < 1e-300) {
        return vxs_float3_of(0, 0, 0);
    }
    double scale = 1 / longest;
    float x = (float)(vector.x * scale);
    float y = (float)(vector.y * scale);
    float z = (float)(vector.z * scale);
    float shrink = vxsi_inverse_root(x * x + y * y + z * z);
    return vxs_float3_of(x * shrink, y * shrink, z * shrink);
}

#endif
