#version 330
#pragma include "table.glsl"

uniform float amount, weights[3];
uniform vec3 tint;
uniform vec2 places[2];
uniform mat3 turn;
uniform struct { vec4 first; vec2 second; } pair;

void main() {
    vec4 rows[] = vec4[](
        vec4(tint, amount),
        vec4(weights[0], weights[1], weights[2], 0),
        vec4(places[0], places[1]),
        vec4(turn[0], 0),
        vec4(turn[1], 0),
        vec4(turn[2], 0),
        pair.first,
        pair.second.xyyx);
    show(rows[int(cell.y * float(rows.length()))]);
}
