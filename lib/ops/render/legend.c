/* The legend of a coloured surface: the colour map as a bar, with round values under it. Its digits
 * are strokes, so that they are smooth at any size. */
#include "ops/render/color_map.h"

#include <stdio.h>

enum { LEAST_ROWS = 34, MOST_TICKS = 12, LABEL_SIZE = 24 };

/* A stroke joins points, each two digits: x from 0 to 4, and y from 0 at the top to 8. */
static const char *stroke_of(char character)
{
    static const char *const digits[10] = {
        "103041473818070110",         "1120283818", "01103041430848",
        "01103041433424344547381807", "3830050646", "400003334447381807",
        "413010010718384745341405",   "004018",     "14030110304143341405071838474534",
        "071838474130100103143443"};
    return character >= '0' && character <= '9' ? digits[character - '0']
           : character == '-'                   ? "0444"
           : character == '+'                   ? "0444242226"
           : character == 'e'                   ? "054544331304071848"
                                                : "2828";
}

static double segment_distance(double x, double y, const char *ends)
{
    double run = ends[2] - ends[0];
    double rise = ends[3] - ends[1];
    x -= ends[0] - '0';
    y -= ends[1] - '0';
    double share = fmin(fmax((x * run + y * rise) / fmax(run * run + rise * rise, 1), 0), 1);
    return hypot(x - share * run, y - share * rise);
}

enum { ADVANCE = 6 };

/* From a point to the text, in the strokes' units, with x from the text's middle. */
static double text_distance(const char *text, double x, double y)
{
    double length = (double)strlen(text);
    x += 0.5 * ADVANCE * length;
    double place = floor(x / ADVANCE);
    double least = HUGE_VAL;
    if (place >= 0 && place < length) {
        for (const char *ends = stroke_of(text[(int)place]); ends[2]; ends += 2) {
            least = fmin(least, segment_distance(x - place * ADVANCE - 1, y, ends));
        }
    }
    return least;
}

typedef struct tick {
    double x;
    char label[LABEL_SIZE];
} tick;

/* Lengths are in pixels. */
typedef struct legend {
    const vxsi_color_map *map;
    double left, right; /* of the bar */
    double unit;        /* of the strokes */
    tick ticks[MOST_TICKS];
    int tick_count;
} legend;

/* From the legend's top, in the strokes' units. */
enum { BAR_TOP = 4, BAR_BOTTOM = 11, TICK_BOTTOM = 13, TEXT_TOP = 15, LEGEND_UNITS = 27 };

/* The least of 1, 2 and 5 times a power of ten that is at least this. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/* Says whether the labels fit side by side. */
static bool place_ticks(legend *key, int intervals)
{
    const vxsi_color_map *map = key->map;
    double span = fabs(map->high - map->low);
    double step = round_step(span / intervals);
    double first = ceil(fmin(map->low, map->high) / step - 1e-6);
    double last = floor(fmax(map->low, map->high) / step + 1e-6);
    size_t longest = 0;
    for (key->tick_count = 0; first + key->tick_count <= last && key->tick_count < MOST_TICKS;
         key->tick_count++) {
        double value = (first + key->tick_count) * step + 0.0;
        tick *mark = &key->ticks[key->tick_count];
        mark->x =
            key->left + (key->right - key->left) * (value - map->low) / (map->high - map->low);
        (void)snprintf(mark->label, sizeof mark->label, "%.8g", value);
        longest = VXSI_MAX(longest, strlen(mark->label));
    }
    return (double)(longest + 1) * ADVANCE * key->unit < (key->right - key->left) * step / span;
}

/* How much of a pixel the ticks and their labels cover. */
static float ink_at(const legend *key, double x, double y)
{
    double least = HUGE_VAL;
    y /= key->unit;
    for (int i = 0; i < key->tick_count; i++) {
        double across = (x - key->ticks[i].x) / key->unit;
        least = fmin(least, y >= BAR_BOTTOM && y <= TICK_BOTTOM
                                ? fabs(across)
                                : text_distance(key->ticks[i].label, across, y - TEXT_TOP));
    }
    return (float)fmin(fmax((0.5 - least) * key->unit + 0.5, 0), 1);
}

static vxsi_rgb legend_color(const legend *key, double x, double y)
{
    const vxsi_color_map *map = key->map;
    double share = (x - key->left) / (key->right - key->left);
    if (share >= 0 && share <= 1 && y >= BAR_TOP * key->unit && y < BAR_BOTTOM * key->unit) {
        return vxsi_color_of_value(map, (float)(map->low + share * (map->high - map->low)));
    }
    float ink = ink_at(key, x, y);
    return vxsi_rgb_mix((vxsi_rgb){0.008F, 0.010F, 0.016F}, vxsi_grey(0.85F), ink * ink);
}

uint32_t vxsi_legend_rows(uint32_t width, uint32_t height)
{
    uint32_t rows = VXSI_MAX(VXSI_MIN(height, width) / 14, LEAST_ROWS);
    return height >= 4 * rows && width >= 4 * rows ? rows : 0;
}

void vxsi_draw_legend(const vxsi_color_map *map, const vxs_render_options *options, uint32_t rows,
                      void *pixels)
{
    legend key = {.map = map,
                  .left = 0.12 * options->width,
                  .right = 0.88 * options->width,
                  .unit = (double)rows / LEGEND_UNITS};
    int intervals = MOST_TICKS - 2;
    while (rows && !place_ticks(&key, intervals) && intervals > 2) {
        intervals--;
    }
    for (uint32_t y = 0; y < rows; y++) {
        for (uint32_t x = 0; x < options->width; x++) {
            vxsi_store_pixel(pixels, options->format,
                             (uint64_t)(options->height + y) * options->width + x,
                             legend_color(&key, x + 0.5, y + 0.5), 1);
        }
    }
}
