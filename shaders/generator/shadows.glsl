// A light's visibility in a shadow map of Panda3D's kind, from 0 to 1. Positions are in view space.

// 1 outside the map, where everything is lit. The border colour has the same effect, but not every context can set it.
float is_outside_map(vec2 uv) {
    return step(0.5, max(abs(uv.x - 0.5), abs(uv.y - 0.5)));
}

float sample_shadow(sampler2DShadow map, mat4 view_to_map, vec3 position) {
    vec4 projected = view_to_map * vec4(position, 1.0);
    return max(textureProj(map, projected), is_outside_map(projected.xy / projected.w));
}

// A cube map stores the depth `depth_terms.x + depth_terms.y / d`, where d is the distance along a face's axis.
float sample_shadow(samplerCubeShadow map, mat4 view_to_map, vec2 depth_terms, vec3 position) {
    vec3 ray = (view_to_map * vec4(position, 1.0)).xyz;
    float depth = depth_terms.x + depth_terms.y / max(max(abs(ray.x), abs(ray.y)), abs(ray.z));
    return texture(map, vec4(ray, min(depth, 1.0)));
}
