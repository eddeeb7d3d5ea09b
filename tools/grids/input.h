/* An open file, with the list of its grids. */
#ifndef TOOLS_GRIDS_INPUT_H
#define TOOLS_GRIDS_INPUT_H

#include <voxspan/io.h>

typedef struct input_file {
    const char *path;
    vxs_file *file;
    size_t count;
    vxs_file_entry *entries;
} input_file;

/* Close it even if this fails. */
bool input_open(const char *path, input_file *input);
void input_close(input_file *input);

bool input_read(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                vxs_grid **grid);

/* What is known of some grids before the devices start. */
typedef struct item_estimate {
    double leaves;
    double voxel_size; /* the smallest; 0: unknown */
    bool has_level_set;
} item_estimate;

/* A guess from the file's size and its list of grids. What cannot be read stays 0. */
item_estimate estimate_file(const char *path);

/* The CPU time, on one core, of looking once at every voxel of the file. */
double estimate_scan_seconds(const char *path);

#endif
