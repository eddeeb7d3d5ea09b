/* How much memory the host lets this process have. A cgroup's limit counts, as in a container. */
#ifndef VXSI_BASE_SYSTEM_MEMORY_H
#define VXSI_BASE_SYSTEM_MEMORY_H

#include <stdint.h>

/* All of it, and what could be had now. */
uint64_t vxsi_host_total_bytes(void);
uint64_t vxsi_host_available_bytes(void);

/* Each is UINT64_MAX if nothing limits it. */
typedef struct vxsi_cgroup_memory {
    uint64_t limit, available;
} vxsi_cgroup_memory;

/* The least among the process's cgroup and those above it. The paths of /proc and /sys are taken
 * to start at the root, which is "" but in tests. */
vxsi_cgroup_memory vxsi_read_cgroup_memory(const char *root);

#endif
