#include "io/trimesh/text.h"

#define DIGITS "0123456789"

/* Times a byte, this is a word of eight of them. */
static const uint64_t EACH_BYTE = 0x0101010101010101U;

/* Some programs write a name with the zeros that pad it. Damage comes in longer runs. */
enum { MOST_PADDING = 256 };

enum { LEAST_READ = 2 << 10, MOST_READ = 48 << 10, LOOK_AHEAD = MOST_PADDING + 8 };

vxs_status vxsi_at_line(vxs_status status, uint64_t line)
{
    if (status == VXS_ERROR_FORMAT && line) {
        vxsi_set_error("line %" PRIu64 ": %s", line, vxs_last_error());
    }
    return status;
}

static void end_text(vxsi_text *text, bool ended)
{
    static char none[1];
    text->rest = text->end = none;
    text->ended = ended;
}

void vxsi_text_seek(vxsi_text *text, uint64_t offset, uint64_t line)
{
    text->block.size = text->next = 0;
    text->loaded = offset;
    text->line = line;
    end_text(text, false);
}

/* A block grows by half, and may be copied when it does. */
static vxs_status claim_block(vxsi_text *text, uint64_t size)
{
    enum { FREE_BYTES = 1 << 20 };
    bool grows = text->claim && size > FREE_BYTES && size > text->block.capacity;
    return grows ? vxsi_claim_resize(text->claim, size / 2 * 3) : VXS_OK;
}

/* Drops what has been read, and adds more of the file with a word of zeros after it. */
static vxs_status refill(vxsi_text *text)
{
    vxsi_bytes *block = &text->block;
    if (text->next > 0) {
        block->size -= text->next;
        memmove(block->data, block->data + text->next, block->size);
        text->next = 0;
    }
    if (text->loaded > text->limit) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file changed while it was read");
    }
    VXSI_TRY(vxsi_progress_report(text->progress, 0));
    uint64_t wanted =
        text->loaded < text->stop ? text->stop - text->loaded : text->loaded - text->stop;
    size_t size = VXSI_MIN(wanted, (uint64_t)(MOST_READ - LEAST_READ)) + LEAST_READ;
    size = VXSI_MIN(size, text->source->size - text->loaded);
    VXSI_TRY(claim_block(text, block->size + size));
    VXSI_TRY(vxsi_bytes_reserve(block, size + sizeof(uint64_t)));
    VXSI_TRY(vxsi_source_read(text->source, text->loaded, block->data + block->size, size));
    text->loaded += size;
    block->size += size;
    text->most_held = VXSI_MAX(text->most_held, block->size);
    memset(block->data + block->size, 0, sizeof(uint64_t));
    return VXS_OK;
}

static vxs_status expect_bytes(const vxsi_text *text, uint64_t size)
{
    vxsi_cursor rest = vxsi_cursor_at(text->source, vxsi_text_offset(text), text->source->size, 0);
    return vxsi_cursor_expect(&rest, size);
}

vxs_status vxsi_text_load(vxsi_text *text, size_t size)
{
    VXSI_TRY(expect_bytes(text, size));
    while (text->block.size - text->next < size) {
        VXSI_TRY(refill(text));
    }
    return VXS_OK;
}

vxs_status vxsi_text_skip(vxsi_text *text, uint64_t size)
{
    if (size <= text->block.size - text->next) {
        text->next += size;
        return VXS_OK;
    }
    VXSI_TRY(expect_bytes(text, size));
    vxsi_text_seek(text, vxsi_text_offset(text) + size, text->line);
    return VXS_OK;
}

static uint64_t load_word(const char *at)
{
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

/* The length up to the first byte that is the other one, or no greater than CR. */
static size_t span_plain(const char *start, char other)
{
    for (const char *at = start;; at += sizeof(uint64_t)) {
        uint64_t word = load_word(at), unlike = word ^ EACH_BYTE * (uint8_t)other;
        uint64_t found =
            (((word - EACH_BYTE * ('\r' + 1)) & ~word) | ((unlike - EACH_BYTE) & ~unlike)) &
            EACH_BYTE * 0x80;
        if (found) {
            return (size_t)(at - start) + (size_t)__builtin_ctzll(found) / 8;
        }
    }
}

/* Windows programs print 1.#QNAN, 1.#SNAN, -1.#IND and 1.#INF, cut short or padded with digits. */
static bool is_windows_number(const char *point)
{
    return point[0] == '.' && point[1] == '#' && point[2] && strchr("IJQRS", point[2]);
}

static vxs_status blank_out_padding(char *line, size_t length, size_t held)
{
    size_t zeros = 0;
    while (zeros < MOST_PADDING && length + zeros < held && !line[length + zeros]) {
        zeros++;
    }
    char after = line[length + zeros];
    if (!length || (after != '\n' && after != '\r')) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a zero byte: the file is damaged, not text, or saved "
                                           "as UTF-16 without a byte-order mark");
    }
    memset(line + length, ' ', zeros);
    return VXS_OK;
}

/* Finds the line's length, and where its comment begins if it has one. */
static vxs_status measure_line(vxsi_text *text, size_t *length, size_t *comment)
{
    for (size_t at = 0;;) {
        size_t held = text->block.size - text->next;
        char *line = (char *)text->block.data + text->next;
        at += span_plain(line + at, text->comment);
        if (at + LOOK_AHEAD > held && text->loaded < text->source->size) {
            VXSI_TRY(refill(text));
        } else if (line[at] == '\n' || line[at] == '\r' || at == held) {
            *length = at;
            return VXS_OK;
        } else if (!line[at]) {
            VXSI_TRY(blank_out_padding(line, at, held));
        } else {
            bool begins = line[at] == text->comment && !(at && is_windows_number(line + at - 1));
            *comment = begins ? VXSI_MIN(*comment, at) : *comment;
            at++;
        }
    }
}

vxs_status vxsi_text_next_line(vxsi_text *text)
{
    if (text->next == text->block.size) {
        if (text->loaded == text->source->size) {
            end_text(text, true);
            return VXS_OK;
        }
        VXSI_TRY(refill(text));
    }
    text->line++;
    size_t length = 0, comment = SIZE_MAX;
    VXSI_TRY(measure_line(text, &length, &comment));
    char *line = (char *)text->block.data + text->next;
    size_t last = length + (line[length] == '\r' && line[length + 1] == '\n');
    text->ending = line[last];
    text->ending_length = last - length + (text->ending != 0);
    text->next += length + text->ending_length;
    /* Files that were joined have one at the start of each part. */
    size_t mark = strlen(VXSI_BYTE_ORDER_MARK);
    text->rest = line + (memcmp(line, VXSI_BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    text->end = line + VXSI_MIN(length, comment);
    *text->end = 0;
    return VXS_OK;
}

vxs_status vxsi_text_find_word(vxsi_text *text)
{
    while (!vxsi_text_has_word(text) && !text->ended) {
        VXSI_TRY(vxsi_text_next_line(text));
    }
    return VXS_OK;
}

uint64_t vxsi_text_count_words(const vxsi_text *text)
{
    uint64_t count = 0, before = 0;
    for (const char *at = text->rest; at < text->end; at += sizeof(uint64_t)) {
        uint64_t word = load_word(at);
        size_t left = (size_t)(text->end - at);
        word &= left < sizeof word ? (UINT64_C(1) << 8 * left) - 1 : UINT64_MAX;
        /* A 1 in each byte that is no blank. */
        uint64_t filled =
            (((word & EACH_BYTE * 0x7F) + EACH_BYTE * (0x7F - ' ')) | word) >> 7 & EACH_BYTE;
        count += (filled & ~(filled << 8 | before)) * EACH_BYTE >> 56;
        before = filled >> 56;
    }
    return count;
}

char *vxsi_text_word(vxsi_text *text)
{
    char *word = vxsi_skip_blanks(text->rest), *end = word;
    while (!vxsi_ends_word(*end)) {
        end++;
    }
    if (*end) {
        *end++ = 0;
    }
    text->rest = end;
    return word;
}

char *vxsi_lower_case(char *word)
{
    for (char *at = word; *at; at++) {
        if (*at >= 'A' && *at <= 'Z') {
            *at = (char)(*at - 'A' + 'a');
        }
    }
    return word;
}

char *vxsi_text_keyword(vxsi_text *text)
{
    return vxsi_lower_case(vxsi_text_word(text));
}

bool vxsi_is_one_of(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; length && (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[length] == ' ') {
            return !strchr(word, ' ');
        }
    }
    return false;
}

/* Sets comma to the decimal comma, if the word has one. */
static bool convert(const vxsi_text *text, char *word, double *number, char **comma)
{
    char *end = word + (*word == '-' || *word == '+');
    if (*end == '1' && is_windows_number(end + 1)) {
        *number = strncmp(end + 3, "INF", 3) == 0 ? INFINITY : NAN;
        return !end[3 + strspn(end + 3, DIGITS "ADFIJNOQRSe+")];
    }
    end += strspn(end, DIGITS);
    if (*end == ',' && vxsi_is_digit(end[1])) {
        *comma = end;
        *end = '.';
    }
    bool has_point = false;
    const char *plain_end = vxsi_parse_decimal(word, number, &has_point);
    bool converted = plain_end && !*plain_end;
    if (!converted) {
        *number = strtod_l(word, &end, text->locale);
        converted = end != word && !*end;
    }
    if (*comma) {
        **comma = ',';
    }
    return converted;
}

bool vxsi_text_is_number(const vxsi_text *text, char *word)
{
    double number = 0;
    char *comma = NULL;
    return convert(text, word, &number, &comma);
}

static void note_comma(vxsi_text *text, const char *word, const char *comma)
{
    const char *digits = word + (*word == '-' || *word == '+');
    bool could_group_thousands = comma > digits && comma - digits <= 3 && *digits != '0' &&
                                 strspn(comma + 1, DIGITS) == 3 && !comma[4];
    text->commas.saw_sure_comma |= !could_group_thousands;
    if (!text->commas.first.line) {
        text->commas.first = (vxsi_sighting){text->line, vxsi_quote(word)};
    }
}

vxs_status vxsi_text_number(vxsi_text *text, char *word, double *number)
{
    bool has_point = false;
    const char *end = vxsi_parse_decimal(word, number, &has_point);
    if (end && !*end) {
        text->commas.saw_point |= has_point;
        return VXS_OK;
    }
    if (!*word) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing");
    }
    char *comma = NULL;
    if (!convert(text, word, number, &comma)) {
        bool has_comma = vxsi_is_digit(word[*word == '-']) && strchr(word, ',');
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not a number%s", vxsi_quote(word).text,
                         has_comma ? "; write numbers with a decimal point and no commas" : "");
    }
    if (comma) {
        note_comma(text, word, comma);
    }
    text->commas.saw_point |= isfinite(*number) && strchr(word, '.');
    return VXS_OK;
}

vxs_status vxsi_text_reals(vxsi_text *text, int count, double *numbers)
{
    for (int i = 0; i < count; i++) {
        VXSI_TRY(vxsi_text_real(text, &numbers[i]));
    }
    return VXS_OK;
}

vxs_status vxsi_text_count(vxsi_text *text, uint64_t *count)
{
    double number = 0;
    VXSI_TRY(vxsi_text_whole_number(text, &number));
    return vxsi_to_count(number, count);
}

void vxsi_merge_sighting(vxsi_sighting *all, const vxsi_sighting *more)
{
    if (more->line && (!all->line || more->line < all->line)) {
        *all = *more;
    }
}

void vxsi_merge_commas(vxsi_commas *all, const vxsi_commas *more)
{
    vxsi_merge_sighting(&all->first, &more->first);
    all->saw_point |= more->saw_point;
    all->saw_sure_comma |= more->saw_sure_comma;
}

vxs_status vxsi_check_commas(const vxsi_commas *commas)
{
    if (!commas->first.line || (commas->saw_sure_comma && !commas->saw_point)) {
        return VXS_OK;
    }
    vxsi_set_error("%s is ambiguous: %s; write numbers with a decimal point and no commas",
                   commas->first.word.text,
                   commas->saw_point ? "the file has both decimal commas and decimal points"
                                     : "it may have a decimal comma or a thousands separator");
    return vxsi_at_line(VXS_ERROR_FORMAT, commas->first.line);
}
