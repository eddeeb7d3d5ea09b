/* One pass over one piece of a file: where a format's parser puts what it reads. */
#ifndef VXSI_IO_TRIMESH_PART_H
#define VXSI_IO_TRIMESH_PART_H

#include "io/trimesh/soup.h"
#include "io/trimesh/weld.h"

/* Buffers that pass from one part to the next, since new pages are slow. */
typedef struct vxsi_scratch {
    struct vxsi_scratch *next;
    vxsi_bytes block;
    vxsi_bytes record;           /* the corners of a face, or a format's own */
    vxsi_bytes outline, polygon; /* for triangulating */
    vxsi_bytes table;            /* for welding, or a format's own */
} vxsi_scratch;

struct vxsi_part {
    vxsi_soup *soup;
    vxsi_text text;
    vxsi_scratch scratch, *borrowed;
    vxsi_mark at; /* its offset and line are the text's while records are read */
    vxsi_mark end;
    /* A parser only counts what the pass does not read. Unless the pass stores, it only checks. */
    bool reads_vertices, reads_faces, stores;
    uint32_t *triangles; /* where the next goes */
    vxsi_weld weld;
    uint64_t most_corners; /* of a face */
    uint64_t dropped;
    vxsi_sighting skipped;
};

/* `VXSI_PART part = {0};` is closed when its scope ends. */
#define VXSI_PART __attribute__((cleanup(vxsi_part_close))) vxsi_part

/* The part will read the records that begin before the end's offset. */
vxs_status vxsi_part_open(vxsi_part *part, vxsi_soup *soup, const vxsi_mark *start,
                          const vxsi_mark *end);

/* For the calling thread: lets the part read any length, under the claim. */
void vxsi_part_unleash(vxsi_part *part, vxsi_claim *claim);

/* Runs the format's parser. A failure's message gains the line. */
vxs_status vxsi_part_read(vxsi_part *part);

void vxsi_part_close(vxsi_part *part);

/* Frees the buffers that closed parts have left. */
void vxsi_soup_free_scratch(vxsi_soup *soup);

static inline bool vxsi_part_goes_on(const vxsi_part *part)
{
    return vxsi_text_offset(&part->text) < part->end.offset;
}

/* About the most memory that a pass over the same piece needs. */
uint64_t vxsi_part_scratch_bytes(const vxsi_part *part);

vxs_status vxsi_fail_changed(void);

/* For a text that ends after number of count things, and for a line after the last of them. */
vxs_status vxsi_fail_truncated(const vxsi_mark *end, const char *thing, uint64_t number,
                               uint64_t count);
vxs_status vxsi_fail_uncounted(const vxsi_text *text);

/* Each of these fails for a value that a trimesh cannot hold. The caller says where it is. */

/* A vertex with a NaN in its position is to be dropped. The radius is 0 if the file has none. */
vxs_status vxsi_part_add_vertex(vxsi_part *part, const double position[3], double radius);

/* A normal that is not finite stands for an unknown one, and becomes zero. */
vxs_status vxsi_part_add_normal(vxsi_part *part, const double normal[3]);

static inline void vxsi_part_count_face(vxsi_part *part, uint64_t corners)
{
    part->at.corners += corners;
    part->at.triangles += corners < 3 ? 0 : corners - 2;
    part->most_corners = VXSI_MAX(part->most_corners, corners);
}

vxs_status vxsi_fail_index(double index, uint64_t count);

/* Fails unless a number from the file is one of count indices, which start at 0. */
static inline vxs_status vxsi_check_index(double index, uint64_t count)
{
    bool fits = index >= 0 && index < (double)(uint32_t)VXSI_MIN(count, VXS_MAX_VERTICES);
    return fits && (uint32_t)index == index ? VXS_OK : vxsi_fail_index(index, count);
}

static inline void vxsi_part_add_corner(vxsi_part *part, uint32_t vertex)
{
    VXSI_PUT(&part->scratch.record, uint32_t, vertex);
}

/* For a format without indices. Equal positions become one vertex. */
vxs_status vxsi_part_add_loose_corner(vxsi_part *part, const double position[3]);

/* A face of three such corners, for a format whose count of them follows from its length. */
vxs_status vxsi_part_add_loose_triangle(vxsi_part *part, const double positions[9]);

/* Makes a face of the corners added since the last one. Fewer than three make none. */
vxs_status vxsi_part_end_face(vxsi_part *part);

/* Adds triangles whose indices are in range, or only counts them if the pass reads no faces. */
vxs_status vxsi_part_add_triangles(vxsi_part *part, const uint32_t *corners, size_t count);

/* The same for one line. */
vxs_status vxsi_part_add_edge(vxsi_part *part, uint32_t from, uint32_t to);

#endif
