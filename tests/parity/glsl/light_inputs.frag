#version 330
#pragma include "table.glsl"
#pragma include "light.glsl"

uniform Light lamp, sky;

void main() {
    int index = int(cell.y * 16.0);
    show(index < 8 ? row(lamp, index) : row(sky, index - 8));
}
