/* A file of faces or points on its way to a trimesh. The file is cut into pieces of whole records,
 * and three passes read those in parallel:
 *
 * 1. The survey counts what each piece holds, which gives every record its line and its number.
 * 2. Vertices go to the host, where they keep all their digits until an origin is chosen.
 * 3. Faces are checked, triangulated and sent to the devices. Lines are read with them.
 *
 * Where pieces are cut depends only on the file, and so do the result and every message. */
#ifndef VXSI_IO_TRIMESH_SOUP_H
#define VXSI_IO_TRIMESH_SOUP_H

#include "geometry/trimesh.h"
#include "io/format.h"
#include "io/trimesh/text.h"

#include <pthread.h>

/* A place between two records, and how much comes before it. */
typedef struct vxsi_mark {
    uint64_t offset, line;
    uint64_t row; /* whatever the format counts */
    uint64_t vertices, normals, corners, triangles;
    uint64_t edges; /* the lines between vertices */
} vxsi_mark;

typedef struct vxsi_part vxsi_part;
typedef struct vxsi_column vxsi_column; /* see columns.h */

/* How a format's records are read. Only read is required. */
typedef struct vxsi_grammar {
    /* Runs on any thread, and reads at least one record or empty line. */
    vxs_status (*read)(vxsi_part *part);
    /* Runs after the survey. */
    vxs_status (*check_end)(vxsi_soup *soup, const vxsi_mark *end);

    /* These help to guess where a piece begins. A wrong guess only costs time. */
    bool (*ends_record)(vxsi_text *text); /* whether this line does; without it, all do */
    bool counts_rows;                     /* a row is most likely a line with words */
    /* For binary files: moves the offset to the start of a row, and sets its number. */
    void (*guess)(const vxsi_soup *soup, vxsi_mark *mark);
} vxsi_grammar;

/* A stretch of the whole of reading, for progress. */
typedef struct vxsi_phase {
    double from, to;
} vxsi_phase;

struct vxsi_soup {
    const vxs_file *file;
    const vxs_read_options *options;
    vxs_device_mesh *device_mesh;
    vxsi_source source; /* the file's, or its text in UTF-8 */
    uint8_t *recoded;
    locale_t locale;
    vxsi_claim claim;
    vxsi_phase phase;
    vxs_progress progress; /* takes fractions of the phase */
    double reported;

    /* The format sets these before the survey. */
    const vxsi_grammar *grammar;
    void *layout; /* its own */
    char comment;
    vxsi_mark start;
    uint64_t end_offset;
    bool has_radii;
    bool is_narrow; /* floats can hold the positions exactly */
    bool is_loose;  /* faces have positions and no indices */

    /* From the survey. */
    vxsi_mark *marks; /* one for each piece, and one for the end */
    uint64_t piece_count;
    vxsi_mark total;
    bool is_surveyed;

    void *positions; /* three doubles a vertex, in the world, or three floats if narrow */
    float *normals, *radii;
    vxsi_column *columns;
    size_t column_count;
    vxs_line *edges;
    uint8_t *used;     /* whether a triangle or a line has the vertex; NULL if all count as used */
    uint64_t *dropped; /* how many vertices before each mark are NaN */
    uint64_t dropped_count;
    uint32_t *numbers; /* each vertex's place among those kept; NULL if none is dropped */
    uint32_t *kept;    /* the reverse */
    vxs_trimesh *trimesh;

    pthread_mutex_t lock; /* for these, which all pieces share */
    struct vxsi_scratch *idle;
    vxsi_commas commas;
    vxsi_sighting skipped;
};

/* Parses the file with its format's parser, which calls the next three functions in turn. */
vxs_status vxsi_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                             const vxs_read_options *options, vxs_trimesh **trimesh);

/* Runs a parser of a text's first lines. The records start where it stops. It may be NULL. */
vxs_status vxsi_soup_read_header(vxsi_soup *soup,
                                 vxs_status (*parse)(vxsi_soup *soup, vxsi_text *text));

vxs_status vxsi_soup_survey(vxsi_soup *soup, const vxsi_grammar *grammar);
vxs_status vxsi_soup_read(vxsi_soup *soup);

/* After a pass has failed: gives the file's first fault, which another pass may have to find. */
vxs_status vxsi_soup_first_fault(vxsi_soup *soup, vxs_status status);

/* With room for the total of triangles. Welding has yet to count the vertices, so they get their
 * arrays last. */
vxs_status vxsi_soup_create_trimesh(vxsi_soup *soup);

/* Fills in the trimesh's vertices and lines. */
vxs_status vxsi_soup_place_vertices(vxsi_soup *soup);

/* Copies a run of the vertices that are kept, from an array with that many bytes for each one read.
 */
void vxsi_soup_gather(const vxsi_soup *soup, const void *values, size_t size, uint64_t first,
                      uint64_t count, void *run);

/* Runs tasks of about a piece's work in parallel, as a phase that can be cancelled. */
vxs_status vxsi_soup_run(vxsi_soup *soup, double until, uint64_t count,
                         vxs_status (*task)(void *context, uint64_t number), void *context);

/* Begins the phase that ends at that fraction. */
static inline void vxsi_soup_begin_phase(vxsi_soup *soup, double until)
{
    soup->phase = (vxsi_phase){soup->reported, until};
}

/* Points a pointer at count zeroed elements, which count against the memory limit. */
#define VXSI_SOUP_NEW(soup, pointer, count)                                                        \
    vxsi_soup_allocate(soup, vxsi_size_product(count, sizeof *(pointer)), &(pointer))
vxs_status vxsi_soup_allocate(vxsi_soup *soup, uint64_t bytes, void *address_of_pointer);

/* Changes the soup's claim by that many bytes. */
vxs_status vxsi_soup_claim(vxsi_soup *soup, int64_t bytes);

static inline size_t vxsi_position_bytes(const vxsi_soup *soup)
{
    return 3 * (soup->is_narrow ? sizeof(float) : sizeof(double));
}

static inline void vxsi_get_position(const vxsi_soup *soup, uint64_t vertex, double position[3])
{
    if (soup->is_narrow) {
        const float *held = (const float *)soup->positions + 3 * vertex;
        position[0] = held[0], position[1] = held[1], position[2] = held[2];
    } else {
        memcpy(position, (const double *)soup->positions + 3 * vertex, 3 * sizeof(double));
    }
}

static inline void vxsi_set_position(const vxsi_soup *soup, uint64_t vertex,
                                     const double position[3])
{
    if (soup->is_narrow) {
        float *held = (float *)soup->positions + 3 * vertex;
        held[0] = (float)position[0], held[1] = (float)position[1], held[2] = (float)position[2];
    } else {
        memcpy((double *)soup->positions + 3 * vertex, position, 3 * sizeof(double));
    }
}

#define VXSI_SOUP_WARN(soup, format, ...)                                                          \
    vxsi_warn((soup)->device_mesh, "%s: " format, (soup)->file->path, __VA_ARGS__)

/* The least magnitude that rounds to an infinite float. */
#define VXSI_FLOAT_OVERFLOW 0x1.ffffffp127

/* In numbers, for a vertex that is not kept. */
#define VXSI_DROPPED UINT32_MAX

#endif
