// Reads the instance data of the node being drawn. `row` is relative to its start.

uniform samplerBuffer ail_instance_buffer;
// The index of the node's first row in the instance buffer. `main` sets it.
int ail_instance_offset;

vec4 ail_fetch_row(int row) {
    return texelFetch(ail_instance_buffer, ail_instance_offset + row);
}

// A float cannot represent every 32-bit integer, so integers are stored as the sum of two rows.
ivec4 ail_fetch_integers(int row) {
    return ivec4(ail_fetch_row(row)) + ivec4(ail_fetch_row(row + 1));
}

// A matrix stored as four columns.
mat4 ail_fetch_matrix(int row) {
    return mat4(ail_fetch_row(row), ail_fetch_row(row + 1), ail_fetch_row(row + 2), ail_fetch_row(row + 3));
}

// A matrix stored as four rows.
mat4 ail_fetch_transposed(int row) {
    return transpose(ail_fetch_matrix(row));
}

// An affine matrix stored as three rows.
mat4 ail_fetch_affine(int row) {
    return transpose(mat4(ail_fetch_row(row), ail_fetch_row(row + 1), ail_fetch_row(row + 2), vec4(0.0, 0.0, 0.0, 1.0)));
}

// An affine matrix that is followed by the rounding error of its translation, with `origin` subtracted from that.
mat4 ail_fetch_relative_affine(int row, vec3 origin) {
    mat4 m = ail_fetch_affine(row);
    // The subtraction must come first. GLSL 3.30 has no `precise`, so `max` keeps the compiler from reassociating.
    m[3].xyz = max(m[3].xyz - origin, -3e38) + ail_fetch_row(row + 3).xyz;
    return m;
}

// Inverts an affine matrix at a third of the cost of `inverse`.
mat4 ail_invert_affine(mat4 m) {
    mat3 cofactors = mat3(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
    mat3 linear = transpose(cofactors) * (1.0 / dot(m[0].xyz, cofactors[0]));
    return mat4(vec4(linear[0], 0.0), vec4(linear[1], 0.0), vec4(linear[2], 0.0), vec4(-(linear * m[3].xyz), 1.0));
}

// The scale of a matrix stored as columns. If it mirrors, the axis with the smallest diagonal element is negative.
vec4 ail_fetch_scale(int row) {
    mat3 m = mat3(ail_fetch_row(row).xyz, ail_fetch_row(row + 1).xyz, ail_fetch_row(row + 2).xyz);
    vec4 scale = vec4(length(m[0]), length(m[1]), length(m[2]), 0.0);
    if (dot(m[0], cross(m[1], m[2])) < 0.0) {
        int axis = m[0].x <= min(m[1].y, m[2].z) ? 0 : m[1].y <= m[2].z ? 1 : 2;
        scale[axis] = -scale[axis];
    }
    return scale;
}

// Transforms the value of a `dlight_`, `plight_` or `slight_` parameter to another space. Row 2 is a position if
// `has_position` and otherwise a direction. Row 3 is transformed as a direction if `has_direction`.
mat4 ail_transform_light(mat4 light, mat4 transform, bool has_position, bool has_direction) {
    mat4 rows = transpose(light);
    rows[2].xyz = has_position ? (transform * vec4(rows[2].xyz, 1.0)).xyz : normalize(mat3(transform) * rows[2].xyz);
    if (has_direction) rows[3].xyz = normalize(mat3(transform) * rows[3].xyz);
    return transpose(rows);
}

// Element `index` of a table of `count` joint matrices from `row` on. Other elements are identities.
mat4 ail_fetch_joint(int index, int row, int count) {
    return index >= 0 && index < count ? ail_fetch_affine(row + 3 * index) : mat4(1.0);
}
