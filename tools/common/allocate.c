#include "allocate.h"

#include "console.h"

void exit_out_of_memory(void)
{
    console_hold(NULL);
    exit(exit_status(FAIL("out of memory")));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        exit_out_of_memory();
    }
    return memory;
}
