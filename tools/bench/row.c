#include "row.h"

#include "../common/console.h"

#include <inttypes.h>
#include <math.h>

static const char *const unit_words[] = {[UNIT_MS] = "ms",
                                         [UNIT_COPIES] = "copies",
                                         [UNIT_READS] = "reads",
                                         [UNIT_WRITES] = "writes",
                                         [UNIT_RATIO] = "ratio"};

static double rounded(double figure)
{
    return round(figure * 1e4) / 1e4;
}

static double radius_in_voxels(const bench_inputs *inputs)
{
    if (inputs->side) {
        return inputs->side / 2.0;
    }
    return inputs->resolution ? rounded(ENRIGHT_RADIUS * inputs->resolution) : inputs->radius;
}

void json_row(json_writer *json, const bench_row *row)
{
    const bench_case *chosen = row->measured_case;
    json_open_object(json, NULL);
    json_string(json, "name", chosen->name);
    json_number(json, "radius", radius_in_voxels(row->inputs));
    json_count(json, "leaves", row->inputs->statistics.leaves);
    json_count(json, "active_voxels", row->inputs->statistics.active_voxels);
    json_number(json, "ms", rounded(row->measured.ms));
    if (chosen->unit != UNIT_MS) {
        json_number(json, unit_words[chosen->unit], rounded(row->figure));
    }
    if (row->inputs->resolution) {
        json_integer(json, "resolution", row->inputs->resolution);
        json_count(json, "steps", row->measured.steps);
        json_number(json, "volume_change", rounded(row->measured.volume_change));
    }
    if (chosen->file.name) {
        json_count(json, "file_bytes", row->measured.file_bytes);
        json_number(json, "plain_ms", rounded(row->measured.plain_ms));
    }
    if (row->inputs->side) {
        json_integer(json, "resolution", row->inputs->side);
    }
    if (row->measured.triangles) {
        json_count(json, "triangles", row->measured.triangles);
    }
    json_count(json, "peak_bytes", row->measured.peak_bytes);
    json_count(json, "result_bytes", row->measured.result_bytes);
    json_open_object(json, "result");
    for (size_t i = 0; i < row->measured.summary.count; i++) {
        json_number(json, row->measured.summary.list[i].name, row->measured.summary.list[i].value);
    }
    json_close_object(json);
    json_close_object(json);
}

#define ROW_FORMAT "%-18s %6s %10s %10s %13s %11s"

void print_row_heading(void)
{
    print_line(ROW_FORMAT, "case", "radius", "leaves", "ms", "", "peak");
}

bool print_row(const bench_row *row)
{
    const bench_case *chosen = row->measured_case;
    const char *unit = unit_words[chosen->unit];
    print_line(ROW_FORMAT, chosen->name, number_text(radius_in_voxels(row->inputs)).text,
               short_format("%" PRIu64, row->inputs->statistics.leaves).text,
               short_format("%.3f", row->measured.ms).text,
               chosen->unit == UNIT_MS ? "" : short_format("%.3f %s", row->figure, unit).text,
               bytes_text(row->measured.peak_bytes).text);
    if (row->inputs->resolution) {
        print_line("  resolution %d, %" PRIu64 " steps, volume %+.2f%%", row->inputs->resolution,
                   row->measured.steps, 100 * row->measured.volume_change);
    }
    if (row->measured.triangles) {
        print_line("  %" PRIu64 " triangles", row->measured.triangles);
    }
    return flush_results();
}
