/* ITK's MetaImage: lines of "Key = value", with the values after them or in a file that the last
 * line names. Its space is LPS, and it names no unit. */
#ifndef VXSI_IO_DENSE_METAIMAGE_H
#define VXSI_IO_DENSE_METAIMAGE_H

#include "io/dense/facts.h"
#include "io/dense/text.h"

/* ITK's vectors lie in LPS. This key of ours marks signed channels that are not known to. */
#define VXSI_METAIMAGE_PLAIN_KEY "ChannelsHaveNoDirection"

/* The ways to write a type, the usual one first. The table ends with a NULL name. */
typedef struct vxsi_metaimage_type {
    vxsi_number_type number;
    const char *names;
} vxsi_metaimage_type;
extern const vxsi_metaimage_type vxsi_metaimage_types[];

/* Whether the format gives the key a meaning. */
bool vxsi_metaimage_is_field(const char *key);

vxs_status vxsi_metaimage_list(vxs_file *file);

#endif
