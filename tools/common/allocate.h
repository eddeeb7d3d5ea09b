/* Host memory for the command's own bookkeeping. Running out of it ends the command. */
#ifndef TOOLS_COMMON_ALLOCATE_H
#define TOOLS_COMMON_ALLOCATE_H

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

_Noreturn void exit_out_of_memory(void);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
