#version 330 core
// Maps the card of a Shadertoy pass to its area.

// Left, bottom, width and height, as fractions of the target.
uniform vec4 toy_card_area;

in vec4 p3d_Vertex;
out vec2 fmUv_FancyMenu;

void main() {
    fmUv_FancyMenu = p3d_Vertex.xz * 0.5 + 0.5;
    gl_Position = vec4((toy_card_area.xy + fmUv_FancyMenu * toy_card_area.zw) * 2.0 - 1.0, 0.0, 1.0);
}
