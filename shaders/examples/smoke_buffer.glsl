// Advects the previous frame along a velocity field, fades it, and adds color at the pointer.
// Positions are relative to the image center, in units of the image height.

vec2 normalize_position(vec2 pixel) {
    return (pixel - 0.5 * iResolution.xy) / iResolution.y;
}

// A sum of transverse waves, so the field is divergence-free.
vec2 compute_velocity(vec2 position) {
    vec2 velocity = vec2(0.0, 0.06);
    for (float wave = 1.0; wave < 8.0; wave++) {
        vec2 direction = vec2(cos(2.4 * wave), sin(2.4 * wave));
        velocity += 0.11 / sqrt(wave) * vec2(-direction.y, direction.x)
            * sin(5.0 * wave * dot(position, direction) + 0.4 * wave * iTime);
    }
    return velocity;
}

// The pointer's position, or a Lissajous curve until the pointer has entered the window.
vec2 get_brush_position(float seconds_ago) {
    if (fmMouse.x > 0.0) return normalize_position(fmMouse.xy - fmMouseDelta * seconds_ago / max(iTimeDelta, 1e-3));
    float time = iTime - seconds_ago;
    return vec2(0.6 * sin(2.0 * time), 0.28 * sin(3.1 * time));
}

void mainImage(out vec4 color, in vec2 pixel) {
    vec2 position = normalize_position(pixel);
    vec2 upstream = pixel - compute_velocity(position) * iTimeDelta * iResolution.y;
    color = texture(iChannel0, upstream / iResolution.xy) * exp(-0.8 * iTimeDelta);

    // The whole segment since the previous frame is drawn, so that fast motion leaves no gaps.
    vec2 stroke_start = get_brush_position(iTimeDelta), stroke = get_brush_position(0.0) - stroke_start;
    float fraction = clamp(dot(position - stroke_start, stroke) / (dot(stroke, stroke) + 1e-9), 0.0, 1.0);
    float stroke_distance = distance(position, stroke_start + stroke * fraction);
    vec3 hue = 0.52 + 0.5 * cos(1.7 * iTime + vec3(0.0, 2.1, 4.2));
    color.rgb = mix(color.rgb, 3.0 * hue * hue, exp(-1500.0 * stroke_distance * stroke_distance));
}
