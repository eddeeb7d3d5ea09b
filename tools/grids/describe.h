/* The words and values that describe a grid, the same in every report. */
#ifndef TOOLS_GRIDS_DESCRIBE_H
#define TOOLS_GRIDS_DESCRIBE_H

#include "../common/json.h"

#include <voxspan/grid.h>

vxs_grid_desc describe_grid(const vxs_grid *grid);

double shortest_voxel_side(const vxs_transform *transform);

/* In the words of .vdb files: "float", "vec3s", "int32". */
short_text type_word(const vxs_grid_desc *desc);

/* "level set", "fog volume", "staggered" or "unknown". */
const char *class_word(vxs_grid_class grid_class);

/* One element of a value of a numeric type. */
double element_at(vxs_type type, const void *value, size_t position);

/* A number, or an array if there are several elements. */
void json_value(json_writer *json, const char *name, vxs_type type, const void *value,
                size_t elements);

void json_transform(json_writer *json, const char *name, const vxs_transform *transform);

/* An entry's value. One of an unknown type is an object with its "type" and size in "bytes". */
void json_metadata_entry(json_writer *json, const char *name, const vxs_metadata_entry *entry);

/* An object named "metadata". */
void json_metadata(json_writer *json, const vxs_metadata *metadata);

/* A writer for a value that goes into a line of text. */
void json_start_inline(json_writer *json);

#endif
