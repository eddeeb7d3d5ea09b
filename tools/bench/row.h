/* One case's line of the report, as text or JSON. */
#ifndef TOOLS_BENCH_ROW_H
#define TOOLS_BENCH_ROW_H

#include "bench.h"

#include "../common/json.h"

typedef struct bench_row {
    const bench_case *measured_case;
    const bench_inputs *inputs;
    measurement measured;
    double figure; /* in the case's unit */
} bench_row;

void json_row(json_writer *json, const bench_row *row);
void print_row_heading(void);
bool print_row(const bench_row *row);

#endif
