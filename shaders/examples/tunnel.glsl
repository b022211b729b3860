// A flight down a tiled tunnel.

void mainImage(out vec4 color, in vec2 pixel) {
    vec2 position = (2.0 * pixel - iResolution.xy) / iResolution.y;
    float radius = max(length(position), 1e-3), depth = 1.0 / radius + iTime;
    float tile = sin(6.0 * depth) * sin(8.0 * atan(position.y, position.x) + depth);
    vec3 hue = 0.6 + 0.4 * cos(1.5 * depth + vec3(0.0, 2.1, 4.2));
    color = vec4(hue * mix(0.35, 1.0, smoothstep(-0.1, 0.1, tile)) * smoothstep(0.05, 0.7, radius), 1.0);
}
