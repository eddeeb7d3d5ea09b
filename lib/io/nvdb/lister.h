/* What listing a file's segments and listing a buffer's grids share. */
#ifndef VXSI_IO_NVDB_LISTER_H
#define VXSI_IO_NVDB_LISTER_H

#include "io/nvdb/reader.h"

#include <string.h>

typedef struct vxsi_nvdb_lister {
    vxs_file *file;
    vxsi_threads threads;
    size_t grid_capacity, entry_capacity;
    uint64_t budget;     /* of bytes that reading every grid may yet decode */
    uint32_t next_index; /* of a run of raw buffers that has more to come, or 0 */
    size_t last_wanted;  /* the position after which a payload need not be listed */
} vxsi_nvdb_lister;

static inline bool vxsi_nvdb_is_known_version(uint32_t version)
{
    return version >> 21 == VXSI_NVDB_WRITTEN_VERSION >> 21;
}

static inline vxs_status vxsi_nvdb_check_version(uint32_t version, uint64_t offset)
{
    return vxsi_nvdb_is_known_version(version)
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                           "NanoVDB version %u.%u.%u, at byte %" PRIu64
                           ", is not supported; only version 32 is",
                           version >> 21, version >> 10 & 2047, version & 1023, offset);
}

static inline vxs_status vxsi_nvdb_copy_name(const char *text, size_t room, char **name)
{
    *name = vxsi_duplicate(text, strnlen(text, room));
    return *name ? VXS_OK : VXS_ERROR_MEMORY;
}

/* Lists the grids of a payload's buffers. Takes the name, which is that of the first, or NULL. */
vxs_status vxsi_nvdb_list_payload(vxsi_nvdb_lister *list, vxsi_nvdb_payload payload, char **name);

#endif
