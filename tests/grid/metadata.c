#include "../support/test.h"

#include <stdio.h>

static void set_text(vxs_metadata *metadata, const char *name, const char *text)
{
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){name, "string", text, strlen(text)}));
}

static const char *text_of(const vxs_metadata *metadata, const char *name)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, name);
    return entry ? entry->value : NULL;
}

static void an_empty_set_has_no_entries(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    vxs_metadata_remove(metadata, "absent");
    CHECK_EQUAL(vxs_metadata_count(metadata), 0);
    CHECK_EQUAL(vxs_metadata_count(NULL), 0);
    CHECK(!vxs_metadata_at(metadata, 0));
    CHECK(!vxs_metadata_find(metadata, "absent"));
}

static void entries_are_sorted_by_name(void)
{
    enum { COUNT = 300 };
    vxs_metadata *metadata = test_make_metadata(NULL);
    char name[16];
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "key%03d", i * 77 % COUNT);
        set_text(metadata, name, name);
    }
    CHECK_EQUAL(vxs_metadata_count(metadata), COUNT);
    for (unsigned i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "key%03u", i);
        CHECK_STRING(vxs_metadata_at(metadata, i)->name, name);
        CHECK_STRING(text_of(metadata, name), name);
    }
    CHECK(!vxs_metadata_at(metadata, COUNT));
    CHECK(!vxs_metadata_find(metadata, "key"));
}

static void entries_are_replaced_and_removed_by_name(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    set_text(metadata, "a", "first");
    set_text(metadata, "b", "second");
    set_text(metadata, "c", "third");
    int64_t number = -5;
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"c", "int64", &number, 8}));
    vxs_metadata_remove(metadata, "b");
    CHECK_EQUAL(vxs_metadata_count(metadata), 2);
    CHECK_STRING(text_of(metadata, "a"), "first");
    CHECK(!vxs_metadata_find(metadata, "b"));
    const vxs_metadata_entry *entry = vxs_metadata_at(metadata, 1);
    CHECK_STRING(entry->type, "int64");
    CHECK_EQUAL(entry->size, 8);
    CHECK_BYTES(entry->value, &number, 8);
}

static void any_bytes_are_kept_with_a_zero_after_them(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    char bytes[] = "a\0\xff!";
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"größe", "studio_blob", bytes, 3}));
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"empty", "string", NULL, 0}));
    memset(bytes, 0, sizeof bytes);
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, "größe");
    CHECK(entry);
    CHECK_STRING(entry->type, "studio_blob");
    CHECK_EQUAL(entry->size, 3);
    CHECK_BYTES(entry->value, "a\0\xff", 4);
    CHECK_STRING(text_of(metadata, "empty"), "");
}

static void a_copy_is_independent(void)
{
    vxs_metadata *original = test_make_metadata(NULL);
    set_text(original, "author", "one");
    vxs_metadata *copy = test_make_metadata(original);
    set_text(original, "author", "two");
    set_text(copy, "added", "three");
    CHECK_STRING(text_of(copy, "author"), "one");
    CHECK_EQUAL(vxs_metadata_count(original), 1);
}

static void a_set_accepts_its_own_entries(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    set_text(metadata, "name", "value");
    CHECK_OK(vxs_metadata_set(metadata, vxs_metadata_at(metadata, 0)));
    CHECK_STRING(text_of(metadata, "name"), "value");
    vxs_metadata_remove(metadata, vxs_metadata_at(metadata, 0)->name);
    CHECK_EQUAL(vxs_metadata_count(metadata), 0);
}

static void incomplete_entries_are_refused(void)
{
    static const vxs_metadata_entry bad[] = {
        {NULL, "string", "x", 1}, {"kept", NULL, "x", 1}, {"kept", "string", NULL, 1}};
    vxs_metadata *metadata = test_make_metadata(NULL);
    set_text(metadata, "kept", "as it was");
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        CHECK_ERROR(vxs_metadata_set(metadata, &bad[i]), VXS_ERROR_ARGUMENT, "");
        CHECK_STRING(text_of(metadata, "kept"), "as it was");
    }
}

TEST_MAIN(TEST_PLAIN(an_empty_set_has_no_entries), TEST_PLAIN(entries_are_sorted_by_name),
          TEST_PLAIN(entries_are_replaced_and_removed_by_name),
          TEST_PLAIN(any_bytes_are_kept_with_a_zero_after_them), TEST_PLAIN(a_copy_is_independent),
          TEST_PLAIN(a_set_accepts_its_own_entries), TEST_PLAIN(incomplete_entries_are_refused))
