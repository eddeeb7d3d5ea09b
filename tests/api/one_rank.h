/* A transport for a process that has no others to reach. */
#ifndef TEST_API_ONE_RANK_H
#define TEST_API_ONE_RANK_H

#include "../support/test.h"

static inline bool reduce_alone(void *user, uint32_t sum_count, uint32_t max_count, uint64_t *words)
{
    (void)user;
    return words || sum_count + max_count == 0;
}

static inline bool exchange_alone(void *user, size_t count, const vxs_message *messages)
{
    (void)user;
    (void)messages;
    return count == 0;
}

#endif
