// Eight rows for each light.
struct Light {
    vec4 color, ambient, diffuse, specular, position, halfVector;
    vec3 spotDirection, attenuation;
    float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, quadraticAttenuation;
};

vec4 row(Light l, int index) {
    vec3 factors = vec3(l.constantAttenuation, l.linearAttenuation, l.quadraticAttenuation);
    vec4 rows[] = vec4[](
        l.color, l.ambient, l.diffuse, l.specular, l.position, vec4(l.halfVector.xyz, l.spotCosCutoff),
        vec4(l.spotDirection, l.spotCutoff / 32.0), vec4(l.attenuation + 2.0 * factors, l.spotExponent));
    return rows[index];
}
