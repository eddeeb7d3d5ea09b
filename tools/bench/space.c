#include "bench.h"

const bench_case space_cases[] = {
    {0},
};
