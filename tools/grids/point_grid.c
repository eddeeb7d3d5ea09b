#include "point_grid.h"

#include "../trimeshes/summary.h"
#include "summary.h"

vxs_trimesh_labels labels_of(const vxs_trimesh *points)
{
    /* With a trimesh and the right size, this cannot fail. */
    vxs_trimesh_labels labels = {.struct_size = sizeof labels};
    (void)vxs_trimesh_describe_labels(points, &labels);
    return labels;
}

vxs_grid_desc describe_point_grid(const vxs_trimesh *points)
{
    vxs_trimesh_labels labels = labels_of(points);
    return (vxs_grid_desc){.name = labels.name ? labels.name : "points",
                           .metadata = labels.metadata,
                           .transform = labels.transform};
}

static grid_summary summarise_point_grid(const vxs_trimesh *points)
{
    return (grid_summary){
        .desc = describe_point_grid(points), .file_type = "ptdataidx32", .is_points = true};
}

bool json_point_grid(json_writer *json, const vxs_trimesh *points)
{
    grid_summary summary = summarise_point_grid(points);
    json_open_object(json, NULL);
    json_summary_members(json, &summary);
    bool ok = json_trimesh(json, points);
    json_close_object(json);
    return ok;
}

bool print_point_grid(size_t position, const vxs_trimesh *points)
{
    grid_summary summary = summarise_point_grid(points);
    print_summary(position, &summary);
    return print_trimesh("  holds", points);
}
