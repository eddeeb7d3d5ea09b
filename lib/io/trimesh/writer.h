/* Writing a trimesh as runs of records, which are encoded in parallel. */
#ifndef VXSI_IO_TRIMESH_WRITER_H
#define VXSI_IO_TRIMESH_WRITER_H

#include "geometry/attributes.h"
#include "io/format.h"
#include "io/stream.h"
#include "io/zip_writer.h"

#include <inttypes.h>
#include <locale.h>

struct vxsi_trimesh_writer {
    const char *path;
    const vxs_trimesh *trimesh;
    vxs_trimesh_info desc;
    vxs_encoding encoding; /* never the default */
    vxs_codec codec;       /* likewise */
    const vxs_progress *progress;
    vxsi_bounds own_bounds;   /* from the trimesh's origin */
    vxsi_bounds bounds;       /* in the world */
    double reading_origin[3]; /* what reading the file will choose */
    locale_t locale;
    vxsi_stream stream;
    uint64_t records_done, record_count; /* for progress */
    const float *all_positions;          /* for a format without indices */
    const vxsi_attribute **attributes;   /* those that the format holds */
    size_t attribute_count;

    /* A format may set these. */
    const void *layout;   /* its own */
    vxsi_zip_writer *zip; /* text and records go into its open part */
    size_t markup_bytes;  /* around the numbers of each record */
    uint64_t *skipped;    /* for its encoders to count in */
};

/* One vertex, triangle or line. What the run or the trimesh does not have is NULL. */
typedef struct vxsi_record {
    const float *position, *normal, *radius;
    const uint32_t *corners;
    const vxs_line *line;
    const struct vxsi_value_run *values; /* for each of the writer's attributes */
    uint64_t place;                      /* in those runs */
} vxsi_record;

typedef struct vxsi_value_run {
    uint8_t *data;
    size_t vertex_bytes;
} vxsi_value_run;

/* A vertex's values of one of the writer's attributes. */
static inline const uint8_t *vxsi_record_values(const vxsi_record *record, size_t attribute)
{
    return record->values[attribute].data + record->place * record->values[attribute].vertex_bytes;
}

/* Room for any record, and so for 16 numbers as text and what printing writes past them. Each
 * channel of an attribute adds room for one more. */
enum { VXSI_LONGEST_RECORD = 640, VXSI_LONGEST_NUMBER = 32 };

/* Runs on any thread. Like the vxsi_print_ functions, it returns the end of what it wrote. */
typedef char *vxsi_record_encoder(const vxsi_trimesh_writer *writer, const vxsi_record *record,
                                  char *at);

/* Writes the trimesh with the format's writer. The options have been checked. */
vxs_status vxsi_write_trimesh(vxsi_sink *sink, const char *path, const vxsi_format *format,
                              const vxs_trimesh *trimesh, const vxs_write_options *options);

/* Appends a header or a footer, no longer than a record. */
vxs_status vxsi_write_text(vxsi_trimesh_writer *writer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

vxs_status vxsi_write_vertices(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode);
vxs_status vxsi_write_vertices_with_attributes(vxsi_trimesh_writer *writer,
                                               vxsi_record_encoder *encode);
vxs_status vxsi_write_triangles(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode);
vxs_status vxsi_write_lines(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode);

/* Adding an origin of 0 would lose the sign of -0. */
static inline double vxsi_world_coordinate(const vxsi_trimesh_writer *writer, const float *position,
                                           int axis)
{
    double origin = writer->desc.origin[axis];
    return origin == 0 ? position[axis] : origin + position[axis];
}

/* These put a space after each number, and use the fewest digits that read back the same. */
char *vxsi_print_position(const vxsi_trimesh_writer *writer, const float *position, char *at);
char *vxsi_print_floats(const vxsi_trimesh_writer *writer, const float *values, int count,
                        char *at);
char *vxsi_print_integer(uint64_t value, char *at);

/* The same for one value of an attribute. */
char *vxsi_print_element(const vxsi_trimesh_writer *writer, const void *element, vxs_type type,
                         char *at);

/* The same for one coordinate, less a shift that the reader will add. */
char *vxsi_print_coordinate(const vxsi_trimesh_writer *writer, const float *position, int axis,
                            double shift, char *at);

/* Turns the latest space into the end of the line. */
static inline char *vxsi_end_line(char *at)
{
    at[-1] = '\n';
    return at;
}

/* A line of the position, then the normal and the radius if the record has them. */
vxsi_record_encoder vxsi_print_vertex_line;

/* A line of 3 and the indices, from 0. */
vxsi_record_encoder vxsi_print_triangle_line;

#endif
