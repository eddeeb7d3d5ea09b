#include "bench.h"

const bench_case operators_cases[] = {
    {0},
};
