#include "groups.h"

#include "../common/allocate.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"

#include <voxspan/labels.h>

/* A grid with more regions than this is measured twice. */
enum { USUAL_REGIONS = 1 << 18 };

static const grid_requirement scalar_grids = {"a grid with one channel", .channels = 1};

static vxs_status distance(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_grid_distance(grid, CANCELLABLE(vxs_distance_options), result);
}

static const key_spec label_keys[] = {NEIGHBOURS_KEY, GRID_KEY, {0}};

static vxs_status label(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_label_options options = {.struct_size = sizeof options,
                                 .neighbours = (uint32_t)step_value(self, "neighbours")->choice,
                                 .progress = cancellable_progress()};
    return vxs_grid_label(grid, &options, result);
}

static void json_region(json_writer *json, const vxs_region *region)
{
    json_open_object(json, NULL);
    json_integer(json, "label", region->label);
    json_count(json, "voxels", region->voxels);
    json_number(json, "volume", region->volume);
    json_numbers(json, "centroid", region->centroid, 3);
    json_open_object(json, "bbox");
    json_value(json, "min", VXS_TYPE_INT32, &region->bbox.min, 3);
    json_value(json, "max", VXS_TYPE_INT32, &region->bbox.max, 3);
    json_close_object(json);
    json_close_object(json);
}

typedef struct region_list {
    host_buffer regions;
    uint64_t count;
} region_list;

static bool list_regions(const vxs_grid *grid, region_list *list)
{
    bool ok = true;
    list->count = USUAL_REGIONS;
    for (uint64_t capacity = 0; ok && capacity < list->count;) {
        capacity = list->count;
        host_buffer_release(&list->regions);
        ok = host_buffer_create(vxs_grid_device_mesh(grid), capacity, sizeof(vxs_region),
                                &list->regions) &&
             succeeded_on(grid, vxs_grid_regions(grid, CANCELLABLE(vxs_regions_options), capacity,
                                                 list->regions.data, &list->count));
    }
    return ok;
}

/* The text of many regions is larger than their list, so it is printed in parts. */
static void put_regions(json_writer *json, const vxs_grid *grid, const region_list *list)
{
    enum { REGIONS_PER_PART = 1024 };
    const vxs_region *regions = list->regions.data;
    json_open_object(json, NULL);
    json_string(json, "name", describe_grid(grid).name);
    json_open_array(json, "regions");
    for (uint64_t i = 0; i < list->count; i++) {
        json_region(json, &regions[i]);
        if ((i + 1) % REGIONS_PER_PART == 0) {
            json_print_part(json);
        }
    }
    json_close_array(json);
    json_close_object(json);
}

static bool report_regions(const step *self, const item *chosen)
{
    region_list *lists = allocate(chosen->count, sizeof *lists);
    bool ok = true;
    for (size_t i = 0; ok && i < chosen->count; i++) {
        ok = list_regions(chosen->grids[i], &lists[i]);
    }
    json_writer json;
    start_report(self, &json);
    json_open_array(&json, "grids");
    for (size_t i = 0; i < chosen->count; i++) {
        if (ok) {
            put_regions(&json, chosen->grids[i], &lists[i]);
        }
        host_buffer_release(&lists[i].regions);
    }
    free(lists);
    json_close_array(&json);
    json_close_object(&json);
    return json_print(&json, ok);
}

#define A_MASK "--sphere radius=5 voxel=0.5 --fog "

const step_type label_steps[] = {
    {"--distance", "give each voxel its exact distance to the nearest one that is 0", grid_key_only,
     .on_grid = distance, .requirement = &scalar_grids, .cost = COST_VOLUME,
     .example = A_MASK "--distance -o depth.vdb"},
    {"--label", "number the connected regions that are not 0, largest first", label_keys,
     .on_grid = label, .requirement = &scalar_grids,
     .example = A_MASK "--keep sin(2*x)*sin(2*y)>0.3 --label -o labels.vdb"},
    {"--regions", "print each label's size, centroid and box as JSON", grid_key_only,
     .report = report_regions, .requirement = &scalar_grids, .example = A_MASK "--label --regions"},
    {0},
};
