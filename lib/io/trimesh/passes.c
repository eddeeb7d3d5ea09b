/* The passes that read a surveyed file's vertices and faces. */
#include "io/intake.h"
#include "io/trimesh/columns.h"
#include "io/trimesh/part.h"

#include <stdio.h>

static vxs_status check_piece(void *context, uint64_t piece)
{
    vxsi_soup *soup = context;
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, &soup->marks[piece], &soup->marks[piece + 1]));
    part.reads_vertices = part.reads_faces = true;
    vxs_status status = vxsi_part_read(&part);
    /* A long record in which the survey failed is not read again. */
    return part.text.loaded > part.text.limit ? VXS_OK : status;
}

vxs_status vxsi_soup_first_fault(vxsi_soup *soup, vxs_status status)
{
    if (status != VXS_ERROR_FORMAT) {
        return status;
    }
    char later[VXSI_MESSAGE_BYTES];
    snprintf(later, sizeof later, "%s", vxs_last_error());
    VXSI_TRY(vxsi_soup_run(soup, soup->reported, soup->piece_count, check_piece, soup));
    return VXSI_FAIL(status, "%s", later);
}

static bool has_faces(const vxsi_mark *start)
{
    return start[1].corners > start->corners || start[1].edges > start->edges;
}

static vxs_status read_vertices_of(void *context, uint64_t piece)
{
    vxsi_soup *soup = context;
    vxsi_mark *end = &soup->marks[piece + 1];
    const vxsi_mark *start = end - 1;
    if (end->vertices == start->vertices && end->normals == start->normals && has_faces(start)) {
        return VXS_OK;
    }
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, start, end));
    part.reads_vertices = part.stores = true;
    VXSI_TRY(vxsi_part_read(&part));
    soup->dropped[piece + 1] = part.dropped;
    return part.at.vertices == end->vertices ? VXS_OK : vxsi_fail_changed();
}

static vxs_status renumber_vertices_of(void *context, uint64_t piece)
{
    const vxsi_soup *soup = context;
    uint64_t next = soup->marks[piece].vertices - soup->dropped[piece];
    for (uint64_t i = soup->marks[piece].vertices; i < soup->marks[piece + 1].vertices; i++) {
        double position[3];
        vxsi_get_position(soup, i, position);
        soup->numbers[i] = isnan(position[0]) ? VXSI_DROPPED : (uint32_t)next;
        if (!isnan(position[0])) {
            soup->kept[next++] = (uint32_t)i;
        }
    }
    return VXS_OK;
}

static vxs_status drop_nan_vertices(vxsi_soup *soup)
{
    for (uint64_t i = 0; i < soup->piece_count; i++) {
        soup->dropped[i + 1] += soup->dropped[i];
    }
    soup->dropped_count = soup->dropped[soup->piece_count];
    if (!soup->dropped_count) {
        return VXS_OK;
    }
    VXSI_TRY(VXSI_SOUP_NEW(soup, soup->numbers, soup->total.vertices));
    VXSI_TRY(VXSI_SOUP_NEW(soup, soup->kept, soup->total.vertices - soup->dropped_count));
    return vxsi_soup_run(soup, soup->reported, soup->piece_count, renumber_vertices_of, soup);
}

static vxs_status read_vertices(vxsi_soup *soup)
{
    uint64_t count = soup->total.vertices, normals = soup->total.normals;
    bool has_triangles = soup->total.triangles > 0;
    VXSI_TRY(VXSI_NEW(soup->dropped, soup->piece_count + 1));
    VXSI_TRY(vxsi_soup_allocate(soup, count * vxsi_position_bytes(soup), &soup->positions));
    VXSI_TRY(normals ? VXSI_SOUP_NEW(soup, soup->normals, 3 * normals) : VXS_OK);
    VXSI_TRY(soup->has_radii ? VXSI_SOUP_NEW(soup, soup->radii, count) : VXS_OK);
    VXSI_TRY(vxsi_soup_allocate_columns(soup));
    VXSI_TRY(has_triangles ? VXSI_SOUP_NEW(soup, soup->used, count) : VXS_OK);
    VXSI_TRY(vxsi_soup_first_fault(soup, vxsi_soup_run(soup, has_triangles ? 0.5 : 0.9,
                                                       soup->piece_count, read_vertices_of, soup)));
    return drop_nan_vertices(soup);
}

typedef struct face_pass {
    vxsi_soup *soup;
    vxs_array *triangles;
    uint64_t batch;     /* in pieces */
    size_t piece_bytes; /* 0 in place */
    vxsi_welder welder;
} face_pass;

enum { TRIANGLE_BYTES = 3 * sizeof(uint32_t) };

/* A batch's triangles lie end to end in its staging, so that one copy moves them. */
static uint32_t *place_of(const face_pass *pass, uint64_t piece, uint8_t *staged)
{
    const vxsi_mark *marks = pass->soup->marks;
    if (!pass->piece_bytes) {
        return (void *)vxsi_place_in(pass->triangles, VXSI_LEADER, marks[piece].triangles).data;
    }
    uint64_t slot = piece % pass->batch;
    uint64_t before = marks[piece].triangles - marks[piece - slot].triangles;
    return (void *)(staged - slot * pass->piece_bytes + before * TRIANGLE_BYTES);
}

static vxs_status read_faces_of(void *context, uint64_t piece, uint8_t *staged)
{
    const face_pass *pass = context;
    vxsi_soup *soup = pass->soup;
    const vxsi_mark *start = &soup->marks[piece], *end = start + 1;
    if (!has_faces(start) && !soup->is_loose) {
        return VXS_OK;
    }
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, start, end));
    uint32_t *triangles = part.triangles = place_of(pass, piece, staged);
    part.reads_faces = part.stores = true;
    VXSI_TRY(soup->is_loose
                 ? vxsi_welder_begin_piece(&pass->welder, piece, &part.scratch.table, &part.weld)
                 : VXS_OK);
    VXSI_TRY(vxsi_part_read(&part));
    if (soup->is_loose) {
        vxsi_welder_end_piece(&pass->welder, piece, &part.weld, triangles);
    }
    return part.at.triangles == end->triangles && part.at.edges == end->edges ? VXS_OK
                                                                              : vxsi_fail_changed();
}

static vxs_status deliver_faces(void *context, uint64_t first, uint64_t count,
                                const uint8_t *staged)
{
    face_pass *pass = context;
    const vxsi_mark *start = &pass->soup->marks[first];
    VXSI_TRY(pass->soup->is_loose ? vxsi_welder_end_batch(&pass->welder, count) : VXS_OK);
    if (!pass->piece_bytes) {
        return VXS_OK;
    }
    return vxsi_array_put(pass->triangles, start->triangles,
                          start[count].triangles - start->triangles,
                          vxsi_place_at(staged, 0, VXS_MEMORY_HOST));
}

static void free_face_pass(face_pass *pass)
{
    vxsi_welder_free(&pass->welder);
}

static vxs_status read_faces(vxsi_soup *soup)
{
    __attribute__((cleanup(free_face_pass)))
    face_pass pass = {.soup = soup, .triangles = soup->trimesh->buffers[VXS_TRIMESH_TRIANGLES]};
    const vxs_device_mesh *devices = soup->device_mesh;
    bool in_place = vxsi_on_cpu(devices) && devices->count == 1 && soup->total.triangles;
    vxsi_touch_pages(pass.triangles);
    for (uint64_t i = 0; !in_place && i < soup->piece_count; i++) {
        uint64_t bytes = (soup->marks[i + 1].triangles - soup->marks[i].triangles) * TRIANGLE_BYTES;
        pass.piece_bytes = VXSI_MAX(pass.piece_bytes, vxsi_round_up(bytes + 1, 8));
    }
    pass.batch = vxsi_intake_batch(soup->device_mesh, pass.piece_bytes);
    VXSI_TRY(soup->is_loose ? vxsi_welder_create(&pass.welder, soup, pass.batch) : VXS_OK);
    vxsi_soup_begin_phase(soup, 0.9);
    return vxsi_take_in(soup->device_mesh, &(vxsi_intake){.count = soup->piece_count,
                                                          .piece_bytes = pass.piece_bytes,
                                                          .decode = read_faces_of,
                                                          .deliver = deliver_faces,
                                                          .context = &pass,
                                                          .progress = &soup->progress});
}

vxs_status vxsi_soup_create_trimesh(vxsi_soup *soup)
{
    vxs_device_mesh *devices = soup->device_mesh;
    VXSI_ENTER(devices);
    return vxsi_trimesh_create(devices, vxsi_shares_even(devices, 0),
                               vxsi_shares_even(devices, soup->total.triangles), &soup->trimesh);
}

vxs_status vxsi_soup_read(vxsi_soup *soup)
{
    VXSI_TRY(vxsi_soup_create_trimesh(soup));
    VXSI_TRY(soup->is_loose ? VXS_OK : read_vertices(soup));
    VXSI_TRY(soup->total.edges ? VXSI_SOUP_NEW(soup, soup->edges, soup->total.edges) : VXS_OK);
    VXSI_TRY(soup->total.corners || soup->total.edges ? read_faces(soup) : VXS_OK);
    return vxsi_check_commas(&soup->commas);
}
