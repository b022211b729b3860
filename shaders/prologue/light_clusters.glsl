// Finds and evaluates the lights that reach a point, from the buffer that `render/lights/view_lights.rs` writes.
//
// Positions and directions are in view space. Rows and cursors are passed as floats, as the buffer stores them, so that
// the Cg compiler can call these functions as built-ins. A light is five rows:
//
//   0  position, or direction towards a directional light    1 / range^2
//   1  colour                                                index among the render scene's lights
//   2  attenuation coefficients                              flags, with the shadow index from bit 4 on
//   3  axis, pointing towards the light                      cosine of the cutoff angle
//   4  specular colour                                       exponent or sharpness of the cone

const int ail_directional_flag = 1, ail_exponent_cone_flag = 2, ail_smooth_cone_flag = 4, ail_unrolled_flag = 8;

float ail_fetch_light_word(int word) {
    return ail_fetch_light_row(word >> 2)[word & 3];
}

// The candidate lights at `position`: the unbounded lights, then those of its cluster. A cursor runs from x up to w.
// The index of its word in the buffer is the cursor itself below y, and the cursor plus z from y on.
vec4 ail_find_lights(vec3 position) {
    vec4 point = vec4(position, 1.0), slice_terms = ail_fetch_light_row(3), max_cell = ail_fetch_light_row(4);
    vec2 tile = vec2(dot(ail_fetch_light_row(0), point), dot(ail_fetch_light_row(1), point))
        / max(dot(ail_fetch_light_row(2), point), 1e-20);
    float slice = slice_terms.z * log2(max(slice_terms.x * position.y + slice_terms.y, 1.0));
    // Clamping integers keeps the lookup within the grid even if `position` is not a number.
    ivec3 size = ivec3(max_cell.xyz) + 1, cell = clamp(ivec3(min(vec3(tile, slice), max_cell.xyz)), ivec3(0), size - 1);
    int offset_word = int(max_cell.w) + cell.x + size.x * (cell.y + size.y * cell.z);
    vec2 unbounded_words = ail_fetch_light_row(5).xy;
    float skipped_count = ail_fetch_light_word(offset_word) - unbounded_words.y;
    return vec4(unbounded_words, skipped_count, ail_fetch_light_word(offset_word + 1) - skipped_count);
}

// A scope's lights are runs of indices. x and y are the outermost run boundaries, and words z up to w hold the others.
vec4 ail_fetch_light_scope(float scope_index) {
    return ail_fetch_light_row(int(ail_fetch_light_row(5).z + scope_index));
}

bool ail_is_light_in_scope(float light_index, vec4 scope) {
    int low = int(scope.z), high = int(scope.w);
    while (low < high) {
        int middle = (low + high) >> 1;
        if (ail_fetch_light_word(middle) <= light_index) low = middle + 1;
        else high = middle;
    }
    return light_index >= scope.x && light_index < scope.y && ((low - int(scope.z)) & 1) == 0;
}

// The first row of the light at `cursor` in `list`, or 0 if `position` is out of its range or `scope` lacks it.
float ail_select_light(vec4 list, float cursor, vec4 scope, vec3 position) {
    float row = ail_fetch_light_word(int(cursor < list.y ? cursor : cursor + list.z));
    vec4 source = ail_fetch_light_row(int(row));
    vec3 offset = source.xyz - position;
    if (dot(offset, offset) * source.w >= 1.0) return 0.0;
    return ail_is_light_in_scope(ail_fetch_light_row(int(row) + 1).w, scope) ? row : 0.0;
}

int ail_fetch_light_flags(float row) {
    return int(ail_fetch_light_row(int(row) + 2).w);
}

// Whether generated shaders have separate code for the light, because it has a shadow map of its own.
bool ail_is_light_unrolled(float row) {
    return (ail_fetch_light_flags(row) & ail_unrolled_flag) != 0;
}

// The unit direction from `position` towards the light, and its attenuation by distance and angle in w.
vec4 ail_evaluate_light(float row, vec3 position) {
    vec4 source = ail_fetch_light_row(int(row));
    int flags = ail_fetch_light_flags(row);
    if ((flags & ail_directional_flag) != 0) return vec4(source.xyz, 1.0);
    vec4 light = ail_compute_incident_light(source, ail_fetch_light_row(int(row) + 2).xyz, position);
    if ((flags & (ail_exponent_cone_flag | ail_smooth_cone_flag)) != 0) {
        vec4 cone = ail_fetch_light_row(int(row) + 3);
        float falloff = ail_fetch_light_row(int(row) + 4).w;
        light.w *= (flags & ail_smooth_cone_flag) != 0 ? ail_compute_smooth_cone(cone, falloff, light.xyz)
                                                       : ail_compute_exponent_cone(cone, falloff, light.xyz);
    }
    return light;
}

// The light's visibility in the shadow atlas, from 0 to 1. `normal` is the unit geometric normal.
float ail_evaluate_shadow(float row, vec3 position, vec3 normal) {
    int shadow_index = ail_fetch_light_flags(row) >> 4;
    if (shadow_index == 0) return 1.0;
    return ail_sample_shadow(shadow_index, position, normal);
}

vec3 ail_fetch_light_color(float row) {
    return ail_fetch_light_row(int(row) + 1).rgb;
}

vec3 ail_fetch_light_specular(float row) {
    return ail_fetch_light_row(int(row) + 4).rgb;
}
