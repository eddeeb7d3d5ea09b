/* Saves every specimen in the current folder, for the fuzzer to start from. */
#include "specimens.h"

static void seeds_are_saved(void)
{
    for (const specimen *each = all_specimens().first; each; each = each->next) {
        test_save(each->name, each->bytes.data, each->bytes.size);
    }
}

TEST_MAIN(TEST_PLAIN(seeds_are_saved))
