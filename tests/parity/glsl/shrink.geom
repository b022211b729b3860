#version 150
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
uniform float gap;
uniform vec4 p3d_ColorScale;
out vec4 shade;

void main() {
    vec4 middle = (gl_in[0].gl_Position + gl_in[1].gl_Position + gl_in[2].gl_Position) / 3.0;
    for (int i = 0; i < 3; ++i) {
        gl_Position = mix(gl_in[i].gl_Position, middle, gap);
        shade = p3d_ColorScale * (0.5 + 0.25 * float(i));
        EmitVertex();
    }
}
