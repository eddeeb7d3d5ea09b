/* Replacing a header and its data file as one. */
#ifndef VXSI_IO_PAIR_H
#define VXSI_IO_PAIR_H

#include "io/sink.h"

/* Keeps other writers from replacing any pair in a folder. */
typedef struct vxsi_pair_lock {
    int descriptor;
    char *path;
} vxsi_pair_lock;

/* Waits for the lock of the folder that holds the path. */
vxs_status vxsi_pair_lock_take(vxsi_pair_lock *lock, const char *path);
void vxsi_pair_lock_release(vxsi_pair_lock *lock);

#define VXSI_PAIR_LOCK(name)                                                                       \
    __attribute__((cleanup(vxsi_pair_lock_release))) vxsi_pair_lock name = {.descriptor = -1}

/* Commits a sink and its companion. Whenever it stops, the header names its own data. */
vxs_status vxsi_pair_commit(vxsi_sink *header);

#endif
