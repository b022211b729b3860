// Positions one instance of a particle mesh. `ail_particle_data` holds the colour curve, the size curve, the settings,
// and then a record for each particle: its position with its variant plus the fraction of its life, and its trail.

const int ail_particle_curve_length = 65;
const int ail_particle_settings = 2 * ail_particle_curve_length;

// The results. A vertex of the mesh goes to `center + axes * (scale * vertex)`, in model space.
vec3 ail_particle_center;
mat3 ail_particle_axes;
vec3 ail_particle_scale;
vec4 ail_particle_color;
// The offset and the size of the frame in the texture.
vec4 ail_particle_frame;
// The fraction of its life, its age in seconds, a random number, and its size.
vec4 ail_particle_info;

int ail_particle_record;
float ail_particle_angle;
mat3x4 ail_particle_to_model;

vec4 ail_fetch_particle_texel(int index) {
    return texelFetch(ail_particle_data, ivec2(index & 1023, index >> 10), 0);
}

vec4 ail_sample_particle_curve(int curve, float fraction) {
    float position = fraction * float(ail_particle_curve_length - 1);
    int index = curve * ail_particle_curve_length + int(position);
    return mix(ail_fetch_particle_texel(index), ail_fetch_particle_texel(index + 1), fract(position));
}

vec3 ail_fetch_particle_point(int index) {
    return vec4(ail_fetch_particle_texel(ail_particle_record + index).xyz, 1.0) * ail_particle_to_model;
}

void ail_load_particle(int index) {
    ail_particle_to_model = mat3x4(
        ail_fetch_particle_texel(ail_particle_settings),
        ail_fetch_particle_texel(ail_particle_settings + 1),
        ail_fetch_particle_texel(ail_particle_settings + 2));
    // Columns, rows, the length of the trail's history, and its width.
    vec4 shape = ail_fetch_particle_texel(ail_particle_settings + 5);
    ail_particle_record = ail_particle_settings + 6 + index * (1 + int(shape.z));

    float variant;
    float life = modf(ail_fetch_particle_texel(ail_particle_record).w, variant);

    // Size factor, rotation, spin and lifetime. Irrational steps give each an even and independent distribution.
    vec4 weights = vec4(fract(variant * vec3(0.8191725, 0.6710436, 0.5497005)), variant / 1023.0);
    vec4 traits = mix(
        ail_fetch_particle_texel(ail_particle_settings + 3), ail_fetch_particle_texel(ail_particle_settings + 4), weights);
    vec2 size = ail_sample_particle_curve(1, life).xy * traits.x;
    float age = life * traits.w;
    ail_particle_center = ail_fetch_particle_point(0);
    ail_particle_scale = size.xxy;
    ail_particle_angle = traits.y + traits.z * age;
    ail_particle_color = ail_sample_particle_curve(0, life);
    ail_particle_info = vec4(life, age, fract(variant * 0.618034), size.y);

    float frame = floor(life * shape.x * shape.y);
    float row = floor((frame + 0.5) / shape.x);
    ail_particle_frame = vec4(frame - row * shape.x, shape.y - 1.0 - row, 1.0, 1.0) / shape.xyxy;
}

void ail_orient_particle_sprite(mat4 view_to_model) {
    float sine = sin(ail_particle_angle), cosine = cos(ail_particle_angle);
    mat3 roll = mat3(cosine, 0.0, -sine, 0.0, 1.0, 0.0, sine, 0.0, cosine);
    ail_particle_axes = mat3(view_to_model) * roll / length(view_to_model[2].xyz);
}

void ail_orient_particle_mesh() {
    float z = 2.0 * ail_particle_info.z - 1.0, azimuth = 1000.0 * ail_particle_info.z;
    vec3 axis = vec3(sqrt(max(1.0 - z * z, 0.0)) * vec2(cos(azimuth), sin(azimuth)), z);
    // Rodrigues' formula.
    mat3 skew = mat3(0.0, axis.z, -axis.y, -axis.z, 0.0, axis.x, axis.y, -axis.x, 0.0);
    mat3 rotation = mat3(1.0) + skew * sin(ail_particle_angle) + skew * skew * (1.0 - cos(ail_particle_angle));
    mat3 to_model = transpose(mat3(ail_particle_to_model));
    ail_particle_axes = to_model * rotation / length(to_model[2]);
}

void ail_orient_particle_trail(mat4 view_to_model, float point) {
    vec4 shape = ail_fetch_particle_texel(ail_particle_settings + 5);
    int index = int(point + 0.5), last_index = int(shape.z);
    ail_particle_center = ail_fetch_particle_point(index);
    // The first point can coincide with the second, so the head's tangent reaches the third.
    vec3 tangent = ail_fetch_particle_point(max(index - 1, 0)) - ail_fetch_particle_point(min(max(index, 1) + 1, last_index));
    vec3 forward = normalize(ail_particle_center - view_to_model[3].xyz);
    vec3 side = cross(forward, tangent);
    side *= inversesqrt(max(dot(side, side), 1e-30));
    ail_particle_axes = mat3(side, forward, cross(side, forward));
    float remainder = 1.0 - point / shape.z;
    ail_particle_scale = vec3(ail_particle_scale.x * shape.w * (0.5 + 0.5 * remainder), 0.0, 0.0);
    ail_particle_color.a *= remainder;
}
