#version 330 core
// Copies one face of a cube map.

uniform samplerCube source;

in vec3 toy_ray_direction;
out vec4 color;

void main() {
    color = texture(source, toy_ray_direction);
}
