/* Operations compute in floats, and take scans of every numeric type. These bring such a scan's
 * values to floats and back, and keep its metadata true to them. */
#ifndef VXSI_GRID_SCAN_VALUES_H
#define VXSI_GRID_SCAN_VALUES_H

#include "grid/grid.h"

/* Floats hold every integer that is smaller than this. */
#define VXSI_EXACT_INTEGERS 0x1p24

bool vxsi_holds_labels(const vxs_grid *grid);

/* The message names the operation. */
vxs_status vxsi_require_float_or_scan(const vxs_grid *grid, const char *operation);

/* A float grid itself, or a scan cast to floats, with a warning if that rounds it badly. */
vxs_status vxsi_as_floats(const vxs_grid *grid, const char *operation, vxs_grid **floats);

/* Fails if the first grid has labels that floats round, unless the result that was computed from it
 * has no such large values. The result may be NULL. */
vxs_status vxsi_require_exact_labels(const vxs_grid *labels, const vxs_grid *result);

/* A result of arithmetic on labels stops being labels if it has fractions, or if the other operand,
 * which may be NULL, is neither labels nor a mask. */
vxs_status vxsi_check_still_labels(const vxs_grid *operand, vxs_grid **grid);

/* How the elements of a grid are held exactly in the bits of floats. */
typedef struct vxsi_coding {
    vxs_type type;  /* to return to */
    vxs_type coded; /* and the size of that, if there are words */
    uint32_t element_size;
    uint32_t words; /* the channels that hold an element; 0 if the floats are the values */
    uint64_t base;  /* is taken from each element */
} vxsi_coding;

/* For an operation that only moves values: takes any numeric grid. */
vxs_status vxsi_encode_to_move(const vxs_grid *grid, vxsi_coding *coding, vxs_grid **floats);

/* For one that also compares them, as integer keys: as vxsi_as_floats, but whole numbers stay
 * exact. */
vxs_status vxsi_encode_to_compare(const vxs_grid *grid, const char *operation, vxsi_coding *coding,
                                  vxs_grid **floats);

/* Replaces such an operation's result with one of the source's type. */
vxs_status vxsi_decode(const vxsi_coding *coding, vxs_grid **grid);

/* These replace an operation's result with one whose metadata says that its values are some of the
 * source's, or blends that are neither labels nor of the file's type. */
vxs_status vxsi_note_selected(const vxs_grid *source, vxs_grid **grid);
vxs_status vxsi_note_blended(vxs_grid **grid);

#endif
