/* "Did you mean...?" */
#ifndef TOOLS_COMMON_SUGGEST_H
#define TOOLS_COMMON_SUGGEST_H

#include "text.h"

/* Set word, zero the rest, and offer each candidate. */
typedef struct suggestion {
    const char *word;
    const char *best;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *closest, const char *candidate);

/* The end of a message: "; did you mean 'x'?", or otherwise if no candidate is close. */
short_text suggestion_text(const suggestion *closest, const char *otherwise);

#endif
