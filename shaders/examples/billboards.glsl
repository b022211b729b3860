// Ripples a plane, and puts a glowing square on each of its triangles.

#version 330
#vertex shader
uniform mat4 p3d_ModelViewMatrix;
uniform float osg_FrameTime;
in vec4 p3d_Vertex;
out float height;

void main() {
    float radius = length(p3d_Vertex.xy);
    height = sin(1.3 * radius - 2.0 * osg_FrameTime) * exp(-0.08 * radius);
    // The position stays in eye space, where x and y have the same scale at any aspect ratio.
    gl_Position = p3d_ModelViewMatrix * (p3d_Vertex + vec4(0.0, 0.0, 1.2 * height, 0.0));
}

#==========
#version 330
#geometry shader
layout(triangles) in;
layout(triangle_strip, max_vertices = 4) out;
uniform mat4 p3d_ProjectionMatrix;
uniform float size;
in float height[];
out vec2 uv;
out vec3 tint;

void main() {
    vec4 centroid = (gl_in[0].gl_Position + gl_in[1].gl_Position + gl_in[2].gl_Position) / 3.0;
    float level = 0.5 + 0.5 * height[0];
    for (int corner = 0; corner < 4; corner++) {
        uv = vec2(corner & 1, corner >> 1);
        tint = mix(vec3(0.03, 0.15, 0.7), vec3(1.0, 0.55, 0.2), level * level);
        gl_Position = p3d_ProjectionMatrix * (centroid + vec4((uv - 0.5) * size * (0.6 + level), 0.0, 0.0));
        EmitVertex();
    }
}

#==========
#version 330
#fragment shader
uniform sampler2D p3d_Texture0;
in vec2 uv;
in vec3 tint;
out vec4 color;

void main() {
    color = vec4(tint * texture(p3d_Texture0, uv).rgb, 1.0);
}
