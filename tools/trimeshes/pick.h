/* The attributes that a key such as `-o attributes=` picks. */
#ifndef TOOLS_TRIMESHES_PICK_H
#define TOOLS_TRIMESHES_PICK_H

#include <voxspan/attributes.h>

/* The trimesh with only those that the selector names: all for NULL, and none for "none". */
bool pick_attributes(const vxs_trimesh *trimesh, const char *selector, vxs_trimesh **picked);

#endif
