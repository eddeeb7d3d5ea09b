/* What `info` and --info say about triangles or points. */
#ifndef TOOLS_TRIMESHES_SUMMARY_H
#define TOOLS_TRIMESHES_SUMMARY_H

#include "../common/json.h"
#include "../common/text.h"

#include <voxspan/attributes.h>

vxs_trimesh_info describe_trimesh(const vxs_trimesh *trimesh);

vxs_attribute describe_attribute(const vxs_trimesh *trimesh, size_t position);

/* Such as "float x 3, vector". */
short_text attribute_form_text(const vxs_attribute *attribute);

/* VXS_HOLDS_TRIANGLES or VXS_HOLDS_POINTS, and perhaps VXS_HOLDS_LINES. An empty trimesh passes for
 * both. */
uint32_t trimesh_kinds(const vxs_trimesh *trimesh);

bool measure_trimesh(const vxs_trimesh *trimesh, vxs_trimesh_measures *statistics);

/* An object named "mesh" or "points". */
bool json_trimesh(json_writer *json, const vxs_trimesh *trimesh);

bool print_trimesh(const char *path, const vxs_trimesh *trimesh);

#endif
