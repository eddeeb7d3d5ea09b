/* Reading the parts of a zip archive, through libzip. */
#ifndef VXSI_IO_3MF_ARCHIVE_H
#define VXSI_IO_3MF_ARCHIVE_H

#include "io/scene/scene.h"

typedef struct vxsi_archive vxsi_archive;

/* Release it even after a failure. */
vxs_status vxsi_archive_open(vxsi_soup *soup, vxsi_archive **archive);
void vxsi_archive_release(vxsi_archive *archive);

/* Parts are numbered from 0. */
size_t vxsi_archive_count(const vxsi_archive *archive);
const char *vxsi_archive_name(const vxsi_archive *archive, size_t part);

#define VXSI_NO_PART SIZE_MAX

/* The part that a URI names, in any letter case, or VXSI_NO_PART. */
vxs_status vxsi_archive_find(const vxsi_archive *archive, const char *uri, size_t *part);

/* The same, but it must exist. */
vxs_status vxsi_archive_require(const vxsi_archive *archive, const char *uri, size_t *part);

/* Goes to the start of a part, unless that would take the archive past its limits. */
vxs_status vxsi_archive_begin(vxsi_archive *archive, size_t part);

/* Gives its next bytes, and none once its checksum is verified. Reports the soup's progress. */
vxs_status vxsi_archive_read(vxsi_archive *archive, void *bytes, size_t room, size_t *count);

#endif
