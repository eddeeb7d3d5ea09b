/* The kinds of item: grids, triangles and points, as a sum of VXS_HOLDS_ bits. Before the work, an
 * item may have several, since an extension such as .ply leaves that open. */
#ifndef TOOLS_PIPELINE_KINDS_H
#define TOOLS_PIPELINE_KINDS_H

#include "step.h"

/* Fails as bad usage unless the step and its keys suit the kinds of the items that it needs, and
 * leaves its outputs' kinds from the first one's place on. */
bool propagate_kinds(const step *self, uint32_t *kinds, size_t count);

/* Such as "triangles or points". */
short_text kinds_text(uint32_t kinds);

/* The steps that make one of the wanted kinds from the present ones, or NULL. */
const char *conversion_steps(uint32_t present, uint32_t wanted);

#endif
