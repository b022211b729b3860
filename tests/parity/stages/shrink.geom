#version 400
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
uniform float gap;
in vec3 color[];
out vec3 face_color;

void main() {
    vec4 center = (gl_in[0].gl_Position + gl_in[1].gl_Position + gl_in[2].gl_Position) / 3.0;
    for (int index = 0; index < 3; index++) {
        gl_Position = mix(gl_in[index].gl_Position, center, gap);
        face_color = color[index];
        EmitVertex();
    }
}
