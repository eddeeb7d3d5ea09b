/* What `info` and --info say about a grid. */
#ifndef TOOLS_GRIDS_SUMMARY_H
#define TOOLS_GRIDS_SUMMARY_H

#include "../common/json.h"

#include <voxspan/io.h>
#include <voxspan/statistics.h>

/* Its pointers last as the grid, or the file, does. */
typedef struct grid_summary {
    vxs_grid_desc desc; /* of an unreadable grid, only what the file lists */
    const char *file_type;
    bool readable, is_points;
    vxs_statistics statistics;
} grid_summary;

bool summarise_grid(const vxs_grid *grid, grid_summary *summary);
grid_summary summarise_unreadable(const vxs_file_grid_info *entry);

void json_summary(json_writer *json, const grid_summary *summary);
void json_summary_members(json_writer *json, const grid_summary *summary);
void print_summary(size_t position, const grid_summary *summary);
void print_metadata(const char *heading, const vxs_metadata *metadata);

#endif
