// Fades a sprite towards white. The sampler is never set, so it reads the sprite's own texture.
uniform sampler2D texture;
uniform float flash;

void main() {
    vec4 texel = gl_Color * texture2D(texture, gl_TexCoord[0].xy);
    gl_FragColor = vec4(texel.rgb + flash * (1.0 - texel.rgb), texel.a);
}
