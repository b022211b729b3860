#version 330
#pragma include "table.glsl"
#pragma include "light.glsl"

uniform Light p3d_LightSource[4];

void main() {
    int index = int(cell.y * 32.0);
    show(row(p3d_LightSource[index / 8], index % 8));
}
