// Northern lights and stars.

float hash_cell(vec2 cell) {
    return fract(sin(dot(cell, vec2(41.3, 289.1))) * 15731.7);
}

float sum_sines(float x) {
    return sin(x) * 0.5 + sin(2.3 * x + 1.7) * 0.3 + sin(5.1 * x + 4.0) * 0.2;
}

void mainImage(out vec4 color, in vec2 pixel) {
    vec2 position = (pixel - vec2(0.5 * iResolution.x, 0.0)) / iResolution.y;
    vec3 sky = mix(vec3(0.10, 0.17, 0.30), vec3(0.01, 0.02, 0.08), position.y);

    vec2 cell = floor(position * 50.0), star = 0.2 + 0.6 * vec2(hash_cell(cell + 0.3), hash_cell(cell + 0.7));
    sky += pow(hash_cell(cell), 14.0) * (1.0 - smoothstep(0.0, 0.16, distance(fract(position * 50.0), star)));

    for (float curtain = 0.0; curtain < 3.0; curtain++) {
        float x = position.x + 3.0 * curtain;
        float height = position.y - 0.45 - 0.14 * curtain - 0.1 * sum_sines(2.0 * x + 0.2 * iTime);
        float rays = 0.75 + 0.25 * sum_sines(22.0 * x + 3.0 * sum_sines(3.0 * x - 0.4 * iTime));
        float intensity = smoothstep(-0.04, 0.02, height) * exp(-6.0 * max(height, 0.0) / rays) * rays;
        sky += intensity * (0.5 + 0.35 * sum_sines(1.5 * x - 0.3 * iTime))
            * mix(vec3(0.1, 1.0, 0.5), vec3(0.9, 0.2, 1.0), clamp(4.0 * height, 0.0, 1.0));
    }
    color = vec4(sky, 1.0);
}
