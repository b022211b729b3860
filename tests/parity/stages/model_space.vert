#version 400
in vec4 p3d_Vertex;
out vec3 corner;

void main() {
    corner = p3d_Vertex.xyz;
}
