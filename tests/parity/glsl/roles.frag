#version 130
uniform sampler2D p3d_TextureModulate[1], p3d_TextureNormal[1], p3d_TextureAdd[1], p3d_TextureGloss[1];
in vec4 uv, tint;

void main() {
    gl_FragColor = 0.5 * texture(p3d_TextureModulate[0], uv.xy) * texture(p3d_TextureGloss[0], uv.xy)
        + 0.4 * texture(p3d_TextureNormal[0], uv.xy) + texture(p3d_TextureAdd[0], uv.xy);
}
