/* The names of numbered slices. The last run of # in a pattern stands for a number with at least
 * that many digits. */
#ifndef VXSI_IO_NUMBERED_H
#define VXSI_IO_NUMBERED_H

#include "io/bytes.h"

/* The length of that run, or 0 if the file's own name has none. The other calls need one. */
size_t vxsi_slice_digits(const char *pattern);

/* The path, with a zero byte. */
vxs_status vxsi_slice_path(const char *pattern, uint64_t number, vxsi_bytes *path);

/* The count is 0 if no file matches. */
vxs_status vxsi_find_slices(const char *pattern, uint64_t *first, uint64_t *last, uint64_t *count);

#endif
