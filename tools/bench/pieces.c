#include "bench.h"

const bench_case pieces_cases[] = {
    {0},
};
