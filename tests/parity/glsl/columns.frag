#version 130
uniform sampler2D p3d_Texture0, p3d_Texture1, p3d_Texture2;
in vec4 uv, tint;

void main() {
    gl_FragColor = tint * texture(p3d_Texture2, uv.xy) * mix(texture(p3d_Texture0, uv.xy), texture(p3d_Texture1, uv.zw), 0.5);
}
