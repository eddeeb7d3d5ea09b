/* What someone who wrote a word in the wrong place probably meant. Each text ends a message. */
#ifndef TOOLS_PIPELINE_ADVICE_H
#define TOOLS_PIPELINE_ADVICE_H

#include "step.h"

/* For a dashed word that is no step. The one before it may be NULL. */
short_text advise_on_step(const char *word, const step *previous);

/* For a KEY=VALUE whose key the step lacks. */
short_text advise_on_key(const char *word, const step *self);

/* For any other word after a step. */
short_text advise_on_word(const char *word, const step *self);

/* For a word in a command's place that is a step or a file. Otherwise the text is empty. */
short_text advise_on_command(const char *word);

#endif
