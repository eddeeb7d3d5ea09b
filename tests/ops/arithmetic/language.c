#include "common.h"

#include <fenv.h>
#include <locale.h>
#include <stdio.h>

static vxs_grid *three(void)
{
    vxs_device_mesh_options options =
        SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .threads = 1);
    return test_one_voxel(test_make_device_mesh(&options), (vxs_coord){1, 2, 4}, 3);
}

static float value_of(const vxs_grid *grid, const char *text)
{
    return value_at(calculated(grid, text), (vxs_coord){1, 2, 4});
}

static void expressions_mean_what_they_say(void)
{
    static const struct {
        const char *text;
        float value;
    } cases[] = {{"v", 3},
                 {"1 + 2 * v", 7},
                 {"v - 2 - 1", 0},
                 {"12 / v / 2", 2},
                 {"-v ^ 2", -9},
                 {"2 ^ v ^ 2", 512},
                 {"2 ** -v", 0.125F},
                 {"-v % 2", 1},
                 {"+v - -v", 6},
                 {"!v + !!v * 2", 2},
                 {"v > 2 == 1", 1},
                 {"v >= 3 && v <= 3", 1},
                 {"1 || v && 0", 1},
                 {"v != 3 || v < 3", 0},
                 {"v < 0 ? 1 : v < 4 ? 2 : 3", 2},
                 {"v > 0 ? v > 5 ? 1 : 2 : 3", 2},
                 {"1 ? v : 0 / 0", 3},
                 {"i + 10 * j + 100 * k", 421},
                 {"x - y - z", -5},
                 {".5 + 1. + 2e1 + 25E-2", 21.75F},
                 {"\t v\r\n*\u00a02 ", 6},
                 {"min(9, v, 4) + max(1, 2, v)", 6},
                 {"clamp(v, 0, 1)", 1},
                 {"clamp(v, v + 1, v * v)", 4},
                 {"mix(1, 5, v / 4)", 4},
                 {"lerp(v * v, 0.1, 1)", 0.1F},
                 {"smoothstep(2, 6, v)", 0.15625F},
                 {"smoothstep(0, 1, v) + smoothstep(4, 5, v)", 1},
                 {"smin(v, 5, 4) + smin(v, 9, 4)", 5.75F},
                 {"smax(v, 3, 2) + smax(v, 3, 0)", 6.5F},
                 {"noise(i, j, k, 5) == noise(vec(1, 2, 4), 5)", 1},
                 {"noise(x, y, z) == noise(vec(x, y, z), -0)", 1},
                 {"hypot(v, 4, 12)", 13},
                 {"atan(v, -v) / pi", 0.75F},
                 {"length(vec(i, j, 2))", 3},
                 {"vec(1, v, 2).y", 3},
                 {"log10(1000) + log2(8 * v / v)", 6},
                 {"0.1 + 0.2 == 0.3", 1}};
    vxs_grid *grid = three();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        CHECK_EXACT(value_of(grid, cases[i].text), cases[i].value);
    }
}

static void check_fault(const char *text, uint32_t column, const char *words)
{
    vxs_expression *expression = NULL;
    uint32_t found = 0;
    char start[32];
    test_context("%.200s", text);
    CHECK_ERROR(vxs_expression_compile(text, &found, &expression), VXS_ERROR_ARGUMENT, words);
    CHECK(!expression && found);
    CHECK_EQUAL(found, column ? column : found);
    snprintf(start, sizeof start, "column %u: ", found);
    CHECK_BYTES(vxs_last_error(), start, strlen(start));
}

static void a_fault_has_its_column(void)
{
    static const struct {
        const char *text;
        uint32_t column;
        const char *words;
    } cases[] = {{"", 1, "ends"},
                 {"v + * 2", 5, "not '*'"},
                 {"(v + 1", 7, "')'"},
                 {"v + 1)", 6, "closes nothing"},
                 {"2v", 2, "an operator"},
                 {"1e", 2, "an operator"},
                 {"v * 0,5", 6, "0.5"},
                 {"v = 1", 3, "'=='"},
                 {"v ? 1", 6, "':'"},
                 {"0 < v < 1", 7, "do not chain"},
                 {"v & 1", 3, "'&&'"},
                 {"v @", 3, "'@'"},
                 {"v \u2212 1", 3, "minus"},
                 {"\u201cv\u201d", 1, "curly quote"},
                 {"\u00a0\u00a0v \u00d7 2", 5, "'*'"},
                 {"v \xff", 3, "ASCII"},
                 {"1 + sqr(v)", 5, "mean 'sqrt'"},
                 {"cso(v)", 1, "mean 'cos'"},
                 {"V", 1, "mean 'v'"},
                 {"ln(v)", 1, "mean 'log'"},
                 {"power(v, 2)", 1, "mean 'pow'"},
                 {"density", 1, "variables"},
                 {"1 + cbrt (v)", 5, "unknown function 'cbrt'"},
                 {"sin v", 5, "'('"},
                 {"1 + sin(v, 1)", 5, "1 argument"},
                 {"clamp(v, 1)", 1, "3 arguments"},
                 {"min(1,2,3,4,5,6,7,8,9,10)", 1, "from 2 to 8"},
                 {"1 + noise(x, y)", 5, "needs a point"},
                 {"noise(x, y, z, v)", 1, "seed"},
                 {"v + frame", 5, "--frames"},
                 {"v.w", 3, "x, y or z"},
                 {"x.y", 2, "needs a vector"},
                 {"v * 1e39", 5, "too large"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        check_fault(cases[i].text, cases[i].column, cases[i].words);
    }
}

/* The pieces may show their own number, with a '#'. */
static const char *repeated(const char *before, int count, const char *middle, const char *after)
{
    char *text = test_alloc((size_t)count + 1, strlen(before) + strlen(middle) + strlen(after) + 8);
    char *end = text;
    for (int i = 0; i <= 2 * count; i++) {
        for (const char *next = i < count ? before : i == count ? middle : after; *next; next++) {
            end += *next == '#' ? sprintf(end, "%d", i) : sprintf(end, "%c", *next);
        }
    }
    return text;
}

static void each_limit_is_reached_and_not_passed(void)
{
    vxs_grid *grid = three();
    CHECK_EXACT(value_of(grid, repeated("(", 32, "v", ")")), 3);
    check_fault(repeated("(", 33, "v", ")"), 33, "32 deep");
    check_fault(repeated("-", 4000, "v", ""), 33, "32 deep");
    check_fault(repeated("v^", 1000, "v", ""), 66, "32 deep");
    check_fault(repeated("v?1:", 1000, "v", ""), 130, "32 deep");
    CHECK_EXACT(value_of(grid, repeated("v*v-(", 32, "v", ")")), 3);
    CHECK_EXACT(value_of(grid, repeated("v+", 256, "v", "")), 771);
    check_fault(repeated("v+", 257, "v", ""), 0, "256 operations");
    check_fault(repeated("length(v*", 30, "v", ")"), 0, "256 operations");
    CHECK_EXACT(value_of(grid, repeated("1+", 2047, "1 ", "")), 2048);
    check_fault(repeated("1+", 2048, "1", ""), 4097, "4096 characters");
    CHECK_EXACT(value_of(grid, repeated("", 128, "v", "+#")), 24643);
    check_fault(repeated("", 129, "v", "+#"), 1, "128 different numbers");
    CHECK_EXACT(value_of(grid, repeated("abs(i+#)+", 32, "0", "")), 528);
    check_fault(repeated("abs(i+#)+", 33, "0", ""), 1, "32 different sums");
}

/* A full tree of choices holds the most partial results for its size. */
static void the_deepest_stack_is_right(void)
{
    enum { ROOM = 4096 };
    char *text = test_alloc(ROOM, 1);
    char *inner = test_alloc(ROOM, 1);
    snprintf(text, ROOM, "-v");
    for (int level = 0; level < 4; level++) {
        memcpy(inner, text, ROOM);
        CHECK(snprintf(text, ROOM, "mix(%s,%s+1,%s)", inner, inner, inner) < ROOM);
    }
    CHECK_EXACT(value_of(three(), text), -48);
}

static void the_callers_rounding_plays_no_part(void)
{
    vxs_grid *grid = three();
    float third = value_of(grid, "exp(1 / 3) * 0.1");
    fesetround(FE_UPWARD);
    float found = value_of(grid, "exp(1 / 3) * 0.1");
    fesetround(FE_TONEAREST);
    CHECK_EXACT(found, third);
}

static void a_locale_with_a_decimal_comma_plays_no_part(void)
{
    vxs_grid *grid = three();
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        test_skip("no German locale");
    }
    float found = value_of(grid, "v + 0.5");
    setlocale(LC_NUMERIC, "C");
    CHECK_EXACT(found, 3.5);
}

TEST_MAIN(TEST_PLAIN(expressions_mean_what_they_say), TEST_PLAIN(a_fault_has_its_column),
          TEST_PLAIN(each_limit_is_reached_and_not_passed), TEST_PLAIN(the_deepest_stack_is_right),
          TEST_PLAIN(the_callers_rounding_plays_no_part),
          TEST_PLAIN(a_locale_with_a_decimal_comma_plays_no_part))
