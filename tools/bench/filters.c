#include "bench.h"

const bench_case filters_cases[] = {
    {0},
};
