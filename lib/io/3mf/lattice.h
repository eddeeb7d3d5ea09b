/* The elements of 3MF's beam lattice extension, for the shape that a scene has open. */
#ifndef VXSI_IO_3MF_LATTICE_H
#define VXSI_IO_3MF_LATTICE_H

#include "io/3mf/package.h"

/* What a lattice's beams and balls take unless they say otherwise. Lengths are in millimetres. */
typedef struct vxsi_beam_lattice {
    vxsi_package *package;
    double unit; /* of the file */
    double radius, ball_radius, min_length;
    uint16_t cap;
    bool has_balls;
    VXSI_LIST(size_t) balls; /* if all beams have them: for each vertex, its ball's place from 1 */
} vxsi_beam_lattice;

/* The package and the unit must be set, and the caller frees the list of balls. */
vxs_status vxsi_3mf_open_lattice(vxsi_beam_lattice *lattice, const char **attributes);
vxs_status vxsi_3mf_add_beam(const vxsi_beam_lattice *lattice, const char **attributes);
vxs_status vxsi_3mf_add_ball(const vxsi_beam_lattice *lattice, const char **attributes);

#endif
