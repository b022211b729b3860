#version 150
uniform struct { vec4 ambient, diffuse; vec3 specular; float shininess; } p3d_Material;
uniform struct { vec4 ambient; } p3d_LightModel;
uniform struct { vec4 diffuse, specular, position; vec3 attenuation; } p3d_LightSource[3];
in vec3 place, normal;
out vec4 color;

void main() {
    color = p3d_Material.ambient * p3d_LightModel.ambient;
    for (int i = 0; i < p3d_LightSource.length(); ++i) {
        vec3 towards = p3d_LightSource[i].position.xyz - place * p3d_LightSource[i].position.w;
        float d = length(towards), fading = 1.0 / dot(p3d_LightSource[i].attenuation, vec3(1.0, d, d * d));
        float facing = max(dot(normalize(normal), towards / d), 0.0);
        float glint = max(dot(normalize(normal), normalize(towards / d - normalize(place))), 0.0);
        color.rgb += fading * facing * p3d_LightSource[i].diffuse.rgb * p3d_Material.diffuse.rgb;
        color.rgb += fading * pow(glint, p3d_Material.shininess) * p3d_LightSource[i].specular.rgb * p3d_Material.specular;
    }
}
