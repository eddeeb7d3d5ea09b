#include "groups.h"

#include "../common/console.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"
#include "../grids/summary.h"
#include "../trimeshes/summary.h"

void start_report(const step *self, json_writer *json)
{
    json_start(json);
    json_open_object(json, NULL);
    if (self->run) {
        json_integer(json, "frame", self->frame);
    }
}

bool json_grids(json_writer *json, const item *chosen,
                bool (*put)(json_writer *json, const vxs_grid *grid))
{
    bool ok = true;
    json_open_array(json, "grids");
    for (size_t i = 0; ok && i < chosen->count; i++) {
        ok = put(json, chosen->grids[i]);
    }
    for (size_t i = 0; ok && i < chosen->cloud_count; i++) {
        ok = json_point_grid(json, chosen->clouds[i].points);
    }
    json_close_array(json);
    return ok;
}

static bool put_info(json_writer *json, const vxs_grid *grid)
{
    grid_summary summary;
    if (!summarise_grid(grid, &summary)) {
        return false;
    }
    json_summary(json, &summary);
    return true;
}

static bool report_info(const step *self, const item *chosen)
{
    json_writer json;
    start_report(self, &json);
    bool ok = json_grids(&json, chosen, put_info) &&
              (!chosen->trimesh || json_trimesh(&json, chosen->trimesh));
    json_metadata(&json, chosen->metadata);
    json_close_object(&json);
    return json_print(&json, ok);
}

static bool put_measures(json_writer *json, const vxs_grid *grid)
{
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    uint64_t pieces = 0, cavities = 0;
    if (!succeeded_on(grid, vxs_level_set_measure(grid, &measures)) ||
        !succeeded_on(grid, vxs_level_set_count_pieces(grid, &pieces, &cavities))) {
        return false;
    }
    json_open_object(json, NULL);
    json_string(json, "name", describe_grid(grid).name);
    json_number(json, "area", measures.area);
    json_number(json, "volume", measures.volume);
    json_count(json, "pieces", pieces);
    json_count(json, "cavities", cavities);
    json_close_object(json);
    return true;
}

static bool put_mesh_measures(json_writer *json, const vxs_trimesh *trimesh)
{
    vxs_trimesh_measures statistics;
    uint64_t pieces = 0, cavities = 0;
    if (!measure_trimesh(trimesh, &statistics) ||
        !succeeded(vxs_trimesh_count_pieces(trimesh, &pieces, &cavities))) {
        return false;
    }
    if (statistics.open_edges || statistics.misoriented_edges) {
        print_message(MESSAGE_WARNING, "the mesh %s, so its volume is unreliable; --sdf mends that",
                      statistics.open_edges ? "is open" : "has faces that point the wrong way");
    }
    json_open_object(json, "mesh");
    json_number(json, "area", statistics.area);
    json_number(json, "volume", statistics.volume);
    json_count(json, "pieces", pieces);
    json_count(json, "cavities", cavities);
    json_close_object(json);
    return true;
}

static bool report_measures(const step *self, const item *chosen)
{
    json_writer json;
    start_report(self, &json);
    bool ok = json_grids(&json, chosen, put_measures) &&
              (!chosen->trimesh || put_mesh_measures(&json, chosen->trimesh));
    json_close_object(&json);
    return json_print(&json, ok);
}

static bool put_placement(json_writer *json, const vxs_grid *grid)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    double border_fraction = 0;
    bool ok = succeeded(vxs_device_mesh_describe(vxs_grid_device_mesh(grid), &info)) &&
              succeeded(vxs_grid_border_fraction(grid, &border_fraction));
    json_open_object(json, NULL);
    json_string(json, "name", describe_grid(grid).name);
    json_number(json, "border_fraction", border_fraction);
    json_open_array(json, "segments");
    for (uint32_t device = 0; ok && device < info.device_count; device++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        ok = succeeded(vxs_grid_segment(grid, 0, device, &segment));
        json_open_object(json, NULL);
        json_count(json, "device", device);
        json_count(json, "leaves", segment.count);
        json_count(json, "offset", segment.offset);
        json_count(json, "bytes", segment.bytes);
        json_count(json, "host_bytes", segment.host_bytes);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
    return ok;
}

static bool report_placement(const step *self, const item *chosen)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    bool ok = succeeded(vxs_device_mesh_describe(self->device_mesh, &info));
    json_writer json;
    start_report(self, &json);
    json_count(&json, "page_bytes", info.page_bytes);
    ok = ok && json_grids(&json, chosen, put_placement);
    json_close_object(&json);
    return json_print(&json, ok);
}

const step_type report_steps[] = {
    {"--info", "print counts, box, transform and values as JSON", grid_key_only, .takes = ANY_KIND,
     .report = report_info, .takes_clouds = true},
    {"--measure", "print the area and volume of level sets or a mesh as JSON", grid_key_only,
     .takes = VXS_HOLDS_GRIDS | VXS_HOLDS_TRIANGLES, .report = report_measures,
     .requirement = &level_sets},
    {"--placement", "print which device holds which leaves as JSON", grid_key_only,
     .report = report_placement},
    {0},
};
