#version 330 core
// Covers one face of a cube map with a card. The camera is at the origin and looks at that face.

uniform mat4 p3d_ViewProjectionMatrixInverse;

in vec4 p3d_Vertex;
out vec2 fmUv_FancyMenu;
out vec3 toy_ray_direction;

void main() {
    vec4 position = vec4(p3d_Vertex.xz, 0.0, 1.0);
    fmUv_FancyMenu = position.xy * 0.5 + 0.5;
    toy_ray_direction = (p3d_ViewProjectionMatrixInverse * position).xyz;
    gl_Position = position;
}
