#version 150
uniform struct { vec4 color; sampler2DShadow shadowMap; mat4 shadowViewMatrix; } p3d_LightSource[1];
in vec3 place, normal;
out vec4 color;

void main() {
    vec4 inMap = p3d_LightSource[0].shadowViewMatrix * vec4(place, 1.0);
    color = 0.2 + 0.7 * p3d_LightSource[0].color * textureProj(p3d_LightSource[0].shadowMap, inMap);
}
