#include "io/trimesh/part.h"

#include "io/intake.h"
#include "io/trimesh/polygon.h"

vxs_status vxsi_part_open(vxsi_part *part, vxsi_soup *soup, const vxsi_mark *start,
                          const vxsi_mark *end)
{
    pthread_mutex_lock(&soup->lock);
    vxsi_scratch *idle = soup->idle;
    soup->idle = idle ? idle->next : NULL;
    pthread_mutex_unlock(&soup->lock);
    VXSI_TRY(idle ? VXS_OK : VXSI_NEW(idle, 1));
    *part = (vxsi_part){.soup = soup,
                        .text = {.source = &soup->source,
                                 .locale = soup->locale,
                                 .comment = soup->comment,
                                 .stop = end->offset,
                                 .limit = end->offset + VXSI_PIECE_BYTES,
                                 .block = idle->block},
                        .scratch = *idle,
                        .borrowed = idle,
                        .at = *start,
                        .end = *end};
    vxsi_text_seek(&part->text, start->offset, start->line);
    return VXS_OK;
}

void vxsi_part_unleash(vxsi_part *part, vxsi_claim *claim)
{
    part->text.limit = UINT64_MAX;
    part->text.claim = claim;
    part->text.progress = &part->soup->progress;
}

vxs_status vxsi_part_read(vxsi_part *part)
{
    vxs_status (*read)(vxsi_part * part) = part->soup->grammar->read;
    while (vxsi_part_goes_on(part)) {
        vxs_status status = read(part);
        if (status != VXS_OK) {
            return vxsi_at_line(status, part->text.line);
        }
    }
    part->at.offset = vxsi_text_offset(&part->text);
    part->at.line = part->text.line;
    return VXS_OK;
}

/* A buffer that only a long record needs is not kept, and nor is a failure to grow. */
static void empty_buffers(vxsi_scratch *scratch, size_t most_kept)
{
    vxsi_bytes *const buffers[] = {&scratch->block, &scratch->record, &scratch->outline,
                                   &scratch->polygon, &scratch->table};
    for (size_t i = 0; i < VXSI_COUNT_OF(buffers); i++) {
        buffers[i]->size = 0;
        if (buffers[i]->capacity > most_kept || buffers[i]->status != VXS_OK) {
            vxsi_bytes_free(buffers[i]);
            *buffers[i] = (vxsi_bytes){0};
        }
    }
}

void vxsi_part_close(vxsi_part *part)
{
    vxsi_soup *soup = part->soup;
    if (!soup) {
        return;
    }
    part->scratch.block = part->text.block;
    empty_buffers(&part->scratch, VXSI_PIECE_BYTES);
    *part->borrowed = part->scratch;
    pthread_mutex_lock(&soup->lock);
    part->borrowed->next = soup->idle;
    soup->idle = part->borrowed;
    if (part->stores) {
        vxsi_merge_commas(&soup->commas, &part->text.commas);
        vxsi_merge_sighting(&soup->skipped, &part->skipped);
    }
    pthread_mutex_unlock(&soup->lock);
}

void vxsi_soup_free_scratch(vxsi_soup *soup)
{
    while (soup->idle) {
        vxsi_scratch *scratch = soup->idle;
        soup->idle = scratch->next;
        empty_buffers(scratch, 0);
        free(scratch);
    }
}

uint64_t vxsi_part_scratch_bytes(const vxsi_part *part)
{
    uint64_t corner = sizeof(uint32_t) + 3 * sizeof(double) + VXSI_POLYGON_CORNER_BYTES;
    return (part->text.most_held + part->most_corners * corner) / 2 * 3;
}

vxs_status vxsi_fail_changed(void)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT, "the file changed while it was read");
}

vxs_status vxsi_fail_truncated(const vxsi_mark *end, const char *thing, uint64_t number,
                               uint64_t count)
{
    vxsi_set_error("truncated: the file ends after %" PRIu64 " of its %" PRIu64 " %s lines", number,
                   count, thing);
    return vxsi_at_line(VXS_ERROR_FORMAT, end->line);
}

vxs_status vxsi_fail_uncounted(const vxsi_text *text)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT, "%s comes after all that the header counts",
                     vxsi_quote(text->rest).text);
}

static vxs_status check_range(const char *what, double value)
{
    if (!isfinite(value)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is %s", what, isnan(value) ? "NaN" : "infinite");
    }
    if (fabs(value) >= VXSI_FLOAT_OVERFLOW) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s of %g is too large", what, value);
    }
    return VXS_OK;
}

static inline bool fits_floats(const double vector[3])
{
    return fabs(vector[0]) < VXSI_FLOAT_OVERFLOW && fabs(vector[1]) < VXSI_FLOAT_OVERFLOW &&
           fabs(vector[2]) < VXSI_FLOAT_OVERFLOW;
}

static vxs_status check_vertex(const double position[3], double radius)
{
    for (int axis = 0; axis < 3; axis++) {
        VXSI_TRY(check_range("a coordinate", position[axis]));
    }
    VXSI_TRY(check_range("a radius", radius));
    return radius < 0 ? VXSI_FAIL(VXS_ERROR_FORMAT, "the radius %g is negative", radius) : VXS_OK;
}

vxs_status vxsi_part_add_vertex(vxsi_part *part, const double position[3], double radius)
{
    static const double nowhere[3] = {NAN, NAN, NAN};
    if (!fits_floats(position) || !(radius >= 0 && radius < VXSI_FLOAT_OVERFLOW)) {
        if (!isnan(position[0]) && !isnan(position[1]) && !isnan(position[2])) {
            return check_vertex(position, radius);
        }
        position = nowhere;
        radius = 0;
        part->dropped++;
    }
    uint64_t vertex = part->at.vertices++;
    if (!part->stores) {
        return VXS_OK;
    }
    VXSI_TRY(vertex < part->end.vertices ? VXS_OK : vxsi_fail_changed());
    vxsi_set_position(part->soup, vertex, position);
    if (part->soup->radii) {
        part->soup->radii[vertex] = (float)radius;
    }
    return VXS_OK;
}

vxs_status vxsi_part_add_normal(vxsi_part *part, const double normal[3])
{
    uint64_t number = part->at.normals++;
    VXSI_TRY(!part->stores || number < part->end.normals ? VXS_OK : vxsi_fail_changed());
    for (int axis = 0; axis < 3 && part->stores && fits_floats(normal); axis++) {
        part->soup->normals[3 * number + (uint64_t)axis] = (float)normal[axis];
    }
    return VXS_OK;
}

vxs_status vxsi_fail_index(double index, uint64_t count)
{
    if (index >= 0 && index < (double)VXSI_MIN(count, VXS_MAX_VERTICES)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the index %.17g is not a whole number", index);
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "the index %.17g is out of range: there are %" PRIu64 " vertices", index,
                     count);
}

vxs_status vxsi_part_add_loose_corner(vxsi_part *part, const double position[3])
{
    VXSI_TRY(fits_floats(position) ? VXS_OK : check_vertex(position, 0));
    VXSI_TRY(!part->stores || part->weld.count < part->weld.room ? VXS_OK : vxsi_fail_changed());
    vxsi_part_add_corner(part, part->stores ? vxsi_weld_corner(&part->weld, position) : 0);
    return VXS_OK;
}

vxs_status vxsi_part_add_loose_triangle(vxsi_part *part, const double positions[9])
{
    for (const double *position = positions; position < positions + 9; position += 3) {
        VXSI_TRY(fits_floats(position) ? VXS_OK : check_vertex(position, 0));
        if (part->stores) {
            *part->triangles++ = vxsi_weld_corner(&part->weld, position);
        }
    }
    part->at.triangles++;
    return VXS_OK;
}

static vxs_status check_kept(const vxsi_soup *soup, const uint32_t *corners, size_t count)
{
    for (size_t i = 0; soup->numbers && i < count; i++) {
        if (soup->numbers[corners[i]] == VXSI_DROPPED) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "the face or line has a vertex whose position is NaN");
        }
    }
    return VXS_OK;
}

/* Notes that the vertices are in use, and gives them their numbers among those that are kept. */
static inline void keep_vertices(const vxsi_soup *soup, uint32_t *vertices, size_t count)
{
    uint8_t *used = soup->used;
    const uint32_t *numbers = soup->numbers;
    for (size_t i = 0; used && i < count; i++) {
        /* Looking first lets threads share the cache line. */
        if (!__atomic_load_n(&used[vertices[i]], __ATOMIC_RELAXED)) {
            __atomic_store_n(&used[vertices[i]], 1, __ATOMIC_RELAXED);
        }
    }
    for (size_t i = 0; numbers && i < count; i++) {
        vertices[i] = numbers[vertices[i]];
    }
}

/* Keeps the corners at the part's triangles, and moves past them. */
static inline void keep_corners(vxsi_part *part, size_t count)
{
    keep_vertices(part->soup, part->triangles, count);
    part->triangles += count;
}

vxs_status vxsi_part_add_edge(vxsi_part *part, uint32_t from, uint32_t to)
{
    uint64_t number = part->at.edges++;
    if (!part->reads_faces || !part->stores) {
        return VXS_OK;
    }
    vxs_line line = {.vertices = {from, to}};
    VXSI_TRY(number < part->end.edges ? VXS_OK : vxsi_fail_changed());
    VXSI_TRY(check_kept(part->soup, line.vertices, 2));
    keep_vertices(part->soup, line.vertices, 2);
    part->soup->edges[number] = line;
    return VXS_OK;
}

static inline vxs_status add_triangles(vxsi_part *part, const uint32_t *corners, size_t count)
{
    part->at.triangles += count;
    if (!part->stores) {
        return VXS_OK;
    }
    VXSI_TRY(part->at.triangles <= part->end.triangles ? VXS_OK : vxsi_fail_changed());
    VXSI_TRY(check_kept(part->soup, corners, 3 * count));
    memcpy(part->triangles, corners, 3 * count * sizeof *corners);
    keep_corners(part, 3 * count);
    return VXS_OK;
}

vxs_status vxsi_part_add_triangles(vxsi_part *part, const uint32_t *corners, size_t count)
{
    if (part->reads_faces) {
        return add_triangles(part, corners, count);
    }
    part->at.corners += 3 * count;
    part->at.triangles += count;
    return VXS_OK;
}

static vxs_status add_polygon(vxsi_part *part, const uint32_t *corners, size_t count)
{
    part->at.triangles += count - 2;
    VXSI_TRY(part->at.triangles <= part->end.triangles ? VXS_OK : vxsi_fail_changed());
    VXSI_TRY(check_kept(part->soup, corners, count));
    VXSI_TRY(vxsi_bytes_reserve(&part->scratch.outline, count * 3 * sizeof(double)));
    double *outline = (void *)part->scratch.outline.data;
    for (size_t i = 0; i < count; i++) {
        if (part->soup->is_loose) {
            memcpy(outline + 3 * i, part->weld.vertices[corners[i]].position, 3 * sizeof(double));
        } else {
            vxsi_get_position(part->soup, corners[i], outline + 3 * i);
        }
        part->triangles[i] = (uint32_t)i;
    }
    VXSI_TRY(vxsi_triangulate(outline, part->triangles, (uint32_t)count, &part->scratch.polygon));
    for (size_t i = 0; i < 3 * (count - 2); i++) {
        part->triangles[i] = corners[part->triangles[i]];
    }
    keep_corners(part, 3 * (count - 2));
    return VXS_OK;
}

vxs_status vxsi_part_end_face(vxsi_part *part)
{
    vxsi_bytes *face = &part->scratch.record;
    VXSI_TRY(face->status);
    const uint32_t *corners = (const void *)face->data;
    size_t count = face->size / sizeof *corners;
    face->size = 0;
    if (count == 3) {
        return add_triangles(part, corners, 1);
    }
    return count > 3 && part->stores ? add_polygon(part, corners, count) : VXS_OK;
}
