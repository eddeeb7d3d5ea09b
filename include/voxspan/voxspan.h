/* All of Voxspan's API. Start with base.h for the conventions, then device_mesh.h and grid.h. */
#ifndef VOXSPAN_VOXSPAN_H
#define VOXSPAN_VOXSPAN_H

#include <voxspan/advect.h>
#include <voxspan/arithmetic.h>
#include <voxspan/array.h>
#include <voxspan/attributes.h>
#include <voxspan/base.h>
#include <voxspan/build.h>
#include <voxspan/caches.h>
#include <voxspan/device_mesh.h>
#include <voxspan/draft.h>
#include <voxspan/editor.h>
#include <voxspan/filter.h>
#include <voxspan/grid.h>
#include <voxspan/io.h>
#include <voxspan/labels.h>
#include <voxspan/layers.h>
#include <voxspan/level_set.h>
#include <voxspan/metadata.h>
#include <voxspan/nanovdb.h>
#include <voxspan/operators.h>
#include <voxspan/point_grids.h>
#include <voxspan/quantize.h>
#include <voxspan/query.h>
#include <voxspan/read.h>
#include <voxspan/render.h>
#include <voxspan/resample.h>
#include <voxspan/shapes.h>
#include <voxspan/statistics.h>
#include <voxspan/surface.h>
#include <voxspan/tensor.h>
#include <voxspan/thickness.h>
#include <voxspan/topology.h>
#include <voxspan/transform.h>
#include <voxspan/transport.h>
#include <voxspan/trimesh.h>
#include <voxspan/view.h>

#endif
