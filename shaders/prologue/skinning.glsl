// Linear blend skinning. A joint matrix holds the three rows of an affine transform, so vectors multiply from the left.

void ail_accumulate_joint(inout mat3x4 skin, inout float total_weight, int row, float weight) {
    skin += weight * mat3x4(ail_fetch_row(row), ail_fetch_row(row + 1), ail_fetch_row(row + 2));
    total_weight += weight;
}

// A vertex without weights gets the identity.
mat3x4 ail_normalize_skin(mat3x4 skin, float total_weight) {
    return total_weight > 0.0 ? skin * (1.0 / total_weight) : mat3x4(1.0);
}

vec3 ail_restore_length(vec3 direction, vec3 original) {
    return direction * sqrt(dot(original, original) / max(dot(direction, direction), 1e-36));
}

vec3 ail_skin_point(mat3x4 skin, vec4 point) {
    return point * skin;
}

vec3 ail_skin_direction(mat3x4 skin, vec4 direction) {
    return ail_restore_length(vec4(direction.xyz, 0.0) * skin, direction.xyz);
}

// Uses the inverse transpose, so that joints may have non-uniform scale.
vec3 ail_skin_normal(mat3x4 skin, vec4 normal) {
    vec3 x = skin[0].xyz, y = skin[1].xyz, z = skin[2].xyz;
    mat3 cofactors = mat3(cross(y, z), cross(z, x), cross(x, y));
    return ail_restore_length(normal.xyz * cofactors * (dot(x, cofactors[0]) < 0.0 ? -1.0 : 1.0), normal.xyz);
}
