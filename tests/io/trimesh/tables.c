/* A table of points gives the right columns and every row, or an error. */
#include "trimeshes.h"

typedef struct sample {
    const char *text, *columns;
} sample;

static vxs_status try_table(const char *path, const sample *table, vxs_device_mesh *device_mesh,
                            vxs_trimesh_data *data)
{
    test_context("%s", table->text);
    test_save(path, table->text, strlen(table->text));
    return test_try_trimesh_with(path, device_mesh,
                                 &SIZED(vxs_read_options, .columns = table->columns), data);
}

static void check_points(const char *path, const sample *table, vxs_device_mesh *device_mesh)
{
    static const float positions[] = {1.5F, 2.5F, 3.5F, 4.5F, 5.5F, -6.5F};
    vxs_trimesh_data data = {0};
    CHECK_OK(try_table(path, table, device_mesh, &data));
    test_check_same_data(&data,
                         &SIZED(vxs_trimesh_data, .vertex_count = 2, .positions = positions));
    CHECK_STRING(test_take_warning(), "");
}

#define BLANKS(first, second) first "1.5 2.5 3.5\n" second "4.5 5.5 -6.5\n"
#define COMMAS(first, second) first "1.5,2.5,3.5\n" second "4.5,5.5,-6.5\n"
#define TABS(first, second) first "1.5\t2.5\t3.5\n" second "4.5\t5.5\t-6.5\n"

static void certain_columns_are_read(void)
{
    static const sample samples[] = {
        {"name\tx\ty\tz\n" TABS("Point 1\t", "Point 2\t"), NULL},
        {"\tx\ty\tz\n" TABS("0\t", "1\t"), NULL},
        {",x,y,z\n" COMMAS("0,", "1,"), NULL},
        {"#,x,y,z\n" COMMAS("1,", "2,"), NULL},
        {"Point #,X (m),Y (m),Z (m)\n" COMMAS("1,", "2,"), NULL},
        {"\"x\" \"y\" \"z\"\n" BLANKS("\"1\" ", "\"2\" "), NULL},
        {"x y z\n" BLANKS("a ", "b "), NULL},
        {"z_um,y_um,x_um\n3.5,2.5,1.5\n-6.5,5.5,4.5\n", NULL},
        {"#\tz\ty\tx\n3.5\t2.5\t1.5\n-6.5\t5.5\t4.5\n", NULL},
        {"x,y,z\nm,m,m\n" COMMAS("", ""), NULL},
        {"x y z\n------\n" BLANKS("", ""), NULL},
        {"x|y|z\n1.5|2.5|3.5\n4.5|5.5|-6.5\n", NULL},
        {"note,x,y,z\n" COMMAS("\"a; \"\"b\"\", c\",", "5\" nail,"), NULL},
        {"note,x,y,z\n" COMMAS("\"two\nlines\",", "Gate #2,"), NULL},
        {"name,x,y,z\n" COMMAS("#1,", "# gone\n#2,"), NULL},
        {COMMAS("#1,", "B,"), NULL},
        {COMMAS("#1,", "#2,"), NULL},
        {BLANKS("#7 8 9\n", "#7 8 9\n"), NULL},
        {"x,y,z,time\n1.5,2.5,3.5,2024-01-02 10:00:00\n4.5,5.5,-6.5,2024-01-02 10:00:01\n", NULL},
        {"x y z time\n1.5 2.5 3.5 2024-01-02 10:00:00\n4.5 5.5 -6.5 2024-01-02 10:00:01\n", NULL},
        {"time,x,y,z\n" COMMAS("2024-01-02 10:00,", "2024-01-02 10:01,"), NULL},
        {"Scan 12 05 2024\nby Ann\n" BLANKS("", ""), NULL},
        {"Scan 12 05 2024\nid x y z\n" BLANKS("1 ", "2 "), NULL},
        {"Made 2024-01-02 10:00\n" BLANKS("", ""), NULL},
        {"a b c\n" BLANKS("", ""), NULL},
        {"2\nenergy -76.4 step 3\n" BLANKS("O ", "H "), NULL},
        {"1.5\t2.5 3.5\n4.5  5.5\t\t-6.5\n", NULL},
        {"Tree # (tag),x,y,z\n" COMMAS("7,", "3,"), NULL},
        {"Cell, # of spots,x,y,z\n" COMMAS("Tree # 5,7,", "B,3,"), NULL},
        {"x,y,z # in metres\n1.5,2.5,3.5 # a, b\n4.5,5.5,-6.5\n", NULL},
        {"x y z # in metres\n1.5 2.5 3.5 # 7\n4.5 5.5 -6.5\n", NULL},
        {"\t1.5\t\t2.5\t\t3.5\n\t4.5\t\t5.5\t\t-6.5\n", NULL},
        {"posX,posY,posZ\n" COMMAS("", ""), NULL},
        {"# N = 2\n" BLANKS("", ""), NULL},
        {"name,x,y,z\n" COMMAS("\"# 1\",", "\"% cover\","), NULL},
        {"ID Lon Lat Height\n" BLANKS("1 ", "2 "), "2,3,4"},
        {"ID Lon Lat Height\n" BLANKS("1 ", "2 "), "lon, LAT,4"},
        {"H (m),b,a\n3.5,2.5,1.5\n-6.5,5.5,4.5\n", "a,b,H (m)"},
        {"x,y,z\n3.5,2.5,1.5\n-6.5,5.5,4.5\n", "3,2,1"},
        {BLANKS("Point 1 ", "Point 2 "), "3,4,5"},
        {COMMAS("A,", "2,"), "2,3,4"},
    };
    static const char *const paths[] = {"a.xyz", "a.csv", "a.tsv"};
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (size_t i = 0; i < TEST_COUNT(samples); i++) {
        check_points(paths[i % TEST_COUNT(paths)], &samples[i], device_mesh);
    }
}

static void doubt_is_an_error(void)
{
    static const struct {
        sample table;
        const char *words;
    } cases[] = {
        {{"ID Lon Lat Height\n" BLANKS("1 ", "2 "), NULL}, "columns="},
        {{"# ID Lon Lat Height\n" BLANKS("9 ", "2 "), NULL}, "columns="},
        {{"ID Lon Lat Height\n-----\n" BLANKS("9 ", "2 "), NULL}, "columns="},
        {{"2\nID Lon Lat Height\n" BLANKS("9 ", "2 "), NULL}, "columns="},
        {{"Point ID E N H\n" BLANKS("9 ", "2 "), NULL}, "columns="},
        {{"Point ID x y z i\n9 1.5 2.5 3.5 7\n", NULL}, "columns="},
        {{"# id x y z\n9 1.5 2.5 3.5 7\n", NULL}, "columns="},
        {{"x y z\n" BLANKS("9 ", "2 "), NULL}, "columns="},
        {{BLANKS("1 ", "2 "), NULL}, "columns="},
        {{COMMAS("1001,", "1005,"), NULL}, "columns="},
        {{BLANKS("Point 1 ", "Point 2 "), NULL}, "columns="},
        {{"Scan 12 05 2024\n" BLANKS("9.5 ", "2.5 "), NULL}, "columns="},
        {{"pos_z,pos_y,pos_x\n" COMMAS("", ""), NULL}, "columns="},
        {{"lat,lon,height\n" COMMAS("", ""), NULL}, "columns="},
        {{"posZ,posY,posX\n" COMMAS("", ""), NULL}, "columns="},
        {{"ZM YM XM\n" BLANKS("", ""), NULL}, "columns="},
        {{"# N E Z\n" BLANKS("", ""), NULL}, "columns="},
        {{"ID PosX PosY\n" BLANKS("", ""), NULL}, "columns="},
        {{"axis-0,axis-1,axis-2\n" COMMAS("", ""), NULL}, "columns="},
        {{"a\tb\tc\n" TABS("", ""), NULL}, "columns="},
        {{BLANKS("0.0e+00 ", "1.0e+00 "), NULL}, "columns="},
        {{COMMAS("100,", "50,"), NULL}, "columns="},
        {{"0,1,2\n" COMMAS("", ""), NULL}, "line 1: this may be a point or a header"},
        {{",0,1,2\n" COMMAS("0,", "1,"), "2,3,4"}, "line 1: this may be a point or a header"},
        {{"1.5\t\t3.5\t9\n4.5\t5.5\t6.5\t\n", NULL}, "line 2: a number is missing"},
        {{"1.5\t2.5\t3.5\t\n4.5\t\t6.5\t9\n", NULL}, "line 2: a number is missing"},
        {{"X;Y;Z;I\n1.234;2.345;12;0,5\n", NULL}, "both decimal commas and decimal points"},
        {{"x,x,y,z\n" COMMAS("9,", "2,"), NULL}, "columns="},
        {{"x,y,z\n" COMMAS("", ""), "a,b,c"}, "columns="},
        {{COMMAS("", ""), "1,2,4"}, "line 1: a number is missing: column 4 is empty or absent"},
        {{"A 1 x 3\n" BLANKS("B ", "C "), NULL}, "line 1: \"x\" is not a number"},
        {{"1m 2m 3m\n" BLANKS("", ""), NULL}, "line 1: \"1m\" is not a number"},
        {{"1 234,5;2 345,5;3\n1,5;2;3\n", NULL}, "line 1: \"1 234,5\" is not a number"},
        {{"x,y,z\nNA,NA,NA\n" COMMAS("", ""), NULL}, "line 2: \"NA\" is not a number"},
        {{"1,2,3\n4;5;6\n", NULL}, "line 2: \"4;5;6\" is not a number"},
        {{"x,y,z,note\n1,2,3,\"\n4,5,6,\"\n", NULL}, "line 2: a quote opens a cell"},
        {{"id,x,y,z\n" COMMAS("1,", "#2,"), NULL}, "line 3: \"#2\" may begin a comment or a row"},
        {{"name,x,y,z\n" COMMAS("A,", "Total,"), NULL}, "line 3: the row \"total\" seems to sum"},
    };
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        CHECK_ERROR(try_table("a.xyz", &cases[i].table, device_mesh, NULL), VXS_ERROR_FORMAT,
                    cases[i].words);
    }
}

static void a_labelled_row_is_never_a_comment_without_a_word(void)
{
    static const struct {
        const char *text;
        uint64_t points;
    } cases[] = {{"name,x,y,z\n" COMMAS("# 1,", "B,"), 1},
                 {"name,x,y,z\n" COMMAS("# 1,", "% 2,"), 0}};
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_trimesh_data data = {0};
        CHECK_OK(try_table("a.csv", &(sample){cases[i].text, NULL}, device_mesh, &data));
        CHECK_EQUAL(data.vertex_count, cases[i].points);
        CHECK(strstr(test_take_warning(), "line 2: the row \"# 1\""));
    }
}

static void leica_scans_are_counted_and_have_no_radii(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
#define FIRST "1.5 2.5 3.5 -1200 10 20 30\n"
#define SECOND "4.5 5.5 -6.5 7 10 20 30\n"
    check_points("a.pts", &(sample){"2\n" FIRST SECOND, NULL}, device_mesh);
    check_points("a.pts", &(sample){"1\n" FIRST "1\n" SECOND, NULL}, device_mesh);
    check_points("a.pts", &(sample){"1\n" FIRST "1\n4.5 5.5 -6.5 7\n", NULL}, device_mesh);
    CHECK_ERROR(try_table("a.pts", &(sample){"1\n" FIRST "2\n" SECOND, NULL}, device_mesh, NULL),
                VXS_ERROR_FORMAT, "truncated: it counts 3 points, but there are 2");
}

static void bad_columns_are_refused_without_a_file(void)
{
    static const char *const lists[] = {"", "1,2", "1,2,3,4", "0,1,2", "1,1,2", "a,A,b", "a,,b"};
    for (size_t i = 0; i < TEST_COUNT(lists); i++) {
        CHECK_ERROR(vxs_file_check_input("a.csv", &SIZED(vxs_read_options, .columns = lists[i])),
                    VXS_ERROR_ARGUMENT, "three different columns");
    }
    CHECK_ERROR(vxs_file_check_input("a.ply", &SIZED(vxs_read_options, .columns = "1,2,3")),
                VXS_ERROR_ARGUMENT, "takes no columns");
}

TEST_MAIN(TEST_PLAIN(certain_columns_are_read), TEST_PLAIN(doubt_is_an_error),
          TEST_PLAIN(a_labelled_row_is_never_a_comment_without_a_word),
          TEST_PLAIN(leica_scans_are_counted_and_have_no_radii),
          TEST_PLAIN(bad_columns_are_refused_without_a_file))
