/* A seeded generator that gives the same numbers everywhere. Start one as {seed}. */
#ifndef TEST_SUPPORT_RANDOM_H
#define TEST_SUPPORT_RANDOM_H

#include <voxspan/grid.h>

typedef struct test_random {
    uint64_t state;
} test_random;

/* A one-to-one scrambling of 64 bits. */
uint64_t test_mix(uint64_t bits);

uint64_t test_random_bits(test_random *random);

/* Both ends are possible. */
int32_t test_random_int(test_random *random, int32_t low, int32_t high);

double test_random_real(test_random *random, double low, double high);

/* A coordinate in the box. */
vxs_coord test_random_coord(test_random *random, vxs_box box);

void test_random_bytes(test_random *random, void *bytes, size_t size);

#endif
