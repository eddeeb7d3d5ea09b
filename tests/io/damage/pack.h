/* A zip archive from text in which each part is a name, a line break and its contents, with form
 * feeds between parts. The fuzzer changes such text, since a checksum would stop any other change.
 */
#ifndef TEST_IO_DAMAGE_PACK_H
#define TEST_IO_DAMAGE_PACK_H

#include <stdint.h>
#include <string.h>
#include <zlib.h>

enum { MOST_PACKED_PARTS = 16, LONGEST_PACKED_NAME = 64 };

/* The most that packing adds to the text's size. */
enum { PACKING_BYTES = 22 + MOST_PACKED_PARTS * (76 + LONGEST_PACKED_NAME) };

static inline uint8_t *pack_words(uint8_t *at, const uint32_t *words, size_t bytes)
{
    return mempcpy(at, words, bytes);
}

#define PACK(at, ...) pack_words(at, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

/* Returns the archive's size. */
static inline size_t pack_parts(const char *text, size_t size, uint8_t *zip)
{
    uint8_t directory[PACKING_BYTES], *entry = directory, *at = zip;
    uint32_t count = 0;
    for (const char *end = text + size; text < end && count < MOST_PACKED_PARTS; count++) {
        const char *stop = memchr(text, '\f', (size_t)(end - text));
        stop = stop ? stop : end;
        const char *body = memchr(text, '\n', (size_t)(stop - text));
        uint32_t name = body && body - text <= LONGEST_PACKED_NAME ? (uint32_t)(body - text) : 0;
        body = name ? body + 1 : text;
        uint32_t length = (uint32_t)(stop - body), offset = (uint32_t)(at - zip);
        uint32_t sum = (uint32_t)crc32(0, (const Bytef *)body, length);
        /* The fields that are skipped by halves are the version, flags, method, time and date. */
        at = PACK(PACK(at, 0x04034B50, 20, 0, 0) - 2, sum, length, length, name);
        at = mempcpy(mempcpy(at, text, name), body, length);
        entry = PACK(entry, 0x02014B50, 20 << 16, 0, 0, sum, length, length, name, 0, 0, 0) - 2;
        entry = mempcpy(PACK(entry, offset), text, name);
        text = stop + (stop < end);
    }
    uint32_t start = (uint32_t)(at - zip), listed = (uint32_t)(entry - directory);
    at = PACK(mempcpy(at, directory, listed), 0x06054B50, 0, count << 16 | count, listed, start);
    memset(at, 0, 2);
    return (size_t)(at + 2 - zip);
}

#endif
