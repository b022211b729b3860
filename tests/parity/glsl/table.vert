#version 330
in vec4 p3d_Vertex;
out vec2 cell;

void main() {
    gl_Position = vec4(p3d_Vertex.xz, 0, 1);
    cell = p3d_Vertex.xz * vec2(0.5, -0.5) + 0.5;
    // Panda3D switches clipping on for each clip plane.
    gl_ClipDistance[0] = 1.0;
}
