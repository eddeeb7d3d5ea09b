#include "io/numbered.h"

#include "io/dense/text.h"
#include "io/message.h"

#include <ctype.h>
#include <dirent.h>

enum { MOST_DIGITS = 18 };

static const char *find_run(const char *pattern, size_t *length)
{
    const char *end = strrchr(pattern, '#') + 1, *start = end;
    while (start > pattern && start[-1] == '#') {
        start--;
    }
    *length = (size_t)(end - start);
    return start;
}

size_t vxsi_slice_digits(const char *pattern)
{
    const char *slash = strrchr(pattern, '/');
    size_t length = 0;
    if (strchr(slash ? slash : pattern, '#')) {
        find_run(pattern, &length);
    }
    return length;
}

vxs_status vxsi_slice_path(const char *pattern, uint64_t number, vxsi_bytes *path)
{
    size_t length = 0;
    const char *run = find_run(pattern, &length);
    path->size = 0;
    vxsi_bytes_put(path, pattern, (size_t)(run - pattern));
    vxsi_put_format(path, "%0*" PRIu64, (int)VXSI_MIN(length, (size_t)MOST_DIGITS), number);
    vxsi_bytes_put(path, run + length, strlen(run + length) + 1);
    return path->status;
}

static bool matches(const char *pattern, const char *name, uint64_t *number)
{
    size_t length = 0, before = (size_t)(find_run(pattern, &length) - pattern);
    const char *after = pattern + before + length;
    if (strncmp(name, pattern, before) != 0 || strlen(name + before) < length + strlen(after)) {
        return false;
    }
    const char *digits = name + before;
    size_t count = strlen(digits) - strlen(after);
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isdigit((unsigned char)digits[i]) || i == MOST_DIGITS) {
            return false;
        }
        *number = 10 * *number + (uint64_t)(digits[i] - '0');
    }
    return strcmp(digits + count, after) == 0 && (count == length || *digits != '0');
}

vxs_status vxsi_find_slices(const char *pattern, uint64_t *first, uint64_t *last, uint64_t *count)
{
    const char *slash = strrchr(pattern, '/'), *name = slash ? slash + 1 : pattern;
    VXSI_FREED char *path = vxsi_duplicate(pattern, (size_t)(name - pattern));
    VXSI_TRY(path ? VXS_OK : VXS_ERROR_MEMORY);
    DIR *folder = opendir(*path ? path : ".");
    if (!folder) {
        return VXSI_FAIL_SYSTEM("cannot open its folder");
    }
    *first = UINT64_MAX;
    *last = *count = 0;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own */
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        uint64_t number = 0;
        if (matches(name, entry->d_name, &number)) {
            *first = VXSI_MIN(*first, number);
            *last = VXSI_MAX(*last, number);
            ++*count;
        }
    }
    closedir(folder);
    return VXS_OK;
}
