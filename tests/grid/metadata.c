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

static void check_entry(const vxs_metadata *metadata, const char *type, const void *value,
                        size_t size)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, "a");
    CHECK_STRING(entry->type, type);
    CHECK_EQUAL(entry->size, size);
    CHECK_BYTES(entry->value, value, size);
}

static void check_new_entry(const char *text, const char *type, const void *value, size_t size)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    test_context("%s", text);
    CHECK_OK(vxs_metadata_edit(metadata, "a", NULL, text));
    check_entry(metadata, type, value, size);
}

static void plain_numbers_are_recognised_and_the_rest_is_text(void)
{
    static const char *const texts[] = {
        "007", "0x10", "nan",  "inf",       "1e999", "1,000", "1.2.3", "1.",
        " 1",  "+1",   "1,2,", "1,2,3,4,5", "12e",   "yes",   "",      "123456789012345678901234"};
    check_new_entry("-24", "int32", &(int32_t){-24}, 4);
    check_new_entry("9007199254740993", "int64", &(int64_t){9007199254740993}, 8);
    check_new_entry("0.1", "double", &(double){0.1}, 8);
    check_new_entry("1e3", "double", &(double){1000}, 8);
    check_new_entry("1,-2,3", "vec3i", (int32_t[]){1, -2, 3}, 12);
    check_new_entry("0,-9.8", "vec2d", (double[]){0, -9.8}, 16);
    check_new_entry("true", "bool", &(bool){true}, 1);
    for (size_t i = 0; i < TEST_COUNT(texts); i++) {
        check_new_entry(texts[i], "string", texts[i], strlen(texts[i]));
    }
}

static void an_edited_entry_keeps_its_type(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_edit(metadata, "a", "float", "1"));
    CHECK_OK(vxs_metadata_edit(metadata, "a", NULL, "2"));
    CHECK_ERROR(vxs_metadata_edit(metadata, "a", NULL, "fast"), VXS_ERROR_ARGUMENT,
                "keeps its type");
    CHECK_ERROR(vxs_metadata_edit(metadata, "a", NULL, "1e40"), VXS_ERROR_ARGUMENT,
                "range of float");
    CHECK_ERROR(vxs_metadata_edit(metadata, "a", "int32", "3000000000"), VXS_ERROR_ARGUMENT,
                "range");
    check_entry(metadata, "float", &(float){2}, 4);
    CHECK_OK(vxs_metadata_edit(metadata, "a", "string", "1"));
    CHECK_OK(vxs_metadata_edit(metadata, "a", NULL, "2.50"));
    check_entry(metadata, "string", "2.50", 4);
    CHECK_OK(vxs_metadata_edit(metadata, "a", NULL, NULL));
    CHECK_EQUAL(vxs_metadata_count(metadata), 0);
}

static void entries_with_a_meaning_are_checked(void)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_ERROR(vxs_metadata_edit(metadata, "file_bbox_min", NULL, NULL), VXS_ERROR_ARGUMENT,
                "computed");
    CHECK_ERROR(vxs_metadata_edit(metadata, "class", NULL, "smoke"), VXS_ERROR_ARGUMENT,
                "level-set");
    CHECK_ERROR(vxs_metadata_edit(metadata, "name", "int32", "1"), VXS_ERROR_ARGUMENT, "always");
    CHECK_OK(vxs_metadata_edit(metadata, "is_local_space", NULL, "1"));
    CHECK_STRING(vxs_metadata_at(metadata, 0)->type, "bool");
}

TEST_MAIN(TEST_PLAIN(plain_numbers_are_recognised_and_the_rest_is_text),
          TEST_PLAIN(an_edited_entry_keeps_its_type),
          TEST_PLAIN(entries_with_a_meaning_are_checked), TEST_PLAIN(an_empty_set_has_no_entries),
          TEST_PLAIN(entries_are_sorted_by_name),
          TEST_PLAIN(entries_are_replaced_and_removed_by_name),
          TEST_PLAIN(any_bytes_are_kept_with_a_zero_after_them), TEST_PLAIN(a_copy_is_independent),
          TEST_PLAIN(a_set_accepts_its_own_entries), TEST_PLAIN(incomplete_entries_are_refused))
