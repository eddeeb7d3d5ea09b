/* The conventions of base.h, in every function that returns a status. */
#include "one_rank.h"

#include "../io/files.h"
#include "../support/faults.h"

#include <fcntl.h>
#include <unistd.h>

RELEASER(vxs_array)
RELEASER(vxs_device_mesh)
RELEASER(vxs_draft)
RELEASER(vxs_editor)
RELEASER(vxs_expression)
RELEASER(vxs_file)
RELEASER(vxs_metadata)
RELEASER(vxs_trimesh)

/* Keeps what a call puts in that place until the case ends. */
#define KEEP(type, place, ...) (CHECK_OK(__VA_ARGS__), test_defer(release_##type, place))

static const vxs_length voxel = {1, true};
static const vxs_box box = {{0, 0, 0}, {1, 1, 1}};
static const vxs_coord origin = {0, 0, 0};

static vxs_device_mesh *cpu;
static vxs_grid *ball, *fog, *wind, *integers, *foreign_ball, *foreign_wind;
static vxs_trimesh *surface, *wire, *aged;
static void *room; /* for any output */
enum { ROOM_BYTES = 1 << 20 };

#define CPU NEEDED(cpu)
#define ROOM NEEDED(room)
#define GRID NEEDED(fog)
#define FLOATS NEEDED(EITHER(fog, integers))
#define TRIMESH NEEDED(surface)
#define MEMORY AMONG(VXS_MEMORY_HOST)
#define DESC                                                                                       \
    OPTIONS(vxs_grid_desc, .type = AMONG(VXS_TYPE_FLOAT), .grid_class = AMONG(VXS_CLASS_FOG))
#define VECTORS NEEDED(is_wrong("it has one channel") ? fog : wind)
#define LEVEL_SET NEEDED(is_wrong("it is no level set") ? fog : ball)

static void make_inputs_of(bool is_empty)
{
    cpu = test_cpu(1);
    vxs_shape_options shape = SIZED(vxs_shape_options, .voxel_size = 1, .center = {8, 8, 8});
    ball = MAKE_GRID(vxs_shape_sphere, cpu, 3, &shape);
    if (is_empty) {
        vxs_grid_desc desc = test_grid_desc(ball);
        ball = MAKE_GRID(vxs_grid_from_voxels, cpu, &desc, &SIZED(vxs_voxels, .count = 0));
    }
    fog = MAKE_GRID(vxs_level_set_to_fog, ball, NULL);
    wind = MAKE_GRID(vxs_grid_gradient, fog, NULL);
    integers = MAKE_GRID(vxs_grid_cast, fog, VXS_TYPE_INT32, NULL);
    foreign_ball = MAKE_GRID(vxs_grid_copy, ball, test_cpu(1), NULL);
    foreign_wind = MAKE_GRID(vxs_grid_copy, wind, vxs_grid_device_mesh(foreign_ball), NULL);
    KEEP(vxs_trimesh, surface, vxs_grid_to_trimesh(ball, NULL, &surface));
    KEEP(vxs_trimesh, wire,
         vxs_trimesh_create(vxs_grid_device_mesh(ball),
                            &SIZED(vxs_trimesh_data, .vertex_count = 2,
                                   .positions = (float[]){0, 0, 0, 3, 0, 0}, .line_count = 1,
                                   .lines = &(vxs_line){.vertices = {0, 1}}),
                            &wire));
    KEEP(vxs_trimesh, aged,
         vxs_trimesh_set_attribute(wire, &SIZED(vxs_attribute, .name = "age"), (float[]){1, 2},
                                   VXS_MEMORY_HOST, &aged));
    room = test_alloc(ROOM_BYTES, 1);
}

static void make_inputs(void)
{
    make_inputs_of(false);
}

static void device_meshes_and_arrays(void)
{
    make_inputs();
#define ON_CPU                                                                                     \
    STRUCT(IS_KEPT, vxs_device_mesh_options, .backend = AMONG(VXS_BACKEND_CPU),                    \
           .placement = AMONG(VXS_PLACEMENT_AUTO), .reductions = AMONG(VXS_REDUCTIONS_AUTO))
    TRY(vxs_device_mesh_create(ON_CPU, MADE(vxs_device_mesh)));
    TRY(vxs_device_mesh_create_across(INPUT(vxs_transport, .rank = AMONG(0), .rank_count = 1,
                                            .machine_rank_count = 1, .reduce = NEEDED(reduce_alone),
                                            .exchange = NEEDED(exchange_alone)),
                                      ON_CPU, MADE(vxs_device_mesh)));
    TRY(vxs_device_mesh_agree(CPU, VXS_OK));
    TRY(vxs_device_mesh_describe(CPU, FILLED(vxs_device_mesh_info)));
    TRY(vxs_device_mesh_describe_device(CPU, AMONG(0), FILLED(vxs_device_info)));
    TRY(vxs_device_mesh_check_link(CPU, AMONG(0), AMONG(0), FILLED(vxs_link_info)));
    TRY(vxs_device_mesh_synchronize(CPU));
    TRY(vxs_device_mesh_barrier(CPU));
    TRY(vxs_device_mesh_trim(CPU));
    TRY(vxs_device_mesh_claim(CPU, 0));

    /* The CPU has no communicator, so this one has no sound call. */
    void *communicator = room;
    CHECK_ERROR(vxs_device_mesh_communicator(NULL, 0, &communicator), VXS_ERROR_ARGUMENT, "NULL");
    CHECK(!communicator);
    CHECK_ERROR(vxs_device_mesh_communicator(cpu, 0, NULL), VXS_ERROR_ARGUMENT, "NULL");

    vxs_array *array = test_make_array(cpu, 4, 4, NULL);
    vxs_array *other = test_make_array(cpu, 4, 4, NULL);
    vxs_array *foreign = test_make_array(vxs_grid_device_mesh(foreign_ball), 4, 4, NULL);
    TRY(vxs_array_create(CPU, 4, 4, OPTIONS(vxs_array_options, .counts = NULL), MADE(vxs_array)));
    TRY(vxs_array_segment(NEEDED(array), AMONG(0), FILLED(vxs_segment)));
    TRY(vxs_array_write(NEEDED(array), AMONG(0), 4, ROOM, MEMORY));
    TRY(vxs_array_read(NEEDED(array), AMONG(0), 4, ROOM, MEMORY));
    TRY(vxs_array_copy(NEEDED(array), NEEDED(EITHER(other, foreign))));
}

static void transforms_metadata_and_expressions(void)
{
    make_inputs();
    vxs_transform unit = vxs_transform_uniform(1);
    vxs_transform flat = vxs_transform_uniform(0);
#define TRANSFORM NEEDED(EITHER(&unit, &flat))
#define MOTION INPUT(vxs_motion, .translate = {0.5})
#define RESAMPLING                                                                                 \
    OPERATION_WITH(vxs_resample_options, .interpolation = AMONG(VXS_INTERPOLATION_TRILINEAR))
    TRY(vxs_transform_check(TRANSFORM));
    TRY(vxs_transform_cubic(TRANSFORM, voxel, ROOM));
    const vxs_length sides[3] = {voxel, voxel, voxel};
    TRY(vxs_transform_resized(TRANSFORM, NEEDED(sides), ROOM));
    TRY(vxs_transform_moved(TRANSFORM, MOTION, ROOM));
    TRY(vxs_grid_resample(GRID, TRANSFORM, RESAMPLING, MADE_GRID));
    TRY(vxs_grid_transform(GRID, MOTION, OPTIONAL(&unit), RESAMPLING, MADE_GRID));
    TRY(vxs_trimesh_transform(TRIMESH, MOTION, OPERATION(vxs_trimesh_transform_options),
                              MADE(vxs_trimesh)));
    TRY(vxs_trimesh_flip(TRIMESH, OPERATION(vxs_trimesh_transform_options), MADE(vxs_trimesh)));

    vxs_metadata *metadata = test_make_metadata(NULL);
    TRY(vxs_metadata_create(OPTIONAL(metadata), MADE(vxs_metadata)));
    TRY(vxs_metadata_set(NEEDED(metadata), NEEDED((&(vxs_metadata_entry){
                                               NEEDED("a"), NEEDED("string"), NEEDED("b"), 1}))));
    TRY(vxs_metadata_edit(NEEDED(metadata), NEEDED("a"), OPTIONAL("int32"), OPTIONAL("1")));
    TRY(vxs_grid_edit_metadata(GRID, NEEDED("a"), OPTIONAL("int32"), OPTIONAL("1"), MADE_GRID));

    vxs_expression *twice = NULL;
    KEEP(vxs_expression, twice, vxs_expression_compile("2 * v", NULL, &twice));
    TRY(vxs_expression_compile(NEEDED("v"), OPTIONAL(room), MADE(vxs_expression)));
    TRY(vxs_grid_calculate(FLOATS, NEEDED(twice), OPERATION(vxs_arithmetic_options), MADE_GRID));
    TRY(vxs_expression_compile_in(
        NEEDED("v"),
        OPTIONS(vxs_expression_scope, .grid_count = 1, .grids = NEEDED((const vxs_grid *[]){GRID})),
        OPTIONAL(room), MADE(vxs_expression)));
    TRY(vxs_grid_calculate_new(GRID, NEEDED(twice), NEEDED("new"),
                               OPERATION(vxs_arithmetic_options), MADE_GRID));
    vxs_expression *plane = NULL;
    KEEP(vxs_expression, plane, vxs_expression_compile("x - 2", NULL, &plane));
    TRY(vxs_level_set_from_expression(
        CPU, NEEDED(plane),
        STRUCT(HAS_PROGRESS, vxs_implicit_options, .voxel_size = 1, .max = {4, 4, 4}), MADE_GRID));
    TRY(vxs_grid_keep(FLOATS, NEEDED(twice), OPERATION(vxs_arithmetic_options), MADE_GRID));
    TRY(vxs_grid_combine(FLOATS, NEEDED(EITHER(wind, foreign_wind)), AMONG(VXS_ARITHMETIC_ADD),
                         OPERATION(vxs_arithmetic_options), MADE_GRID));
}

static vxs_draft *new_draft(void)
{
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_grid(fog, NULL, &draft));
    return draft;
}

static void building(void)
{
    make_inputs();
    const float values[VXS_LEAF_VOXELS] = {1};
#define DENSE STRUCT(HAS_PROGRESS, vxs_dense, .box = box, .memory = MEMORY)
    TRY(vxs_grid_from_voxels(
        CPU, DESC,
        STRUCT(HAS_PROGRESS, vxs_voxels, .count = 1, .coords = NEEDED(&origin), .memory = MEMORY),
        MADE_GRID));
    TRY(vxs_grid_from_dense(CPU, DESC, DENSE, NEEDED(values), MADE_GRID));
    const vxs_tensor square = {(void *)values, .axes = 2, .shape = {2, 2}, .strides = {2, 1}};
    const vxs_tensor turned = {room, .type = VXS_TYPE_INT16, .axes = 2, .shape = {2, 2},
                               .strides = {1, 2}};
    const vxs_tensor row = {room, .axes = 1, .shape = {2}, .strides = {1}};
    TRY(vxs_tensor_copy(CPU, NEEDED(&square), NEEDED(EITHER(&turned, &row)),
                        OPERATION(vxs_tensor_copy_options), OPTIONAL(&(bool){0})));
    TRY(vxs_grid_from_tensor(CPU, NEEDED(EITHER(&turned, &row)), OPERATION(vxs_from_tensor_options),
                             MADE_GRID));

    vxs_editor *editor = NULL;
    KEEP(vxs_editor, editor, vxs_editor_create(NULL, &editor));
    TRY(vxs_editor_create(DESC, MADE(vxs_editor)));
    TRY(vxs_editor_set_voxel(NEEDED(editor), origin, NEEDED(values), true));
    TRY(vxs_editor_fill_box(NEEDED(editor), box, NEEDED(values), true));
    TRY(vxs_editor_get_voxel(NEEDED(editor), origin, OPTIONAL(room), OPTIONAL(&(bool){0})));
    TRY(vxs_editor_to_grid(NEEDED(editor), CPU, OPERATION(vxs_to_grid_options), MADE_GRID));

    vxs_draft *draft = new_draft();
    test_defer(release_vxs_draft, draft);
    TRY(vxs_draft_from_layout(CPU, DESC,
                              INPUT(vxs_layout, .leaf_count = 1, .origins = NEEDED(&origin),
                                    .masks = NEEDED(&(vxs_mask){{1}})),
                              MADE(vxs_draft)));
    TRY(vxs_draft_from_grid(GRID, DESC, MADE(vxs_draft)));
    TRY(vxs_draft_write_values(NEEDED(draft), AMONG(0), AMONG(0), 1, NEEDED(values)));
    TRY(vxs_draft_segment(NEEDED(draft), AMONG(0), AMONG(0), FILLED(vxs_leaf_segment)));
    TRY(vxs_draft_commit(NEEDED(new_draft()), MADE_GRID));

    const double size[3] = {2, 2, 2};
#define SHAPE STRUCT(HAS_PROGRESS, vxs_shape_options, .voxel_size = 1, .center = {8, 8, 8})
    TRY(vxs_shape_sphere(CPU, 2, SHAPE, MADE_GRID));
    TRY(vxs_shape_box(CPU, NEEDED(size), SHAPE, MADE_GRID));
    TRY(vxs_shape_torus(CPU, 2, 1, SHAPE, MADE_GRID));
    TRY(vxs_shape_cylinder(CPU, NEEDED((double[3]){0}), NEEDED(size), 1, 2, SHAPE, MADE_GRID));
    TRY(vxs_shape_capsule(CPU, NEEDED(size), NEEDED(size), 1, SHAPE, MADE_GRID));
}

static void reading(void)
{
    make_inputs();
    void *more = test_alloc(ROOM_BYTES, 1);
    uint64_t count = 0;
    TRY(vxs_grid_describe(GRID, FILLED(vxs_grid_desc)));
    TRY(vxs_grid_segment(GRID, AMONG(0), AMONG(0), FILLED(vxs_segment)));
    TRY(vxs_grid_leaf_segments(GRID, AMONG(0), FILLED(vxs_segment), FILLED(vxs_segment)));
    TRY(vxs_grid_tensor_form(GRID, FILLED(vxs_tensor_form)));
    TRY(vxs_grid_border_fraction(GRID, ROOM));
    TRY(vxs_grid_validate(GRID));
    TRY(vxs_grid_statistics(GRID, FILLED(vxs_statistics)));
    TRY(vxs_grid_compare(FLOATS, NEEDED(EITHER(ball, foreign_ball)), FILLED(vxs_difference)));
    TRY(vxs_grid_get_voxels(GRID, 1, NEEDED(&origin), OPTIONAL(room), OPTIONAL(more), MEMORY));
    TRY(vxs_grid_to_dense(GRID, DENSE, OPTIONAL(room), OPTIONAL(more)));
    TRY(vxs_grid_to_voxels(GRID, EITHER(4096, 1), OPTIONAL(room), OPTIONAL(more), MEMORY,
                           NEEDED(&count)));
    TRY(vxs_grid_read_leaves(GRID, AMONG(0), 1, OPTIONAL(room), OPTIONAL(more)));
    TRY(vxs_grid_read_values(GRID, AMONG(0), AMONG(0), 1, ROOM));
    TRY(vxs_grid_read_tiles(GRID, 4096, OPTIONAL(room), OPTIONAL(more), NEEDED(&count)));

    const vxs_ray ray = {.direction = {1, 1, 1}, .t_max = 100};
    TRY(vxs_grid_sample(FLOATS, 1, NEEDED(&ray),
                        OPTIONS(vxs_sample_options, .memory = MEMORY,
                                .interpolation = AMONG(VXS_INTERPOLATION_TRILINEAR),
                                .point_type = AMONG(VXS_TYPE_FLOAT)),
                        OPTIONAL(room), OPTIONAL(more)));
    TRY(vxs_grid_cast_rays(FLOATS, 1, NEEDED(&ray),
                           OPTIONS(vxs_ray_options, .memory = MEMORY, .iso = EITHER(0, 1e39)),
                           ROOM));
    TRY(vxs_grid_motion_bounds(GRID, VECTORS, EITHER(0, 2), 1, OPERATION(vxs_motion_bounds_options),
                               MADE_GRID));
}

static void views(void)
{
    make_inputs();
    vxs_view view = {.struct_size = sizeof view};
    TRY(vxs_grid_acquire_view(GRID, AMONG(0), NULL, NEEDED(&view)));
    TRY(vxs_grid_release_view(GRID, AMONG(0), NULL));
    CHECK_ERROR(vxs_grid_release_view(fog, 0, NULL), VXS_ERROR_ARGUMENT, "no view");

    vxs_grid *codes = MAKE_GRID(vxs_grid_quantize, fog, VXS_QUANTIZE_8, NULL);
    CHECK_EQUAL(vxs_grid_quantization(codes), VXS_QUANTIZE_8);
    CHECK_EQUAL(vxs_grid_quantization(NULL), VXS_QUANTIZE_NONE);

    CHECK(view.is_float);
    CHECK_OK(vxs_grid_acquire_view(integers, 0, NULL, &view));
    CHECK_OK(vxs_grid_release_view(integers, 0, NULL));
    CHECK(!view.is_float);

    view.struct_size = 0;
    CHECK_ERROR(vxs_grid_acquire_view(fog, 0, NULL, &view), VXS_ERROR_ARGUMENT, "struct_size");
    view.struct_size = sizeof view - sizeof(size_t);
    CHECK_ERROR(vxs_grid_acquire_view(fog, 0, NULL, &view), VXS_ERROR_ARGUMENT, "struct_size");
    view.struct_size = sizeof view + sizeof(size_t);
    CHECK_ERROR(vxs_grid_acquire_view(fog, 0, NULL, &view), VXS_ERROR_ARGUMENT, "recompile");
}

static void operate_on_grids(void)
{
    TRY(vxs_grid_relabel(GRID, OPTIONS(vxs_grid_desc, .grid_class = AMONG(VXS_CLASS_FOG)),
                         MADE_GRID));
    TRY(vxs_grid_copy(NEEDED(foreign_ball), CPU, OPERATION(vxs_copy_options), MADE_GRID));
    TRY(vxs_grid_cast(GRID, AMONG(VXS_TYPE_HALF), OPERATION(vxs_cast_options), MADE_GRID));
    TRY(vxs_grid_quantize(FLOATS, AMONG(VXS_QUANTIZE_8), OPERATION(vxs_quantize_options),
                          MADE_GRID));

#define FILTER                                                                                     \
    OPERATION_WITH(vxs_filter_options, .edge = AMONG(VXS_EDGE_BACKGROUND),                         \
                   .mask = EITHER(NULL, foreign_ball))
    TRY(vxs_grid_blur(FLOATS, voxel, FILTER, MADE_GRID));
    TRY(vxs_grid_mean(FLOATS, voxel, FILTER, MADE_GRID));
    TRY(vxs_grid_median(FLOATS, voxel, FILTER, MADE_GRID));
    TRY(vxs_grid_minimum(FLOATS, voxel, FILTER, MADE_GRID));
    TRY(vxs_grid_maximum(FLOATS, voxel, FILTER, MADE_GRID));
    TRY(vxs_grid_mips(GRID, 1, OPERATION(vxs_mips_options), MADE_GRID));
    TRY(vxs_frames_interpolate((vxs_frame){NEEDED((const vxs_grid *[]){NEEDED(fog)}), 1},
                               (vxs_frame){NEEDED((const vxs_grid *[]){NEEDED(fog)}), 1}, 1,
                               OPERATION_WITH(vxs_interpolate_options, .duration = &(double){0}),
                               MADE_GRID, ROOM));
    TRY(vxs_grid_advect(FLOATS, NEEDED(EITHER(wind, foreign_wind)), 1,
                        OPERATION(vxs_advect_options), MADE_GRID));

    const vxs_length min[3] = {voxel, voxel, voxel};
    const vxs_length max[3] = {{8, true}, {8, true}, {8, true}};
    uint64_t count = 0;
#define NEIGHBOURS(type) OPERATION_WITH(type, .neighbours = AMONG(6))
    TRY(vxs_grid_dilate(GRID, 1, NEIGHBOURS(vxs_morphology_options), MADE_GRID));
    TRY(vxs_grid_erode(GRID, 1, NEIGHBOURS(vxs_morphology_options), MADE_GRID));
    TRY(vxs_grid_extend(NEEDED(EITHER(fog, ball)), voxel, OPERATION(vxs_extend_options),
                        MADE_GRID));
    TRY(vxs_grid_prune(GRID, OPERATION(vxs_prune_options), MADE_GRID));
    TRY(vxs_grid_clip(GRID, NEEDED(min), NEEDED(max), OPERATION(vxs_clip_options), MADE_GRID));
    TRY(vxs_grid_components(GRID, NEIGHBOURS(vxs_components_options), 1, ROOM, NEEDED(&count)));
    TRY(vxs_grid_keep_components(GRID, NEIGHBOURS(vxs_components_options), MADE_GRID));
    TRY(vxs_grid_voxelize(GRID, OPERATION(vxs_voxelize_options), MADE_GRID));

    TRY(vxs_grid_gradient(FLOATS, OPERATION(vxs_gradient_options), MADE_GRID));
    TRY(vxs_grid_divergence(VECTORS, OPERATION(vxs_operator_options), MADE_GRID));
    TRY(vxs_grid_curl(VECTORS, OPERATION(vxs_operator_options), MADE_GRID));
    TRY(vxs_grid_laplacian(FLOATS, OPERATION(vxs_operator_options), MADE_GRID));
    TRY(vxs_grid_mean_curvature(FLOATS, OPERATION(vxs_operator_options), MADE_GRID));
    TRY(vxs_grid_magnitude(VECTORS, OPERATION(vxs_operator_options), MADE_GRID));
}

static void operate_on_level_sets(void)
{
#define SCHEME(type) OPERATION_WITH(type, .scheme = AMONG(VXS_SCHEME_WENO5))
#define SECOND NEEDED(is_wrong("it is no level set") ? fog : EITHER(ball, foreign_ball))
    TRY(vxs_level_set_redistance(LEVEL_SET, SCHEME(vxs_redistance_options), MADE_GRID));
    TRY(vxs_level_set_normalize(LEVEL_SET, SCHEME(vxs_normalize_options), MADE_GRID));
    TRY(vxs_level_set_combine(LEVEL_SET, SECOND, AMONG(VXS_CSG_UNION), OPERATION(vxs_csg_options),
                              MADE_GRID));
    TRY(vxs_level_set_combine_all(NEEDED(((const vxs_grid *[]){LEVEL_SET, ball, SECOND})), 3,
                                  AMONG(VXS_CSG_UNION), OPERATION(vxs_csg_options), MADE_GRID));
    TRY(vxs_level_set_offset(LEVEL_SET, voxel, OPERATION(vxs_offset_options), MADE_GRID));
    TRY(vxs_level_set_shell(LEVEL_SET, voxel,
                            OPERATION_WITH(vxs_shell_options, .side = AMONG(VXS_SHELL_IN)),
                            MADE_GRID));
    TRY(vxs_level_set_open(LEVEL_SET, voxel, OPERATION(vxs_offset_options), MADE_GRID));
    TRY(vxs_level_set_close(LEVEL_SET, voxel, OPERATION(vxs_offset_options), MADE_GRID));
    TRY(vxs_level_set_smooth(LEVEL_SET,
                             OPERATION_WITH(vxs_smooth_options,
                                            .method = AMONG(VXS_SMOOTH_CURVATURE),
                                            .mask = EITHER(NULL, foreign_ball)),
                             MADE_GRID));
    TRY(vxs_level_set_advect(LEVEL_SET,
                             INPUT(vxs_flow, .kind = AMONG(VXS_FLOW_VELOCITY),
                                   .field = NEEDED(EITHER(wind, foreign_wind))),
                             0.1, SCHEME(vxs_evolve_options), MADE_GRID));
    TRY(vxs_level_set_morph(LEVEL_SET, SECOND, 0.1, SCHEME(vxs_evolve_options), MADE_GRID));
    TRY(vxs_level_set_infill(LEVEL_SET, AMONG(VXS_INFILL_CUBIC), (vxs_length){9, true},
                             (vxs_length){3, true}, OPERATION(vxs_infill_options), MADE_GRID));
    TRY(vxs_level_set_closest_points(LEVEL_SET, OPERATION(vxs_closest_point_options), MADE_GRID));
    TRY(vxs_level_set_thickness(LEVEL_SET, OPERATION(vxs_thickness_options), MADE_GRID));
    TRY(vxs_level_set_count_pieces(LEVEL_SET, NEEDED(&(uint64_t){0}), NEEDED(&(uint64_t){0})));
    TRY(vxs_level_set_measure(LEVEL_SET, FILLED(vxs_level_set_measures)));
    TRY(vxs_level_set_to_fog(LEVEL_SET, OPERATION(vxs_fog_options), MADE_GRID));
}

/* Empty grids take the short ways out, which must follow the conventions too. */
static void operations(void)
{
    for (int is_empty = 0; is_empty < 2; is_empty++) {
        make_inputs_of(is_empty);
        operate_on_grids();
        operate_on_level_sets();
    }
}

static void surfaces_and_pictures(void)
{
    make_inputs();
    const float corners[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const uint32_t triangle[3] = {0, 1, 2};
#define BUFFER AMONG(VXS_TRIMESH_POSITIONS)
    TRY(vxs_trimesh_create(CPU,
                           INPUT(vxs_trimesh_data, .vertex_count = 3, .triangle_count = 1,
                                 .positions = NEEDED(corners), .triangles = NEEDED(triangle),
                                 .memory = MEMORY),
                           MADE(vxs_trimesh)));
    TRY(vxs_trimesh_describe(TRIMESH, FILLED(vxs_trimesh_info)));
    TRY(vxs_trimesh_read(TRIMESH, BUFFER, AMONG(0), 1, ROOM, MEMORY));
    TRY(vxs_trimesh_segment(TRIMESH, BUFFER, AMONG(0), FILLED(vxs_segment)));
    CHECK(vxs_trimesh_attribute_count(aged) == 1 && !vxs_trimesh_attribute_count(NULL));
    TRY(vxs_trimesh_find_attribute(NEEDED(aged), NEEDED("age"), NEEDED(&(size_t){0})));
    TRY(vxs_trimesh_describe_attribute(NEEDED(aged), AMONG(0), FILLED(vxs_attribute)));
    TRY(vxs_trimesh_read_attribute(NEEDED(aged), AMONG(0), AMONG(0), 1, ROOM, MEMORY));
    TRY(vxs_trimesh_attribute_segment(NEEDED(aged), AMONG(0), AMONG(0), FILLED(vxs_segment)));
    TRY(vxs_trimesh_set_attribute(NEEDED(aged), NEEDED(&SIZED(vxs_attribute, .name = "mass")), ROOM,
                                  MEMORY, MADE(vxs_trimesh)));
    TRY(vxs_trimesh_remove_attribute(NEEDED(aged), AMONG(0), MADE(vxs_trimesh)));
    TRY(vxs_trimesh_describe_labels(TRIMESH, FILLED(vxs_trimesh_labels)));
    TRY(vxs_trimesh_relabel(TRIMESH, NEEDED(&SIZED(vxs_trimesh_labels, .name = "spray")),
                            MADE(vxs_trimesh)));
    CHECK(strcmp(vxs_role_name(VXS_ROLE_COLOR), "color") == 0 && !vxs_role_name((vxs_role)99));
    TRY(vxs_trimesh_sample_grid(TRIMESH, GRID,
                                OPERATION_WITH(vxs_attribute_sampling_options, .name = "f"),
                                MADE(vxs_trimesh)));
    TRY(vxs_trimesh_copy(NEEDED(aged), CPU, OPERATION(vxs_copy_options), MADE(vxs_trimesh)));
    TRY(vxs_trimesh_join(NEEDED(((const vxs_trimesh *[]){aged, TRIMESH})), 2,
                         OPERATION(vxs_join_options), MADE(vxs_trimesh)));
    TRY(vxs_trimesh_measure(TRIMESH, FILLED(vxs_trimesh_measures)));
    TRY(vxs_trimesh_count_pieces(TRIMESH, NEEDED(&(uint64_t){0}), NEEDED(&(uint64_t){0})));

#define SDF(...) STRUCT(HAS_PROGRESS, vxs_sdf_options, .voxel_size = 2, __VA_ARGS__)
#define INSIDE(type) OPERATION_WITH(type, .inside = AMONG(VXS_INSIDE_DEFAULT))
    TRY(vxs_level_set_from_trimesh(TRIMESH, SDF(.fill = AMONG(VXS_FILL_WINDING)), MADE_GRID));
    TRY(vxs_level_set_from_lines(NEEDED(wire), SDF(.radius = {2, true}), MADE_GRID));
    TRY(vxs_trimesh_splat(NEEDED(aged), 1, NEEDED(&(const char *){"age"}),
                          STRUCT(HAS_PROGRESS, vxs_splat_options, .voxel_size = 1), MADE_GRID));
    TRY(vxs_level_set_from_points(TRIMESH, SDF(.radius = {2, true}), MADE_GRID));
    TRY(vxs_level_set_from_volume(FLOATS, INSIDE(vxs_iso_options), MADE_GRID));
    TRY(vxs_grid_to_trimesh(FLOATS, INSIDE(vxs_meshing_options), MADE(vxs_trimesh)));

    uint32_t width = 0;
    uint32_t height = 0;
#define PICTURE(uses, type, ...)                                                                   \
    STRUCT(uses, type, .width = 2, .height = 2, .format = AMONG(VXS_PIXEL_SRGB8), __VA_ARGS__)
    TRY(vxs_render_size(OPTIONS(vxs_render_options, .width = 2), NEEDED(&width), NEEDED(&height)));
    TRY(vxs_grid_render(GRID,
                        PICTURE(HAS_PROGRESS | IS_KEPT, vxs_render_options,
                                .inside = AMONG(VXS_INSIDE_DEFAULT),
                                .temperature = EITHER(NULL, foreign_ball)),
                        ROOM));
    TRY(vxs_grid_slice_size(GRID, OPTIONS(vxs_slice_options, .axis = AMONG(VXS_SLICE_Z)),
                            NEEDED(&width), NEEDED(&height)));
    TRY(vxs_grid_slice(
        GRID, PICTURE(HAS_PROGRESS | IS_KEPT, vxs_slice_options, .axis = AMONG(VXS_SLICE_Z)),
        ROOM));
    test_enter_folder();
    TRY(vxs_layers_check(NEEDED("#.png"), INPUT(vxs_layers_options, .step = voxel)));
    if (test_grid_statistics(ball).active_voxels) {
        TRY(vxs_level_set_write_layers(LEVEL_SET, NEEDED("#.png"),
                                       STRUCT(HAS_PROGRESS, vxs_layers_options, .step = voxel),
                                       OPTIONS(vxs_layers_info, .count = 0)));
    }
#ifdef HAVE_PNG
    TRY(vxs_image_write_png(NEEDED("a.png"), 1, 1, ROOM));
    TRY(vxs_image_write_png_with(
        NEEDED("a.png"), 1, 1, ROOM,
        STRUCT(HAS_DEFAULTS | HAS_PROGRESS, vxs_png_options, .descriptor = NULL)));
#endif
}

static vxs_bytes bytes;

/* A write to memory leaves bytes exactly if it succeeds. */
static vxs_status drop_bytes(vxs_status status)
{
    CHECK((bytes.data && bytes.size) == (status == VXS_OK));
    vxs_bytes_release(&bytes);
    return status;
}

static void files_and_buffers(void)
{
    make_inputs();
    test_enter_folder();
#define READING(uses) STRUCT(HAS_DEFAULTS | (uses), vxs_read_options, .axes = AMONG(VXS_AXES_XYZ))
#define WRITING(uses)                                                                              \
    STRUCT(HAS_DEFAULTS | (uses), vxs_write_options, .codec = AMONG(VXS_CODEC_DEFAULT),            \
           .half = AMONG(VXS_HALF_KEEP), .encoding = AMONG(VXS_ENCODING_DEFAULT),                  \
           .quantize = AMONG(VXS_QUANTIZE_NONE))
#define GRIDS NEEDED((vxs_grid *[]){GRID})
    TRY(vxs_file_format_holds(NEEDED("a.vdb"), ROOM));
    TRY(vxs_file_check_input(NEEDED("a.vdb"), READING(0)));
    TRY(vxs_file_check_output(NEEDED("a.vdb"), WRITING(0)));
    TRY(vxs_file_write_grids(NEEDED("a.vdb"), 1, GRIDS, WRITING(HAS_PROGRESS)));
    TRY(vxs_file_write_trimesh(NEEDED("a.ply"), TRIMESH, WRITING(HAS_PROGRESS)));
    TRY(drop_bytes(vxs_file_write_grids_memory(NEEDED(".vdb"), 1, GRIDS, WRITING(HAS_PROGRESS),
                                               NEEDED(&bytes))));
    TRY(drop_bytes(vxs_file_write_trimesh_memory(NEEDED(".ply"), TRIMESH, WRITING(HAS_PROGRESS),
                                                 NEEDED(&bytes))));

#define ENTRIES NEEDED(((vxs_file_entry[]){{.grid = GRID}, {.points = aged}}))
    TRY(vxs_file_write_entries(NEEDED("b.vdb"), 2, ENTRIES, WRITING(HAS_PROGRESS)));
    TRY(drop_bytes(vxs_file_write_entries_memory(NEEDED(".vdb"), 2, ENTRIES, WRITING(HAS_PROGRESS),
                                                 NEEDED(&bytes))));
    vxs_file *mixed = NULL;
    KEEP(vxs_file, mixed, vxs_file_open("b.vdb", &mixed));
    TRY(vxs_file_read_points(NEEDED(mixed), AMONG(1), NEEDED(cpu), READING(HAS_PROGRESS),
                             MADE(vxs_trimesh)));

    test_bytes saved = test_load("a.vdb");
    vxs_file *grids = NULL;
    vxs_file *triangles = NULL;
    KEEP(vxs_file, grids, vxs_file_open("a.vdb", &grids));
    KEEP(vxs_file, triangles, vxs_file_open("a.ply", &triangles));
    TRY(vxs_file_open(NEEDED("a.vdb"), MADE(vxs_file)));
    TRY(vxs_file_open_memory(NEEDED(".vdb"), saved.size, NEEDED(saved.data), MADE(vxs_file)));
    int descriptor = open("a.vdb", O_RDONLY);
    TRY(vxs_file_open_descriptor(NEEDED(".vdb"), descriptor, MADE(vxs_file)));
    close(descriptor);
    TRY(vxs_file_describe_grid(NEEDED(grids), AMONG(0), FILLED(vxs_file_grid_info)));
    TRY(vxs_file_read_grid(NEEDED(EITHER(grids, triangles)), AMONG(0), CPU, READING(HAS_PROGRESS),
                           MADE_GRID));
    TRY(vxs_file_find_grid(NEEDED(EITHER(grids, triangles)), NEEDED("sphere"), ROOM));
    TRY(vxs_file_read_named_grid(NEEDED(EITHER(grids, triangles)), NEEDED("sphere"), CPU,
                                 READING(HAS_PROGRESS), MADE_GRID));
    TRY(vxs_file_read_trimesh(NEEDED(EITHER(triangles, grids)), CPU, READING(HAS_PROGRESS),
                              MADE(vxs_trimesh)));

    size_t size = 0;
#define EXPORT(uses)                                                                               \
    STRUCT(HAS_DEFAULTS | (uses), vxs_to_nanovdb_options, .memory = MEMORY,                        \
           .quantize = AMONG(VXS_QUANTIZE_NONE))
    TRY(vxs_grid_nanovdb_size(GRID, EXPORT(0), NEEDED(&size)));
    TRY(vxs_grid_to_nanovdb(GRID, EXPORT(HAS_PROGRESS), EITHER(ROOM_BYTES, 1), ROOM));
    CHECK_OK(vxs_grid_nanovdb_size(fog, NULL, &size));
    CHECK_OK(vxs_grid_to_nanovdb(fog, NULL, size, room));
    TRY(vxs_grid_from_nanovdb(
        CPU, size, ROOM,
        OPERATION_WITH(vxs_from_nanovdb_options, .memory = MEMORY, .position = AMONG(0)),
        MADE_GRID));
}

TEST_MAIN(TEST_PLAIN(device_meshes_and_arrays), TEST_PLAIN(transforms_metadata_and_expressions),
          TEST_PLAIN(building), TEST_PLAIN(reading), TEST_PLAIN(views), TEST_PLAIN(operations),
          TEST_PLAIN(surfaces_and_pictures), TEST_PLAIN(files_and_buffers))
