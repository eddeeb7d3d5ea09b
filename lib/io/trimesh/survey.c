/* Cutting a file into pieces of whole records, by speculation. Each piece is counted in parallel
 * from a guess at where its first record begins. The calling thread then checks that each began
 * where the one before ended, and counts again those that did not or that failed. It then knows
 * the line, which a message needs, and may read a record of any length. */
#include "io/intake.h"
#include "io/trimesh/part.h"

typedef struct guessed_piece {
    vxsi_mark start, end; /* the counts start from 0, apart from a row that was guessed */
    uint64_t rows;        /* its lines with words */
    uint64_t scratch_bytes;
    bool is_counted;
} guessed_piece;

typedef struct survey {
    vxsi_soup *soup;
    uint64_t count;
    guessed_piece *pieces; /* and one for the end */
    uint64_t scratch_sum, scratch_max;
} survey;

static vxsi_mark nominal_start(const vxsi_soup *soup, uint64_t piece)
{
    uint64_t offset = soup->start.offset + piece * VXSI_PIECE_BYTES;
    return (vxsi_mark){.offset = VXSI_MIN(offset, soup->end_offset)};
}

static vxs_status find_record_end(vxsi_part *part)
{
    bool (*ends_record)(vxsi_text * text) = part->soup->grammar->ends_record;
    do {
        VXSI_TRY(vxsi_text_next_line(&part->text));
    } while (ends_record && !part->text.ended && !ends_record(&part->text));
    return VXS_OK;
}

static vxs_status guess_in_text(vxsi_soup *soup, uint64_t number, guessed_piece *piece)
{
    bool counts_rows = soup->grammar->counts_rows;
    vxsi_mark from = piece->start, to = counts_rows ? nominal_start(soup, number + 1) : from;
    from.offset -= number > 0;
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, &from, &to));
    VXSI_TRY(number > 0 ? find_record_end(&part) : VXS_OK);
    piece->start.offset = vxsi_text_offset(&part.text);
    uint64_t rows = 0;
    while (counts_rows && vxsi_part_goes_on(&part)) {
        VXSI_TRY(vxsi_text_next_line(&part.text));
        rows += vxsi_text_has_word(&part.text);
    }
    piece->rows = rows;
    return VXS_OK;
}

/* A fault in the file only spoils the guess. */
static vxs_status forgive(vxs_status status)
{
    return status == VXS_ERROR_FORMAT ? VXS_OK : status;
}

static vxs_status guess_start(void *context, uint64_t number)
{
    const survey *self = context;
    guessed_piece *piece = &self->pieces[number];
    piece->start = nominal_start(self->soup, number);
    if (self->soup->grammar->guess) {
        self->soup->grammar->guess(self->soup, &piece->start);
        piece->start.offset = VXSI_MIN(piece->start.offset, self->soup->end_offset);
        return VXS_OK;
    }
    return forgive(guess_in_text(self->soup, number, piece));
}

/* claim is NULL except on the calling thread. */
static vxs_status count_piece(const survey *self, guessed_piece *piece, vxsi_claim *claim)
{
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, self->soup, &piece->start, &piece[1].start));
    if (claim) {
        vxsi_part_unleash(&part, claim);
    }
    VXSI_TRY(vxsi_part_read(&part));
    piece->end = part.at;
    piece->scratch_bytes = vxsi_part_scratch_bytes(&part);
    piece->is_counted = true;
    return VXS_OK;
}

static vxs_status count_guessed_piece(void *context, uint64_t number)
{
    const survey *self = context;
    return forgive(count_piece(self, &self->pieces[number], NULL));
}

static vxs_status speculate(survey *self)
{
    VXSI_TRY(vxsi_soup_run(self->soup, 0.05, self->count, guess_start, self));
    for (uint64_t i = 1; self->soup->grammar->counts_rows && i < self->count; i++) {
        self->pieces[i].start.row = self->pieces[i - 1].start.row + self->pieces[i - 1].rows;
    }
    return vxsi_soup_run(self->soup, 0.2, self->count, count_guessed_piece, self);
}

static vxsi_mark advance(vxsi_mark mark, const guessed_piece *piece)
{
    const vxsi_mark *from = &piece->start, *to = &piece->end;
    return (vxsi_mark){.offset = to->offset,
                       .line = mark.line + (to->line - from->line),
                       .row = mark.row + (to->row - from->row),
                       .vertices = mark.vertices + (to->vertices - from->vertices),
                       .normals = mark.normals + (to->normals - from->normals),
                       .corners = mark.corners + (to->corners - from->corners),
                       .triangles = mark.triangles + (to->triangles - from->triangles),
                       .edges = mark.edges + (to->edges - from->edges)};
}

static vxs_status confirm(survey *self, guessed_piece *piece)
{
    vxsi_soup *soup = self->soup;
    const vxsi_mark *start = &soup->marks[soup->piece_count];
    if (start->offset >= piece[1].start.offset) {
        return VXS_OK;
    }
    vxsi_mark *end = &soup->marks[++soup->piece_count];
    *end = piece[1].start; /* if counting fails, the first fault is before this */
    bool row_matters = soup->grammar->counts_rows || soup->grammar->guess;
    if (!piece->is_counted || piece->start.offset != start->offset ||
        (row_matters && piece->start.row != start->row)) {
        VXSI_CLAIM claim = {soup->device_mesh, 0};
        piece->start = *start;
        VXSI_TRY(count_piece(self, piece, &claim));
    }
    *end = advance(*start, piece);
    self->scratch_sum += piece->scratch_bytes;
    self->scratch_max = VXSI_MAX(self->scratch_max, piece->scratch_bytes);
    if (end->vertices > VXS_MAX_VERTICES || end->triangles > VXS_MAX_TRIANGLES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more %s than a trimesh can hold",
                         end->vertices > VXS_MAX_VERTICES ? "vertices" : "triangles");
    }
    return VXS_OK;
}

static vxs_status confirm_all(survey *self)
{
    vxsi_soup *soup = self->soup;
    vxsi_soup_begin_phase(soup, soup->reported);
    soup->marks[0] = soup->start;
    for (uint64_t i = 0; i < self->count; i++) {
        VXSI_TRY(confirm(self, &self->pieces[i]));
    }
    soup->total = soup->marks[soup->piece_count];
    soup->is_surveyed = true;
    if (!soup->grammar->check_end) {
        return VXS_OK;
    }
    return soup->grammar->check_end(soup, &soup->total);
}

vxs_status vxsi_soup_survey(vxsi_soup *soup, const vxsi_grammar *grammar)
{
    soup->grammar = grammar;
    uint64_t count = vxsi_divide_up(soup->end_offset - soup->start.offset, VXSI_PIECE_BYTES);
    VXSI_FREED guessed_piece *pieces = NULL;
    VXSI_TRY(VXSI_NEW(pieces, count + 1));
    VXSI_TRY(VXSI_NEW(soup->marks, count + 1));
    pieces[count].start.offset = soup->end_offset;
    survey self = {soup, count, pieces, 0, 0};
    VXSI_TRY(count > 1 ? speculate(&self) : VXS_OK);
    vxs_status status = confirm_all(&self);
    if (status == VXS_OK || status == VXS_ERROR_FORMAT) {
        uint64_t at_once = vxsi_size_product(self.scratch_max, soup->device_mesh->threads.count);
        VXSI_TRY(vxsi_soup_claim(soup, (int64_t)VXSI_MIN(self.scratch_sum, at_once)));
    }
    return vxsi_soup_first_fault(soup, status);
}
