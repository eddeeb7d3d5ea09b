/* TIFF stacks: one page a slice, in one file or in numbered ones. ImageJ's and OME's descriptions
 * give the voxel size, and sort the pages into channels and frames. */
#ifndef VXSI_IO_DENSE_TIFF_STACK_H
#define VXSI_IO_DENSE_TIFF_STACK_H

#include "io/dense/facts.h"
#include "io/dense/text.h"
#include "io/numbered.h"

#ifdef HAVE_TIFF

#include <tiffio.h>

enum { VXSI_TIFF_MOST_PAGES = 1 << 20 };

/* libtiff on a source, with its messages kept and never printed. It may not be moved. */
typedef struct vxsi_tiff {
    TIFF *handle;
    const vxsi_source *source;
    vxsi_source own_source; /* of a numbered slice */
    vxsi_cursor cursor;
    vxs_status status; /* of the first failure */
    char message[256];
} vxsi_tiff;

#define VXSI_TIFF __attribute__((cleanup(vxsi_tiff_close))) vxsi_tiff

/* Opens the file, or else its slice of that number. Close it even after a failure. */
vxs_status vxsi_tiff_open(vxsi_tiff *tiff, const vxs_file *file, uint64_t number);
void vxsi_tiff_close(vxsi_tiff *tiff);

/* Fails if a call of libtiff has, or if a read has since the last check. */
vxs_status vxsi_tiff_check(vxsi_tiff *tiff, bool succeeded);

/* What all the pages of a stack have in common. */
typedef struct vxsi_tiff_page {
    uint32_t width, height;
    uint16_t samples, bits, format;
} vxsi_tiff_page;

/* Of the present page. */
vxs_status vxsi_tiff_describe_page(vxsi_tiff *tiff, vxsi_tiff_page *page);

/* Fails unless the present page is like that one. */
vxs_status vxsi_tiff_match_page(vxsi_tiff *tiff, const vxsi_tiff_page *first);

/* The array's decoder_details. */
typedef struct vxsi_tiff_stack {
    vxsi_tiff_page page;
    bool is_contiguous; /* the planes lie raw at their places, and have no pages */
    /* For each frame, channel and slice in turn: the offset of its page, or its file's number. */
    uint64_t places[];
} vxsi_tiff_stack;

extern const vxsi_dense_decoder vxsi_tiff_decoder;

enum { VXSI_SLICES, VXSI_TIFF_CHANNELS, VXSI_FRAMES };

/* What a description says. Lengths are in the world's unit, and 0 where they are not given. */
typedef struct vxsi_tiff_layout {
    uint64_t counts[3]; /* of slices, channels and frames; 0 slices: as many as there are pages */
    int order[3];       /* those three, from the fastest in the file to the slowest */
    double sides[3], origin[3];
    double pixels_per_unit[2]; /* from the tags; set these first */
    bool may_be_contiguous;
    bool is_hint;    /* more pages may have been appended since */
    const char *ome; /* the description, from its first Pixels element on */
} vxsi_tiff_layout;

/* These expect the C locale. They also note the facts. */
vxs_status vxsi_tiff_take_description(const char *text, vxsi_tiff_layout *layout,
                                      vxsi_dense_array *array);
vxs_status vxsi_ome_take_layout(const char *xml, vxsi_tiff_layout *layout, vxsi_dense_array *array);

/* Corrects the page of each plane, in the file's order, by the TiffData elements. */
vxs_status vxsi_ome_map_pages(const vxsi_tiff_layout *layout, uint64_t page_count, uint64_t *pages);

/* Gives listed grids the names of their channels. */
vxs_status vxsi_ome_name_grids(const vxsi_tiff_layout *layout, vxs_file *file);

/* The side of a pixel, in the fewest digits that give the resolution's float. */
double vxsi_tiff_pixel_side(double pixels_per_unit);

vxs_status vxsi_tiff_list(vxs_file *file);

#endif
#endif
