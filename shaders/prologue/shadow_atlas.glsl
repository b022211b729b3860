// A light's visibility in the shadow atlas. Positions and directions are in view space.
//
// The rows of a directional light:
//   0       the direction towards the light, and minus the number of cascades. Five rows follow for each:
//   +0      the view depth at which the cascade's weight is 0, and the reciprocal of the depth that it fades over
//   +1      its tile: left, bottom and side in texels, and the width of a texel
//   +2..4   the matrix to its clip space
// The rows of a spotlight or a point light:
//   0       its position, and the number of faces
//   1       a and b of the stored depth a + b / d, the focal length, and the width of a texel one unit away
//   2..4    the matrix to its own space, in which a spotlight points along +Y
//   5..     the tile of each face, in the order +X, -X, +Y, -Y, +Z, -Z

uniform sampler2DShadow ail_shadow_atlas;

// Offsets `position` along the normal, on the light's side, so that the filter's outer taps clear a sloped surface, and
// applies the matrix at `row`. Unlike a bias towards the light, this keeps shadows attached to their casters.
vec3 ail_project_receiver(int row, vec3 position, vec3 normal, vec3 direction, float texel_size) {
    float cosine = dot(normal, direction);
    float offset = sign(cosine) * texel_size * (0.25 + 1.5 * sqrt(max(1.0 - cosine * cosine, 0.0)));
    vec4 point = vec4(position + normal * offset, 1.0);
    return vec3(dot(ail_fetch_light_row(row), point), dot(ail_fetch_light_row(row + 1), point),
                dot(ail_fetch_light_row(row + 2), point));
}

// Four bilinear comparisons, positioned and weighted to form a smooth filter that is three texels wide. It reads only
// texels of `tile`, across which `film_position` goes from -1 to 1.
float ail_filter_shadow(vec3 tile, vec2 film_position, float depth) {
    vec2 texel = clamp((0.5 * film_position + 0.5) * tile.z, 2.0, tile.z - 2.0) - 0.5;
    vec2 fraction = fract(texel), base_texel = tile.xy + floor(texel);
    // Along each axis, the four texels have the weights 1 - fraction, 2 - fraction, 1 + fraction and fraction.
    vec2 low_weight = 3.0 - 2.0 * fraction, high_weight = 1.0 + 2.0 * fraction;
    vec2 texel_to_uv = 1.0 / vec2(textureSize(ail_shadow_atlas, 0));
    vec2 low = (base_texel - 0.5 + (2.0 - fraction) / low_weight) * texel_to_uv;
    vec2 high = (base_texel + 1.5 + fraction / high_weight) * texel_to_uv;
    float reference = clamp(depth, 0.0, 1.0);
    vec2 low_row = vec2(textureLod(ail_shadow_atlas, vec3(low, reference), 0.0),
                        textureLod(ail_shadow_atlas, vec3(high.x, low.y, reference), 0.0));
    vec2 high_row = vec2(textureLod(ail_shadow_atlas, vec3(low.x, high.y, reference), 0.0),
                         textureLod(ail_shadow_atlas, vec3(high, reference), 0.0));
    return dot(low_weight.y * low_row + high_weight.y * high_row, vec2(low_weight.x, high_weight.x)) * (1.0 / 16.0);
}

// `ail_sample_shadow` for a directional light. Weight that no cascade takes is lit.
float ail_sample_cascades(int shadow_index, vec3 position, vec3 normal) {
    vec4 header = ail_fetch_light_row(shadow_index);
    int end_row = shadow_index + 1 - 5 * int(header.w);
    float visibility = 0.0, remaining_weight = 1.0;
    for (int row = shadow_index + 1; row < end_row && remaining_weight > 0.0; row += 5) {
        vec2 fade = ail_fetch_light_row(row).xy;
        if (position.y >= fade.x) continue;
        vec4 tile = ail_fetch_light_row(row + 1);
        vec3 clip = ail_project_receiver(row + 2, position, normal, header.xyz, tile.w);
        if (max(abs(clip.x), abs(clip.y)) >= 1.0) continue;
        float weight = remaining_weight * min((fade.x - position.y) * fade.y, 1.0);
        visibility += weight * ail_filter_shadow(tile.xyz, clip.xy, 0.5 * clip.z + 0.5);
        remaining_weight -= weight;
    }
    return visibility + remaining_weight;
}

// `ail_sample_shadow` for a spotlight or a point light.
float ail_sample_faces(int shadow_index, vec3 position, vec3 normal) {
    vec4 header = ail_fetch_light_row(shadow_index), lens = ail_fetch_light_row(shadow_index + 1);
    vec3 to_light = header.xyz - position;
    float light_distance = max(length(to_light), 1e-18);
    vec3 ray = ail_project_receiver(shadow_index + 2, position, normal, to_light / light_distance, lens.w * light_distance);

    // `face_ray` is right, up and forward on the face, which is oriented as in a cube map.
    int face = 0;
    vec3 face_ray = ray.xzy;
    if (header.w > 1.0) {
        vec3 size = abs(ray), side = sign(ray);
        if (size.x >= max(size.y, size.z)) {
            face = int(ray.x < 0.0);
            face_ray = vec3(-side.x * ray.z, -ray.y, size.x);
        } else if (size.y >= size.z) {
            face = 2 + int(ray.y < 0.0);
            face_ray = vec3(ray.x, side.y * ray.z, size.y);
        } else {
            face = 4 + int(ray.z < 0.0);
            face_ray = vec3(side.z * ray.x, -ray.y, size.z);
        }
    }
    vec2 film_position = lens.z * face_ray.xy;
    if (max(abs(film_position.x), abs(film_position.y)) >= face_ray.z) return 1.0;
    // Three steps of 24-bit depth cover the rounding far from the light, where a step is longer than a texel.
    float depth = lens.x + lens.y / face_ray.z - 1.8e-7;
    return ail_filter_shadow(ail_fetch_light_row(shadow_index + 5 + face).xyz, film_position / face_ray.z, depth);
}

// The visibility from 0 to 1 of the light whose rows start at `shadow_index`, which is positive. `normal` is the unit
// geometric normal.
float ail_sample_shadow(int shadow_index, vec3 position, vec3 normal) {
    if (ail_fetch_light_row(shadow_index).w < 0.0) return ail_sample_cascades(shadow_index, position, normal);
    return ail_sample_faces(shadow_index, position, normal);
}
