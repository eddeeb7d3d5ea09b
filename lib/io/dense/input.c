#include "io/dense/input.h"

#include "base/c_locale.h"

enum { WINDOW_BYTES = 1 << 16, SCRAP_BYTES = 1 << 14, LONGEST_NUMBER = 400 };

vxsi_dense_input vxsi_dense_input_at(const vxsi_source *source, uint64_t offset,
                                     vxsi_packing packing, size_t number_size)
{
    return (vxsi_dense_input){.cursor = vxsi_cursor_at(source, offset, source->size, WINDOW_BYTES),
                              .packing = packing,
                              .number_size = number_size};
}

void vxsi_dense_input_close(vxsi_dense_input *input)
{
    vxsi_inflater_release(input->inflater);
    vxsi_cursor_free(&input->cursor);
}

static uint64_t gzip_offset(const vxsi_dense_input *input)
{
    return input->inflater ? vxsi_inflater_offset(input->inflater) : input->cursor.offset;
}

static vxs_status inflate_up_to(vxsi_dense_input *input, void *bytes, size_t size, size_t *count)
{
    if (!input->inflater) {
        VXSI_TRY(
            vxsi_inflater_create(&input->cursor, input->packing == VXSI_GZIP, &input->inflater));
    }
    return vxsi_inflate(input->inflater, bytes, size, count);
}

/* The word is empty at the end of the file. */
static vxs_status read_word(vxsi_cursor *cursor, char word[LONGEST_NUMBER + 1], size_t *length)
{
    for (*length = 0; cursor->offset < cursor->end;) {
        char character = 0;
        VXSI_TRY(VXSI_READ(cursor, character));
        bool separates = character && strchr(" \t\r\n\v\f,", character);
        if (separates && *length) {
            break;
        }
        if (*length == LONGEST_NUMBER) {
            return VXSI_FAIL_DAMAGED(cursor->offset, "a number of over %d characters",
                                     LONGEST_NUMBER);
        }
        word[*length] = character;
        *length += !separates;
    }
    word[*length] = 0;
    return VXS_OK;
}

static vxs_status parse_numbers(vxsi_dense_input *input, uint8_t *bytes, size_t size)
{
    VXSI_USE_C_LOCALE;
    for (size_t done = 0; done < size; done += input->number_size) {
        char word[LONGEST_NUMBER + 1];
        size_t length = 0;
        VXSI_TRY(read_word(&input->cursor, word, &length));
        if (!length) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "truncated: the text ends at byte %" PRIu64 ", with too few numbers",
                             input->cursor.end);
        }
        char *end = NULL;
        if (input->number_size == sizeof(float)) {
            memcpy(bytes + done, &(float){strtof(word, &end)}, sizeof(float));
        } else if (input->number_size == sizeof(double)) {
            memcpy(bytes + done, &(double){strtod(word, &end)}, sizeof(double));
        } else {
            memcpy(bytes + done, &(long double){strtold(word, &end)}, sizeof(long double));
        }
        if (end != word + length) {
            return VXSI_FAIL_DAMAGED(input->cursor.offset - length - 1, "%s is not a number",
                                     vxsi_quote(word).text);
        }
    }
    return VXS_OK;
}

static vxs_status read_plain(vxsi_dense_input *input, void *bytes, size_t size)
{
    if (input->packing == VXSI_RAW) {
        return vxsi_cursor_read(&input->cursor, bytes, size);
    }
    if (input->packing == VXSI_TEXT) {
        return parse_numbers(input, bytes, size);
    }
    size_t count = 0;
    VXSI_TRY(inflate_up_to(input, bytes, size, &count));
    if (count < size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "truncated or damaged: the gzip data ends at byte %" PRIu64
                         ", with too few values",
                         gzip_offset(input));
    }
    return VXS_OK;
}

static vxs_status skip_plain(vxsi_dense_input *input, uint64_t size)
{
    if (input->packing == VXSI_RAW) {
        return vxsi_cursor_skip(&input->cursor, size);
    }
    uint8_t scrap[SCRAP_BYTES];
    for (uint64_t done = 0; done < size; done += sizeof scrap) {
        VXSI_TRY(read_plain(input, scrap, VXSI_MIN(size - done, sizeof scrap)));
    }
    return VXS_OK;
}

/* Skips the bytes if they are NULL. */
static vxs_status take_selected(vxsi_dense_input *input, uint8_t *bytes, uint64_t size)
{
    for (uint64_t done = 0, step = 0; done < size; done += step, input->left -= step) {
        if (!input->left) {
            VXSI_TRY(skip_plain(input, input->gap));
            input->left = input->run;
        }
        step = VXSI_MIN(size - done, input->left);
        VXSI_TRY(bytes ? read_plain(input, bytes + done, step) : skip_plain(input, step));
    }
    return VXS_OK;
}

vxs_status vxsi_dense_input_read(vxsi_dense_input *input, void *bytes, size_t size)
{
    return input->run ? take_selected(input, bytes, size) : read_plain(input, bytes, size);
}

vxs_status vxsi_dense_input_skip(vxsi_dense_input *input, uint64_t size)
{
    return input->run ? take_selected(input, NULL, size) : skip_plain(input, size);
}

vxs_status vxsi_dense_input_select(vxsi_dense_input *input, uint64_t run, uint64_t chosen,
                                   uint64_t count)
{
    input->run = input->left = run;
    input->gap = (count - 1) * run;
    input->tail = (count - 1 - chosen) * run;
    return skip_plain(input, chosen * run);
}

vxs_status vxsi_dense_input_count(vxsi_dense_input *input, uint64_t *size)
{
    uint8_t scrap[SCRAP_BYTES];
    *size = 0;
    for (size_t count = sizeof scrap; count == sizeof scrap; *size += count) {
        VXSI_TRY(inflate_up_to(input, scrap, sizeof scrap, &count));
    }
    return VXS_OK;
}

vxs_status vxsi_dense_input_finish(vxsi_dense_input *input, uint64_t *unused)
{
    char scrap[LONGEST_NUMBER + 1];
    size_t count = 0;
    *unused = 0;
    VXSI_TRY(skip_plain(input, input->tail));
    if (input->packing == VXSI_TEXT) {
        VXSI_TRY(read_word(&input->cursor, scrap, &count));
        /* Decimal commas look like this, and would have shifted every value. */
        return count ? VXSI_FAIL_DAMAGED(input->cursor.offset - count - 1,
                                         "more numbers than the header declares (a comma "
                                         "separates numbers)")
                     : VXS_OK;
    }
    VXSI_TRY(input->packing == VXSI_RAW ? VXS_OK : vxsi_dense_input_count(input, unused));
    *unused += input->cursor.end - gzip_offset(input);
    return VXS_OK;
}
