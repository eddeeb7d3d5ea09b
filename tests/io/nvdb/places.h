/* Where the payload begins in the file of one grid with no name, and places in a float buffer. */
#ifndef TEST_IO_NVDB_PLACES_H
#define TEST_IO_NVDB_PLACES_H

enum {
    NVDB_PAYLOAD = 16 + 176 + 1,
    NVDB_TREE = 672,
    NVDB_ROOT = 736,
    NVDB_ROOT_SIZE = 64,
    NVDB_ENTRY_SIZE = 32,
    NVDB_UPPER_SIZE = 270400,
    NVDB_LOWER_SIZE = 33856,
    NVDB_LEAF_SIZE = 2144
};

#endif
