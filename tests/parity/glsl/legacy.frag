uniform sampler2D texture;
varying vec3 normal;

void main() {
    gl_FragColor = gl_Color * texture2D(texture, gl_TexCoord[0].st) * (0.4 + 0.6 * normal.z);
}
