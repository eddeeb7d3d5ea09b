#include "summary.h"

#include "../common/console.h"

#include <inttypes.h>
#include <voxspan/io.h>

vxs_trimesh_info describe_trimesh(const vxs_trimesh *trimesh)
{
    /* With a trimesh and the right size, this cannot fail. */
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    (void)vxs_trimesh_describe(trimesh, &desc);
    return desc;
}

vxs_attribute describe_attribute(const vxs_trimesh *trimesh, size_t position)
{
    vxs_attribute desc = {.struct_size = sizeof desc};
    (void)vxs_trimesh_describe_attribute(trimesh, position, &desc);
    return desc;
}

short_text attribute_form_text(const vxs_attribute *attribute)
{
    short_text form = short_format("%s", vxs_type_info_of(attribute->type)->name);
    if (attribute->channels > 1) {
        short_append(&form, " x %u", attribute->channels);
    }
    if (attribute->role != VXS_ROLE_PLAIN) {
        short_append(&form, ", %s", vxs_role_name(attribute->role));
    }
    return form;
}

uint32_t trimesh_kinds(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = describe_trimesh(trimesh);
    if (!desc.vertex_count) {
        return VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS;
    }
    return (desc.triangle_count ? VXS_HOLDS_TRIANGLES : VXS_HOLDS_POINTS) |
           (desc.line_count ? VXS_HOLDS_LINES : 0);
}

bool measure_trimesh(const vxs_trimesh *trimesh, vxs_trimesh_measures *statistics)
{
    *statistics = (vxs_trimesh_measures){.struct_size = sizeof *statistics};
    return succeeded(vxs_trimesh_measure(trimesh, statistics));
}

static void json_bounds(json_writer *json, const char *name, const vxs_trimesh_info *desc,
                        const vxs_trimesh_measures *statistics)
{
    if (!desc->vertex_count) {
        json_null(json, name);
        return;
    }
    json_open_object(json, name);
    json_numbers(json, "min", statistics->min, 3);
    json_numbers(json, "max", statistics->max, 3);
    json_close_object(json);
}

static void json_attributes(json_writer *json, const vxs_trimesh *trimesh)
{
    json_open_array(json, "attributes");
    for (size_t i = 0; i < vxs_trimesh_attribute_count(trimesh); i++) {
        vxs_attribute attribute = describe_attribute(trimesh, i);
        json_open_object(json, NULL);
        json_string(json, "name", attribute.name);
        json_string(json, "type", vxs_type_info_of(attribute.type)->name);
        json_count(json, "channels", attribute.channels);
        json_string(json, "role", vxs_role_name(attribute.role));
        json_close_object(json);
    }
    json_close_array(json);
}

bool json_trimesh(json_writer *json, const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = describe_trimesh(trimesh);
    vxs_trimesh_measures statistics;
    if (!measure_trimesh(trimesh, &statistics)) {
        return false;
    }
    bool is_mesh = trimesh_kinds(trimesh) & VXS_HOLDS_TRIANGLES;
    json_open_object(json, is_mesh ? "mesh" : "points");
    json_count(json, is_mesh ? "vertices" : "count", desc.vertex_count);
    if (is_mesh) {
        json_count(json, "triangles", desc.triangle_count);
    }
    if (desc.line_count) {
        json_count(json, "lines", desc.line_count);
    }
    json_bounds(json, "bounds", &desc, &statistics);
    json_bool(json, "normals", desc.has_normals);
    if (is_mesh) {
        json_count(json, "open_edges", statistics.open_edges);
        json_count(json, "non_manifold_edges", statistics.non_manifold_edges);
        json_count(json, "misoriented_edges", statistics.misoriented_edges);
        json_count(json, "degenerate_triangles", statistics.degenerate_triangles);
        json_number(json, "area", statistics.area);
        json_number(json, "volume", statistics.volume);
    } else {
        json_bool(json, "radii", desc.has_radii);
    }
    json_attributes(json, trimesh);
    json_close_object(json);
    return true;
}

static void print_field(const char *label, const char *text)
{
    print_line("  %-21s %s", label, text);
}

static void print_count(const char *label, uint64_t count)
{
    print_field(label, short_format("%" PRIu64, count).text);
}

static short_text position_text(const double position[3])
{
    return short_format("[%s, %s, %s]", number_text(position[0]).text,
                        number_text(position[1]).text, number_text(position[2]).text);
}

static short_text size_text(const vxs_trimesh_measures *found)
{
    return short_format("%.4g x %.4g x %.4g", found->max[0] - found->min[0],
                        found->max[1] - found->min[1], found->max[2] - found->min[2]);
}

static void print_attributes(const vxs_trimesh *trimesh)
{
    for (size_t i = 0; i < vxs_trimesh_attribute_count(trimesh); i++) {
        vxs_attribute attribute = describe_attribute(trimesh, i);
        print_line("  %-21s %s: %s", i ? "" : "attributes", attribute.name,
                   attribute_form_text(&attribute).text);
    }
}

bool print_trimesh(const char *path, const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = describe_trimesh(trimesh);
    vxs_trimesh_measures statistics;
    if (!measure_trimesh(trimesh, &statistics)) {
        return false;
    }
    bool is_mesh = trimesh_kinds(trimesh) & VXS_HOLDS_TRIANGLES;
    uint64_t count = is_mesh ? desc.triangle_count : desc.vertex_count;
    print_line("%s: %" PRIu64 " %s%s", path, count, is_mesh ? "triangle" : "point",
               count == 1 ? "" : "s");
    if (desc.vertex_count) {
        print_field("min", position_text(statistics.min).text);
        print_field("max", position_text(statistics.max).text);
        print_field("size", size_text(&statistics).text);
    }
    print_field("normals", desc.has_normals ? "yes" : "no");
    if (desc.line_count) {
        print_count("lines", desc.line_count);
    }
    if (!is_mesh) {
        print_field("radii", desc.has_radii ? "yes" : "no");
        print_attributes(trimesh);
        return true;
    }
    print_count("vertices", desc.vertex_count);
    print_count("open edges", statistics.open_edges);
    print_count("non-manifold edges", statistics.non_manifold_edges);
    print_count("misoriented edges", statistics.misoriented_edges);
    print_count("degenerate triangles", statistics.degenerate_triangles);
    print_field("area", short_format("%.7g", statistics.area).text);
    print_field("volume", short_format("%.7g", statistics.volume).text);
    print_attributes(trimesh);
    return true;
}
