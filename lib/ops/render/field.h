/* The one float that a picture shows of a grid, and what a survey of it finds. */
#ifndef VXSI_OPS_RENDER_FIELD_H
#define VXSI_OPS_RENDER_FIELD_H

#include "grid/grid.h"
#include "ops/render/field_kernels.h"

/* Fails unless the grid holds numbers. The message calls it by the given words. */
vxs_status vxsi_require_numbers(const vxs_grid *grid, const char *what);

/* A float grid with the same topology and transform. */
vxs_status vxsi_field_create(const vxs_grid *grid, vxsi_field_rule rule, vxs_grid **field);

enum { VXSI_SURVEY_PLANES = VXSI_SURVEY_DIRECTIONS - 6 };

typedef struct vxsi_survey {
    bool found;                         /* if not, all the rest is zero */
    double low[3], high[3];             /* the box of all matter, in index space */
    double reaches[VXSI_SURVEY_PLANES]; /* along each normal, from the middle of that box */
    /* Of positive values, with the greatest few held down so that no outlier counts. */
    double greatest;
    double typical; /* the mean, weighted by the values themselves */
    double voxels;  /* how many of the typical value would have the same sum */
} vxsi_survey;

/* Normals are in index space, and may be NULL. */
vxs_status vxsi_field_survey(const vxs_grid *field, bool is_surface, const vxs_double3 *normals,
                             vxsi_survey *survey);

#endif
