// Waves a banner that is fixed at x = 0, and shades it by its slope. The fragment stage is supplied.
uniform float time;

void main() {
    float phase = 0.3 * gl_Vertex.x - 5.0 * time, amplitude = min(gl_Vertex.x / 15.0, 1.0);
    gl_Position = gl_ModelViewProjectionMatrix * (gl_Vertex + vec4(0.0, 1.5 * amplitude * sin(phase), 0.0, 0.0));
    gl_TexCoord[0] = gl_TextureMatrix[0] * gl_MultiTexCoord0;
    gl_FrontColor = vec4(gl_Color.rgb * (0.82 + 0.18 * cos(phase)), gl_Color.a);
}
