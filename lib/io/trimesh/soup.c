/* A soup's life, memory and progress. */
#include "base/c_locale.h"
#include "io/intake.h"
#include "io/tasks.h"
#include "io/trimesh/columns.h"
#include "io/trimesh/part.h"

#include <iconv.h>
#include <sys/mman.h>

static bool report_phase(void *user, double fraction)
{
    vxsi_soup *soup = user;
    double done = soup->phase.from + fraction * (soup->phase.to - soup->phase.from);
    soup->reported = VXSI_MAX(soup->reported, done);
    return vxsi_progress_report(&soup->options->progress, soup->reported) == VXS_OK;
}

typedef struct task_batch {
    vxs_status (*task)(void *context, uint64_t number);
    void *context;
    uint64_t first;
} task_batch;

static vxs_status run_task(void *context, uint64_t number)
{
    const task_batch *batch = context;
    return batch->task(batch->context, batch->first + number);
}

vxs_status vxsi_soup_run(vxsi_soup *soup, double until, uint64_t count,
                         vxs_status (*task)(void *context, uint64_t number), void *context)
{
    enum { TASKS_PER_THREAD = 32 };
    const vxsi_threads *threads = &soup->device_mesh->threads;
    uint64_t step = (uint64_t)threads->count * TASKS_PER_THREAD;
    vxsi_soup_begin_phase(soup, until);
    for (uint64_t first = 0; first < count; first += step) {
        uint64_t size = VXSI_MIN(step, count - first);
        VXSI_TRY(vxsi_run_tasks(threads, size, run_task, &(task_batch){task, context, first}));
        VXSI_TRY(vxsi_progress_report(&soup->progress, (double)(first + size) / (double)count));
    }
    return VXS_OK;
}

vxs_status vxsi_soup_claim(vxsi_soup *soup, int64_t bytes)
{
    return vxsi_claim_resize(&soup->claim, soup->claim.bytes + (uint64_t)bytes);
}

enum { PAGE_BYTES = 4 << 10, HUGE_PAGE_BYTES = 2 << 20 };

static void touch_pages(void *memory, uint64_t begin, uint64_t end)
{
    for (uint64_t at = begin * HUGE_PAGE_BYTES; at < end * HUGE_PAGE_BYTES; at += PAGE_BYTES) {
        ((volatile uint8_t *)memory)[at] = 0;
    }
}

/* Huge pages take few faults, if each is first touched by one thread. */
static void map_pages(const vxsi_threads *threads, uint8_t *memory, uint64_t bytes)
{
    uint64_t before = -(uintptr_t)memory % HUGE_PAGE_BYTES;
    if (bytes >= before + HUGE_PAGE_BYTES) {
        uint64_t count = (bytes - before) / HUGE_PAGE_BYTES;
        madvise(memory + before, count * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
        vxsi_parallel_for(threads, count, 1, touch_pages, memory + before);
    }
}

vxs_status vxsi_soup_allocate(vxsi_soup *soup, uint64_t bytes, void *address_of_pointer)
{
    VXSI_TRY(vxsi_soup_claim(soup, (int64_t)bytes));
    uint8_t *memory = NULL;
    VXSI_TRY(VXSI_NEW(memory, bytes));
    memcpy(address_of_pointer, &memory, sizeof memory);
    map_pages(&soup->device_mesh->threads, memory, bytes);
    return VXS_OK;
}

/* Appends the file's text to the soup's own, in UTF-8. */
static vxs_status recode_with(vxsi_soup *soup, iconv_t converter, size_t room)
{
    const vxsi_source *source = &soup->file->source;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, 0);
    char *to = (char *)soup->recoded;
    while (cursor.offset < source->size) {
        VXSI_TRY(vxsi_progress_report(&soup->progress, 0));
        size_t size = VXSI_MIN(source->size - cursor.offset, (uint64_t)VXSI_PIECE_BYTES),
               left = size;
        const uint8_t *bytes = NULL;
        VXSI_TRY(vxsi_cursor_take(&cursor, size, &bytes));
        iconv(converter, &(char *){(char *)bytes}, &left, &to, &room);
        if (left == size) {
            return VXSI_FAIL_DAMAGED(cursor.offset - left, "it is not UTF-16, as it says it is");
        }
        cursor.offset -= left;
    }
    soup->end_offset = (size_t)(to - (char *)soup->recoded);
    return vxsi_source_over(&soup->source, soup->recoded, soup->end_offset);
}

/* Spreadsheets and PowerShell save text as UTF-16, with a byte-order mark. */
static vxs_status recode(vxsi_soup *soup)
{
    char mark[3] = "";
    VXSI_TRY(vxsi_source_read(&soup->source, 0, mark, VXSI_MIN(soup->source.size, 2U)));
    if (strcmp(mark, "\xFF\xFE") != 0 && strcmp(mark, "\xFE\xFF") != 0) {
        return VXS_OK;
    }
    size_t room = soup->source.size / 2 * 3;
    VXSI_TRY(VXSI_SOUP_NEW(soup, soup->recoded, room));
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "this system cannot read UTF-16; save it as UTF-8");
    }
    vxs_status status = recode_with(soup, converter, room);
    iconv_close(converter);
    return status;
}

vxs_status vxsi_soup_read_header(vxsi_soup *soup,
                                 vxs_status (*parse)(vxsi_soup *soup, vxsi_text *text))
{
    VXSI_TRY(recode(soup));
    if (!parse) {
        return VXS_OK;
    }
    VXSI_CLAIM claim = {soup->device_mesh, 0};
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, &soup->start, &soup->start));
    vxsi_part_unleash(&part, &claim);
    vxs_status status = parse(soup, &part.text);
    soup->start = (vxsi_mark){.offset = vxsi_text_offset(&part.text), .line = part.text.line};
    return vxsi_at_line(status, part.text.line);
}

static void free_soup(vxsi_soup *soup)
{
    void *const blocks[] = {soup->recoded, soup->marks, soup->positions, soup->normals,
                            soup->radii,   soup->used,  soup->dropped,   soup->numbers,
                            soup->kept,    soup->edges};
    for (size_t i = 0; i < VXSI_COUNT_OF(blocks); i++) {
        free(blocks[i]);
    }
    vxsi_soup_free_columns(soup);
    vxsi_soup_free_scratch(soup);
    vxs_trimesh_release(soup->trimesh);
    vxsi_claim_release(&soup->claim);
    pthread_mutex_destroy(&soup->lock);
}

vxs_status vxsi_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                             const vxs_read_options *options, vxs_trimesh **trimesh)
{
    __attribute__((cleanup(free_soup))) vxsi_soup soup = {.file = file,
                                                          .options = options,
                                                          .device_mesh = device_mesh,
                                                          .source = file->source,
                                                          .claim = {device_mesh, 0},
                                                          .progress = {report_phase, &soup},
                                                          .end_offset = file->source.size,
                                                          .lock = PTHREAD_MUTEX_INITIALIZER};
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    VXSI_TRY(vxsi_c_locale(&soup.locale));
    VXSI_TRY(file->format->parse_trimesh(&soup));
    VXSI_TRY(vxsi_soup_place_vertices(&soup));
    VXSI_TRY(vxsi_soup_place_columns(&soup));
    VXSI_TRY(vxsi_progress_report(&options->progress, 1));
    VXSI_MOVE(*trimesh, soup.trimesh);
    return VXS_OK;
}
