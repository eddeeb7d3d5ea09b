/* An output file that appears whole or not at all. */
#ifndef VXSI_IO_SINK_H
#define VXSI_IO_SINK_H

#include "base/status.h"

typedef struct vxsi_sink {
    int descriptor;
    char *target; /* with symbolic links followed; NULL for a device, which is written in place */
    char *temporary; /* NULL while the new file has no name */
    bool in_memory;
    bool is_callers;
    bool discards; /* on a rank that leaves the file to the first */
    uint8_t *memory;
    size_t capacity;
    uint64_t size;
    uint64_t size_limit;
    uint64_t written_back;       /* the system has been asked to store this much */
    struct vxsi_sink *companion; /* a second file, committed and closed with this one, or NULL */
} vxsi_sink;

/* Close the sink even after a failure. */
vxs_status vxsi_sink_open(vxsi_sink *sink, const char *path);

/* The same, unless there is a descriptor. Its file is written in place, and never flushed. */
vxs_status vxsi_sink_open_either(vxsi_sink *sink, const char *path, const int *descriptor);

static inline vxsi_sink vxsi_sink_in_memory(void)
{
    return (vxsi_sink){.descriptor = -1, .in_memory = true};
}

/* Writes at any offset up to the present size. */
vxs_status vxsi_sink_write(vxsi_sink *sink, uint64_t offset, const void *data, size_t size);

/* Opens the companion. */
vxs_status vxsi_sink_open_companion(vxsi_sink *sink, const char *path);

/* Flushes the file and its companion to storage, and only then renames them to their targets. */
vxs_status vxsi_sink_commit(vxsi_sink *sink);

/* Removes whatever was not committed. */
void vxsi_sink_close(vxsi_sink *sink);

#endif
