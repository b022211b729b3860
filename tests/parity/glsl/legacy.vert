varying vec3 normal;

void main() {
    gl_Position = ftransform();
    normal = normalize(gl_NormalMatrix * gl_Normal);
    gl_TexCoord[0] = gl_MultiTexCoord0;
    gl_FrontColor = gl_Color * (gl_ModelViewMatrix * gl_Vertex).z / -8.0;
}
