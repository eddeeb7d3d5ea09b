/* Standard input and output, and pipes. Readers and writers move about in a file, so a stream goes
 * through a spool: a nameless file under TMPDIR. */
#ifndef TOOLS_COMMON_STREAMS_H
#define TOOLS_COMMON_STREAMS_H

#include <limits.h>
#include <stdbool.h>

/* clang-format off */
#define FORMAT_KEY \
    {"format", "the format, such as vdb or ply, where no extension gives it", .shown_as = "EXT"}
/* clang-format on */

typedef struct name_buffer {
    char text[PATH_MAX];
} name_buffer;

/* These give a name for messages, whose ending picks the format: the path itself if the format is
 * NULL, or else such as "standard input as .vdb". */
const char *input_name(const char *path, const char *format, name_buffer *buffer);
const char *output_name(const char *path, const char *format, name_buffer *buffer);

bool is_input_stream(const char *path);
bool is_output_stream(const char *path);
bool is_standard_output(const char *path);

/* A regular file with all of a stream's bytes, for you to close; or -1, with errno set. After a
 * peek, the next call gets the same bytes, as every call does for standard input. */
int spool_input(const char *path, bool only_peeks);

/* An empty spool, for you to close; or -1, with errno set. */
int spool_create(void);

/* Copies a spool to an output stream, or sets errno. */
bool spool_send(int spool, const char *path);

/* Where spools are. */
const char *spool_folder(void);

#endif
