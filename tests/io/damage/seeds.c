/* Saves every specimen in the current folder, for the fuzzer to start from. */
#include "specimens.h"

#include <stdio.h>

static void seeds_are_saved(void)
{
    for (const specimen *each = all_specimens().first; each; each = each->next) {
        test_save(each->name, each->bytes.data, each->bytes.size);
    }
    for (size_t i = 0; package_texts[i]; i++) {
        char name[32];
        snprintf(name, sizeof name, "%zu-unpacked.3mf", i);
        test_save(name, package_texts[i], strlen(package_texts[i]));
    }
}

TEST_MAIN(TEST_PLAIN(seeds_are_saved))
