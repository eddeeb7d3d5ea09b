#include "random.h"

/* Steele, Lea and Flood's SplitMix64. */
uint64_t test_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t test_random_bits(test_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return test_mix(random->state);
}

int32_t test_random_int(test_random *random, int32_t low, int32_t high)
{
    uint64_t span = (uint64_t)((int64_t)high - low + 1);
    return (int32_t)(low + (int64_t)(test_random_bits(random) % span));
}

double test_random_real(test_random *random, double low, double high)
{
    return low + (high - low) * ((double)(test_random_bits(random) >> 11) * 0x1p-53);
}

vxs_coord test_random_coord(test_random *random, vxs_box box)
{
    vxs_coord at;
    at.x = test_random_int(random, box.min.x, box.max.x);
    at.y = test_random_int(random, box.min.y, box.max.y);
    at.z = test_random_int(random, box.min.z, box.max.z);
    return at;
}

void test_random_bytes(test_random *random, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((unsigned char *)bytes)[i] = (unsigned char)test_random_bits(random);
    }
}
