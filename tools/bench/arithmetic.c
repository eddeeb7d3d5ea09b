#include "bench.h"

const bench_case arithmetic_cases[] = {
    {0},
};
