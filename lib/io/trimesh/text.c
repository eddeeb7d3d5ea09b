#include "io/trimesh/text.h"

#include "base/c_locale.h"

#define DIGITS "0123456789"

/* Drops the lines already read, and adds more of the file with a zero byte after it. */
static vxs_status refill(vxsi_text *text)
{
    vxsi_bytes *block = &text->block;
    if (text->next > 0) {
        block->size -= text->next;
        memmove(block->data, block->data + text->next, block->size);
        text->next = 0;
    }
    VXSI_TRY(vxsi_soup_report(text->soup, text->cursor.offset));
    size_t size = VXSI_MIN(text->cursor.end - text->cursor.offset, VXSI_SOUP_READ_AHEAD);
    VXSI_TRY(vxsi_bytes_reserve(block, size + 1));
    VXSI_TRY(vxsi_cursor_read(&text->cursor, block->data + block->size, size));
    block->size += size;
    block->data[block->size] = 0;
    return VXS_OK;
}

/* Finds the line's length, with two more bytes in the block unless the file ends first. */
static vxs_status measure_line(vxsi_text *text, size_t *length)
{
    for (;;) {
        *length += strcspn((char *)text->block.data + text->next + *length, "\r\n");
        if (text->next + *length + 2 <= text->block.size ||
            text->cursor.offset == text->cursor.end) {
            return VXS_OK;
        }
        VXSI_TRY(refill(text));
    }
}

static bool line_feed_is_pending(const vxsi_text *text)
{
    return text->after_return && text->block.data[text->next] == '\n';
}

vxs_status vxsi_text_next_line(vxsi_text *text)
{
    text->ends_in_lone_returns = text->after_return && !line_feed_is_pending(text);
    text->next += line_feed_is_pending(text);
    text->after_return = false;
    size_t length = 0;
    VXSI_TRY(measure_line(text, &length));
    if (text->next == text->block.size) {
        text->rest = NULL;
        return VXS_OK;
    }
    text->line++;
    char *line = (char *)text->block.data + text->next;
    text->next += length;
    if (text->next < text->block.size) {
        if (line[length] == 0) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "a zero byte: the file is damaged, not text, or saved as UTF-16");
        }
        text->after_return = line[length] == '\r';
        line[length] = 0;
        text->next++;
    }
    /* Files that were joined have one at the start of each part. */
    if (strncmp(line, VXSI_BYTE_ORDER_MARK, strlen(VXSI_BYTE_ORDER_MARK)) == 0) {
        line += strlen(VXSI_BYTE_ORDER_MARK);
    }
    *strchrnul(line, text->comment) = 0;
    text->rest = line;
    return VXS_OK;
}

uint64_t vxsi_text_offset(const vxsi_text *text)
{
    /* Where lines end in a lone CR, an LF after the last one is data. */
    return text->cursor.offset - (text->block.size - text->next) +
           (line_feed_is_pending(text) && !text->ends_in_lone_returns);
}

vxs_status vxsi_text_find_word(vxsi_text *text)
{
    while (text->rest && !*(text->rest = vxsi_skip_blanks(text->rest))) {
        VXSI_TRY(vxsi_text_next_line(text));
    }
    return VXS_OK;
}

static vxs_status find_next_line_with_words(vxsi_text *text)
{
    VXSI_TRY(vxsi_text_next_line(text));
    return vxsi_text_find_word(text);
}

vxs_status vxsi_text_next_item(vxsi_text *text, const char *thing, uint64_t number, uint64_t count)
{
    VXSI_TRY(find_next_line_with_words(text));
    if (!text->rest) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "truncated: the file ends after %" PRIu64 " of its %" PRIu64 " %s lines",
                         number, count, thing);
    }
    return VXS_OK;
}

vxs_status vxsi_text_expect_end(vxsi_text *text)
{
    VXSI_TRY(find_next_line_with_words(text));
    if (text->rest) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s comes after all that the header counts",
                         vxsi_quote(text->rest).text);
    }
    return VXS_OK;
}

char *vxsi_text_word(vxsi_text *text)
{
    static char none[] = "";
    if (!text->rest) {
        return none;
    }
    char *word = vxsi_skip_blanks(text->rest), *end = word;
    while ((unsigned char)*end > ' ') {
        end++;
    }
    text->rest = end + (*end != 0);
    *end = 0;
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
            return true;
        }
    }
    return false;
}

/* Sets comma to the decimal comma, if the word has one. */
static bool convert(const vxsi_text *text, char *word, double *number, char **comma)
{
    if (vxsi_parse_decimal(word, number)) {
        return true;
    }
    char *end = NULL;
    *number = strtod_l(word, &end, text->locale);
    if (*end == ',' && vxsi_is_digit(end[1])) {
        *comma = end;
        **comma = '.';
        *number = strtod_l(word, &end, text->locale);
        **comma = ',';
    }
    return end != word && !*end;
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
    text->saw_sure_comma |= !could_group_thousands;
    if (!text->first_comma_line) {
        text->first_comma_line = text->line;
        text->first_comma = vxsi_quote(word);
    }
}

vxs_status vxsi_text_number(vxsi_text *text, char *word, double *number)
{
    char *comma = NULL;
    if (!*word) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing");
    }
    if (!convert(text, word, number, &comma)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not a number%s", vxsi_quote(word).text,
                         comma ? "; write numbers with a decimal point and no commas" : "");
    }
    if (comma) {
        note_comma(text, word, comma);
    } else if (!text->saw_point) {
        text->saw_point = strchr(word, '.');
    }
    return VXS_OK;
}

vxs_status vxsi_text_numbers(vxsi_text *text, int count, double *numbers)
{
    for (int i = 0; i < count; i++) {
        VXSI_TRY(vxsi_text_number(text, vxsi_text_word(text), &numbers[i]));
    }
    return VXS_OK;
}

vxs_status vxsi_text_whole_number(vxsi_text *text, double *number)
{
    char *word = vxsi_text_word(text);
    int64_t integer = 0;
    const char *end = vxsi_parse_integer(word, &integer);
    *number = (double)integer;
    return end && !*end ? VXS_OK : vxsi_text_number(text, word, number);
}

vxs_status vxsi_to_count(double number, uint64_t *count)
{
    if (!(number >= 0 && number < 0x1p53 && (double)(int64_t)number == number)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%.17g is not a count", number);
    }
    *count = (uint64_t)number;
    return VXS_OK;
}

vxs_status vxsi_text_count(vxsi_text *text, uint64_t *count)
{
    double number = 0;
    VXSI_TRY(vxsi_text_whole_number(text, &number));
    return vxsi_to_count(number, count);
}

static vxs_status check_commas(vxsi_text *text)
{
    if (!text->first_comma_line || (text->saw_sure_comma && !text->saw_point)) {
        return VXS_OK;
    }
    text->line = text->first_comma_line;
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "%s is ambiguous: %s; write numbers with a decimal point and no commas",
                     text->first_comma.text,
                     text->saw_point ? "the file has both decimal commas and decimal points"
                                     : "it may have a decimal comma or a thousands separator");
}

static vxs_status run_parser(vxsi_text *text, vxs_status (*parse)(vxsi_text *text))
{
    VXSI_TRY(refill(text));
    char *start = (char *)text->block.data;
    if (strncmp(start, "\xFF\xFE", 2) == 0 || strncmp(start, "\xFE\xFF", 2) == 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file is UTF-16 text; save it as UTF-8");
    }
    char no_line[] = "";
    text->rest = no_line;
    vxs_status status = parse(text);
    text->rest = NULL;
    return status == VXS_OK ? check_commas(text) : status;
}

vxs_status vxsi_parse_text(vxsi_soup *soup, char comment, vxs_status (*parse)(vxsi_text *text))
{
    const vxsi_source *source = &soup->file->source;
    vxsi_text text = {
        .soup = soup, .cursor = vxsi_cursor_at(source, 0, source->size, 0), .comment = comment};
    VXSI_TRY(vxsi_c_locale(&text.locale));
    vxs_status status = run_parser(&text, parse);
    if (status == VXS_ERROR_FORMAT && text.line) {
        vxsi_set_error("line %" PRIu64 ": %s", text.line, vxs_last_error());
    }
    vxsi_cursor_free(&text.cursor);
    vxsi_bytes_free(&text.block);
    return status;
}
