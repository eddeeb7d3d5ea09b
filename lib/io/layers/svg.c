/* A layer's contours as one path in an SVG file. SVG's y runs down, so a point is the world's x and
 * minus its y. */
#include "io/dense/text.h"
#include "io/layers/encode.h"
#include "ops/layers/loops.h"

/* Points are whole numbers of 10^-decimals. */
typedef struct quantum {
    int decimals;
    double scale;
} quantum;

/* A hundredth of the precision or less, as far as a double can count to the plate's far corner. */
static quantum choose_quantum(const vxsi_slicer *slicer)
{
    const vxs_layers_info *stack = &slicer->stack;
    double farthest = fmax(fabs(stack->min[0]) + stack->cell[0] * stack->width,
                           fabs(stack->min[1]) + stack->cell[1] * stack->height);
    double most = fmin(1000 / slicer->precision, 0x1p52 / farthest);
    quantum chosen = {0, 1};
    for (; chosen.scale > most; chosen.decimals--) {
        chosen.scale /= 10;
    }
    for (; chosen.scale * 10 <= most; chosen.decimals++) {
        chosen.scale *= 10;
    }
    return chosen;
}

/* printf would take most of the time. */
static void put_coordinate(vxsi_bytes *file, char lead, double quanta, int decimals)
{
    enum { MOST_DECIMALS = 20 };
    if (decimals < 0 || decimals > MOST_DECIMALS) {
        vxsi_put_format(file, "%c%.0fe%d", lead, quanta, -decimals);
        return;
    }
    char text[32], *end = text + sizeof text, *start = end;
    uint64_t digits = (uint64_t)fabs(quanta);
    for (; decimals && digits % 10 == 0; decimals--) {
        digits /= 10;
    }
    for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
        if (place && place == decimals) {
            *--start = '.';
        }
        *--start = (char)('0' + digits % 10);
    }
    if (quanta < 0) {
        *--start = '-';
    }
    *--start = lead;
    vxsi_bytes_put(file, start, (size_t)(end - start));
}

/* Returns the area, in square quanta. */
static double put_loops(vxsi_bytes *file, const vxsi_loops *loops, int decimals)
{
    double twice_area = 0;
    const vxsi_loop_point *last = NULL;
    for (const vxsi_loop_point *at = loops->points; at < loops->points + loops->count; at++) {
        if (!at->is_kept) {
            continue;
        }
        twice_area += last ? (at->x + last->x - 2 * loops->points->x) * (at->y - last->y) : 0;
        if (at->closes) {
            vxsi_put_text(file, "Z\n");
        } else {
            put_coordinate(file, last ? 'L' : 'M', at->x, decimals);
            put_coordinate(file, ' ', -at->y, decimals);
        }
        last = at->closes ? NULL : at;
    }
    return twice_area / 2;
}

static void put_header(vxsi_bytes *file, const vxsi_layer *layer)
{
    const vxs_layers_info *stack = &layer->slicer->stack;
    double width = stack->cell[0] * stack->width, height = stack->cell[1] * stack->height;
    double bottom = stack->min[2] + (layer->batch->layers.first + layer->position) * stack->cell[2];
    vxsi_put_format(
        file, "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.12gmm\" height=\"%.12gmm\"",
        width * layer->unit, height * layer->unit);
    vxsi_put_format(file, " viewBox=\"%.12g %.12g %.12g %.12g\">\n", stack->min[0],
                    -stack->min[1] - height, width, height);
    vxsi_put_format(file, "<desc>z=%.12g step=%.12g</desc>\n", bottom, stack->cell[2]);
}

static void free_loops(vxsi_loops *loops)
{
    free(loops->points);
}

vxs_status vxsi_encode_contours(const vxsi_layer *layer, vxsi_bytes *file, double *area)
{
    const vxsi_slicer *slicer = layer->slicer;
    const uint64_t *starts = layer->batch->starts + layer->position;
    quantum unit = choose_quantum(slicer);
    __attribute__((cleanup(free_loops))) vxsi_loops loops = {0};
    VXSI_TRY(vxsi_join_links((const vxsi_contour_link *)layer->batch->elements + starts[0],
                             starts[1] - starts[0], slicer->surface->origin, unit.scale, &loops));
    VXSI_TRY(vxsi_simplify_loops(&loops, slicer->precision * unit.scale));
    put_header(file, layer);
    vxsi_put_text(file, "<path d=\"");
    *area = put_loops(file, &loops, unit.decimals) / unit.scale / unit.scale;
    vxsi_put_text(file, "\"/>\n</svg>\n");
    return file->status;
}
