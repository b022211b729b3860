//! The identifiers that the engine reserves in GLSL, and the layout of instance data.
//!
//! The front ends, the linker and the device share these names. All of them start with [`RESERVED_PREFIX`],
//! which the front ends remove from users' identifiers, so they never collide with user code.

/// The prefix of every identifier in this module.
pub(crate) const RESERVED_PREFIX: &str = "ail_";

// What a template defines or calls.

/// `void ()`: the body of a template stage. The linker's `main` calls it once.
pub(crate) const ENTRY_POINT: &str = "ail_main";
/// `void ()`: defined by the linker, and called by a geometry stage before each `EmitVertex()`.
pub(crate) const BEFORE_EMIT: &str = "ail_before_emit";
/// `void ()`: defined by the linker, and called at the start of a tessellation control stage's `main`. That stage keeps
/// its own `main`, because GLSL allows `barrier()` nowhere else, and its entry point only precedes it.
pub(crate) const BEFORE_MAIN: &str = "ail_before_main";
/// `void ()`: likewise, called at the end of that `main`.
pub(crate) const AFTER_MAIN: &str = "ail_after_main";
/// The fragment outputs by location. OpenGL 3.3 guarantees eight.
pub(crate) const COLOR_OUTPUTS: [&str; 8] = [
    "ail_color_0",
    "ail_color_1",
    "ail_color_2",
    "ail_color_3",
    "ail_color_4",
    "ail_color_5",
    "ail_color_6",
    "ail_color_7",
];

// What the device binds for a draw.

/// `samplerBuffer`: the instance data of every node, in `vec4` rows.
pub(crate) const INSTANCE_BUFFER: &str = "ail_instance_buffer";
/// `isamplerBuffer`: for each drawn instance, the index of its first row in [`INSTANCE_BUFFER`]. The
/// entries of nodes that have an instance count are preceded by that count, and each serves that many instances.
pub(crate) const INSTANCE_OFFSETS: &str = "ail_instance_offsets";
/// `int`: the index in [`INSTANCE_OFFSETS`] of the draw's first instance.
pub(crate) const FIRST_INSTANCE: &str = "ail_first_instance";
/// `sampler2D`: morph offsets, indexed by vertex, then morph target, then morphed column, in rows of
/// [`MORPH_ROW_LENGTH`]. A buffer texture is only guaranteed 65,536 texels.
pub(crate) const MORPH_BUFFER: &str = "ail_morph_buffer";
/// The number of texels in each full row of [`MORPH_BUFFER`]. Every OpenGL 3.3 GPU supports this width.
pub(crate) const MORPH_ROW_LENGTH: usize = 8192;
/// `samplerBuffer`: the shadows, lights and light clusters of the view, in `vec4` rows.
pub(crate) const LIGHT_BUFFER: &str = "ail_light_buffer";
/// `sampler2DShadow`: the atlas of automatic shadow maps. `Library::ShadowAtlas` declares it.
pub(crate) const SHADOW_ATLAS: &str = "ail_shadow_atlas";
/// The shader input that is set on every caster of automatic shadows. A blended one then covers texels by its alpha.
pub(crate) const DITHERED_ALPHA_INPUT: &str = "ail_dithered_alpha";
/// `int`: the `gl_VertexID` of the mesh's first vertex.
pub(crate) const BASE_VERTEX: &str = "ail_base_vertex";
/// `int`: the entry of [`INSTANCE_OFFSETS`] as a per-instance vertex attribute. Unlike `gl_InstanceID`, it includes the
/// base instance of each command in a multi-draw call.
pub(crate) const INSTANCE_OFFSET_ATTRIBUTE: &str = "ail_in_instance_offset";
/// Followed by N, the vertex attribute of mesh column N.
pub(crate) const VERTEX_ATTRIBUTE_PREFIX: &str = "ail_in_";

// The layout of one node's instance data: its model-to-world matrix, then the program's instance fields, then the
// layers of its textures that are in arrays.

/// The number of `vec4` rows in an affine matrix, whose constant last row is not stored.
pub(crate) const AFFINE_ROW_COUNT: usize = 3;
/// The first row of the model-to-world matrix.
pub(crate) const MODEL_MATRIX_ROW: usize = 0;
/// The rows of the model-to-world matrix: an affine matrix, then the rounding error of its translation.
pub(crate) const MODEL_MATRIX_ROW_COUNT: usize = AFFINE_ROW_COUNT + 1;
/// The first row of the instance fields.
pub(crate) const FIRST_FIELD_ROW: usize = MODEL_MATRIX_ROW + MODEL_MATRIX_ROW_COUNT;

// Shader inputs and mesh columns that the 2D layer sets.

/// The shader input that is set on every node of a 2D layer.
pub(crate) const PIXEL_SPACE_INPUT: &str = "ail_pixels";
/// The shader input that is set on a 2D draw of at most four vertices.
pub(crate) const SMALL_DRAW_INPUT: &str = "ail_small_draw";
/// The `vec4[2]` shader input that transforms the unit square shared by all sprites: the origin and size of its
/// positions, then those of its texture coordinates. It applies to meshes that have [`SPRITE_COLUMN`].
pub(crate) const SPRITE_FRAME_INPUT: &str = "ail_sprite_frame";
/// The column that identifies the sprites' unit square.
pub(crate) const SPRITE_COLUMN: &str = "ail_sprite";

/// Identifiers that a particle emitter, the linker and the device share.
pub(crate) mod particles {
    /// The shader input that holds an emitter's data texture.
    pub(crate) const DATA_INPUT: &str = "ail_particle_data";
    /// The shader input that holds the distance over which soft particles fade.
    pub(crate) const SOFTNESS_INPUT: &str = "ail_particle_softness";
    /// The column that identifies the card of sprite particles.
    pub(crate) const SPRITE_COLUMN: &str = "ail_particle_sprite";
    /// The column that identifies the mesh of mesh particles.
    pub(crate) const MESH_COLUMN: &str = "ail_particle_mesh";
    /// The column that identifies the strip of trails.
    pub(crate) const TRAIL_COLUMN: &str = "ail_particle_trail";
    /// `sampler2D`: a copy of the pass's depth buffer, which the device binds.
    pub(crate) const SCENE_DEPTH: &str = "ail_scene_depth";
    /// `float`: 0 if there is no such copy, 1 if it has OpenGL's convention, and -1 if it is reversed.
    pub(crate) const SCENE_DEPTH_SIGN: &str = "ail_scene_depth_sign";
}

/// Identifiers that the GLSL front end writes.
pub(crate) mod front_end {
    /// Prepended to a user identifier that would collide with a built-in or reserved one.
    pub(crate) const ESCAPE_PREFIX: &str = "ail_own_";
    /// Followed by N, the function that runs the Nth non-constant global initialiser.
    pub(crate) const INITIALIZER_PREFIX: &str = "ail_initialise_";
    /// Followed by a variable's name, the name given to its anonymous struct type.
    pub(crate) const ANONYMOUS_TYPE_PREFIX: &str = "ail_type_of_";
    /// Followed by N, a parameter that holds one member or element of a user's uniform.
    pub(crate) const UNIFORM_LEAF_PREFIX: &str = "ail_leaf_";
    /// `void ()`: replaces `EmitVertex`, and copies the outputs first.
    pub(crate) const EMIT_VERTEX: &str = "ail_emit";
    /// The interface block that carries the compatibility profile's varyings.
    pub(crate) const LEGACY_BLOCK: &str = "ail_Legacy";
    /// The instance name of [`LEGACY_BLOCK`] as an input.
    pub(crate) const LEGACY_INPUTS: &str = "ail_legacy_in";
    /// The instance name of [`LEGACY_BLOCK`] as an output.
    pub(crate) const LEGACY_OUTPUTS: &str = "ail_legacy_out";
}

/// Identifiers that the linker's prologue and epilogue declare.
pub(crate) mod prologue {
    /// `vec4`: the flat colour, which replaces the `color` column.
    pub(crate) const FLAT_COLOR: &str = "ail_flat_color";
    /// `float`: the reference value of the alpha test.
    pub(crate) const ALPHA_REFERENCE: &str = "ail_alpha_reference";
    /// `vec2`: the exclusive minimum and the inclusive maximum of the alpha that a draw keeps.
    pub(crate) const ALPHA_RANGE: &str = "ail_alpha_range";
    /// `bool`: a uniform that is never set, so it is always false although the driver cannot know that.
    pub(crate) const ALWAYS_FALSE: &str = "ail_always_false";
    /// Followed by N, a uniform that cannot have its parameter's name.
    pub(crate) const UNIFORM_PREFIX: &str = "ail_uniform_";
    /// Followed by N, replaces an identifier that makes the name of a uniform too long for the device.
    pub(crate) const SHORT_NAME_PREFIX: &str = "ail_n";
    /// Followed by N, a sampler that cannot have its parameter's name.
    pub(crate) const SAMPLER_PREFIX: &str = "ail_sampler_";
    /// Followed by N, the `vec4` that holds the array layers of the node's layered textures from 4N on.
    pub(crate) const LAYERS_PREFIX: &str = "ail_layers_";
    /// Followed by N, a variant of a function that takes array layers in place of 2D textures.
    pub(crate) const LAYERED_FUNCTION_PREFIX: &str = "ail_layered_";
    /// Followed by N, the layer of parameter N of such a variant.
    pub(crate) const LAYER_PARAMETER_PREFIX: &str = "ail_layer_";
    /// Followed by N, a flat varying that carries a parameter to the fragment stage.
    pub(crate) const FLAT_VARYING_PREFIX: &str = "ail_flat_";
    /// Followed by N, mesh column N as a `vec4`, which morphing and skinning modify.
    pub(crate) const COLUMN_PREFIX: &str = "ail_column_";
    /// Followed by a stage's index, the `int` varying in which it forwards [`INSTANCE_OFFSET`](super::library::INSTANCE_OFFSET).
    pub(crate) const INSTANCE_OFFSET_PREFIX: &str = "ail_instance_offset_";
    /// `int`: a macro for the instance count of each node in the draw.
    pub(crate) const INSTANCE_COUNT: &str = "ail_instance_count";
    /// `int`: the counter of a loop over array elements or morph targets.
    pub(crate) const LOOP_INDEX: &str = "ail_index";
    /// `float`: the weight of the current morph target.
    pub(crate) const MORPH_WEIGHT: &str = "ail_morph_weight";
    /// `int`: the first texel of the current vertex and morph target in the morph buffer.
    pub(crate) const MORPH_TEXEL: &str = "ail_morph_texel";
    /// `mat3x4`: the weighted sum of a vertex's joint matrices.
    pub(crate) const SKIN_MATRIX: &str = "ail_skin_matrix";
    /// `float`: the sum of a vertex's joint weights.
    pub(crate) const TOTAL_WEIGHT: &str = "ail_total_weight";
}

/// Identifiers that the files in `shaders/prologue` define and document.
pub(crate) mod library {
    pub(crate) const INSTANCE_OFFSET: &str = "ail_instance_offset";
    pub(crate) const FETCH_ROW: &str = "ail_fetch_row";
    pub(crate) const FETCH_INTEGERS: &str = "ail_fetch_integers";
    pub(crate) const FETCH_MATRIX: &str = "ail_fetch_matrix";
    pub(crate) const FETCH_TRANSPOSED: &str = "ail_fetch_transposed";
    pub(crate) const FETCH_AFFINE: &str = "ail_fetch_affine";
    pub(crate) const FETCH_RELATIVE_AFFINE: &str = "ail_fetch_relative_affine";
    pub(crate) const FETCH_JOINT: &str = "ail_fetch_joint";
    pub(crate) const PROJECT_COORDINATES: &str = "ail_project_coordinates";
    pub(crate) const FETCH_SCALE: &str = "ail_fetch_scale";
    pub(crate) const INVERT_AFFINE: &str = "ail_invert_affine";
    pub(crate) const TRANSFORM_LIGHT: &str = "ail_transform_light";
    pub(crate) const ACCUMULATE_JOINT: &str = "ail_accumulate_joint";
    pub(crate) const NORMALIZE_SKIN: &str = "ail_normalize_skin";
    pub(crate) const SKIN_POINT: &str = "ail_skin_point";
    pub(crate) const SKIN_NORMAL: &str = "ail_skin_normal";
    pub(crate) const SKIN_DIRECTION: &str = "ail_skin_direction";
    pub(crate) const DEPTH_MAPPING: &str = "ail_depth_mapping";
    pub(crate) const WINDOW_DEPTH_MAPPING: &str = "ail_window_depth_mapping";
    pub(crate) const REVERSE_CLIP_DEPTH: &str = "ail_reverse_clip_depth";
    pub(crate) const ENCODE_FRAG_DEPTH: &str = "ail_encode_frag_depth";
    pub(crate) const INVERT_TONE_MAP: &str = "ail_invert_tone_map";
}
