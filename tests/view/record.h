/* What probe.c tells nanovdb_judge.cpp about one point. Arrays are by order, from 0 to 2. */
#ifndef TEST_VIEW_RECORD_H
#define TEST_VIEW_RECORD_H

typedef struct probe_record {
    double index[3];
    float values[3][3];
    float gradients[3][3]; /* of the first channel */
} probe_record;

#endif
