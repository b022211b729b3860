// The geometry of a surface at one fragment, in view space: +Y forward, +Z up.

// `center` is the centre of projection as a homogeneous point, so this also holds for an orthographic lens.
vec3 compute_view_direction(vec4 center, vec3 position) {
    return normalize(position * center.w - center.xyz);
}

// The triangle's normal on the side that faces the camera, for a mesh without normals.
vec3 compute_face_normal(vec3 position, vec3 view_direction) {
    vec3 normal = normalize(cross(normalize(dFdx(position)), normalize(dFdy(position))));
    return dot(normal, view_direction) < 0.0 ? -normal : normal;
}

// Tangent, binormal and normal for a mesh without tangents: the first two are the gradients of u and v. They are zero
// where `uv` is constant, so a normal map has no effect there.
mat3 compute_cotangent_frame(vec3 normal, vec3 position, vec2 uv) {
    vec3 position_dx = dFdx(position), position_dy = dFdy(position);
    vec3 dual_x = cross(position_dy, normal), dual_y = cross(normal, position_dx);
    float orientation = sign(dot(position_dx, dual_x));
    vec3 tangent = dual_x * dFdx(uv.x) + dual_y * dFdy(uv.x);
    vec3 binormal = dual_x * dFdx(uv.y) + dual_y * dFdy(uv.y);
    vec2 scale = orientation * inversesqrt(max(vec2(dot(tangent, tangent), dot(binormal, binormal)), 1e-36));
    return mat3(tangent * scale.x, binormal * scale.y, normal);
}

// Reoriented normal mapping: rotates `detail` by the rotation that takes +Z to `base`.
vec3 blend_normals(vec3 base, vec3 detail) {
    vec3 half_vector = normalize(base) + vec3(0.0, 0.0, 1.0);
    vec3 flipped_detail = vec3(-detail.xy, detail.z);
    return half_vector * (dot(half_vector, flipped_detail) / max(half_vector.z, 1e-4)) - flipped_detail;
}

// Panda3D's parallax mapping. `view_direction` points to the camera in tangent space.
vec3 compute_parallax_offset(vec3 view_direction, vec3 height) {
    vec3 signed_height = 2.0 * height - 1.0;
    vec3 offset = 0.1 * view_direction * signed_height;
    offset = 0.05 * view_direction * (offset + signed_height);
    return 0.05 * view_direction * (offset + signed_height);
}

vec3 compute_sphere_map_uv(vec3 reflection) {
    return vec3(reflection.xz / (2.0 * length(reflection - vec3(0.0, 1.0, 0.0))) + 0.5, 0.0);
}

// The texel of a three-channel normal map for the unit normal that has these x and y.
vec3 reconstruct_normal(vec2 xy) {
    return 0.5 + 0.5 * vec3(xy, sqrt(max(1.0 - dot(xy, xy), 0.0)));
}
