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
    struct vxsi_sink *companion; /* a header's data file, which is closed with it, or NULL */
    size_t companion_name_offset;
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

/* The sink must end with the companion's name, from that offset on, and a line break. Commit the
 * two with vxsi_pair_commit. */
vxs_status vxsi_sink_open_companion(vxsi_sink *sink, const char *path, size_t name_offset);

/* Flushes the file to storage, and only then renames it to its target. */
vxs_status vxsi_sink_commit(vxsi_sink *sink);

/* The two halves of that. */
vxs_status vxsi_sink_store(vxsi_sink *sink);
vxs_status vxsi_sink_put_in_place(vxsi_sink *sink);

/* The path of name, as seen from the folder that holds path. NULL, with a message, on failure. */
char *vxsi_path_beside(const char *path, const char *name);

/* Removes whatever was not committed. */
void vxsi_sink_close(vxsi_sink *sink);

#endif
