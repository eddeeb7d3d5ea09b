/* Packing a grid's buffer into a file. */
#ifndef VXSI_IO_NVDB_WRITER_H
#define VXSI_IO_NVDB_WRITER_H

#include "io/nvdb/export.h"
#include "io/nvdb/nvdb.h"

/* Warns of a type or a class that the buffer does not keep. */
void vxsi_nvdb_warn_of_changes(const vxsi_nvdb_export *job);

/* Appends a buffer, written to the host, as a payload. Its progress follows that of the writing,
 * and has as large a share. */
vxs_status vxsi_nvdb_pack(const vxsi_nvdb_export *job, vxsi_sink *sink);

#endif
