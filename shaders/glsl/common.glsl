// Compatibility-profile built-ins, and GLSL ES functions that GLSL 330 lacks, for all stages.
// A declaration is emitted only if the shader references it. A uniform `ail_X` has the value of Panda3D's `p3d_X`.

// Whether the node is in a 2D layer, and whether it is a 2D draw call of at most four vertices. SFML submits such
// vertices pre-transformed.
uniform bool ail_InPixels, ail_SmallDraw;
// In a 2D layer: xy is the base texture's size in texels, and z is 1 if its top row is at v = 0.
uniform vec3 ail_Page;

uniform mat4 ail_ModelViewMatrix, ail_ModelViewMatrixInverse, ail_ModelViewProjectionMatrix;
uniform mat4 ail_ModelViewProjectionMatrixInverse, gl_ProjectionMatrix, gl_ProjectionMatrixInverse;
uniform mat4 gl_ProjectionMatrixTranspose, gl_ProjectionMatrixInverseTranspose, ail_TextureMatrix[4];
uniform mat3 gl_NormalMatrix;
uniform vec4 ail_ColorScale, gl_ClipPlane[8];

mat4 gl_ModelViewMatrix = ail_SmallDraw ? mat4(1.0) : ail_ModelViewMatrix;
mat4 gl_ModelViewMatrixInverse = ail_SmallDraw ? mat4(1.0) : ail_ModelViewMatrixInverse;
mat4 gl_ModelViewMatrixTranspose = transpose(gl_ModelViewMatrix);
mat4 gl_ModelViewMatrixInverseTranspose = transpose(gl_ModelViewMatrixInverse);
mat4 gl_ModelViewProjectionMatrix = ail_SmallDraw ? gl_ProjectionMatrix : ail_ModelViewProjectionMatrix;
mat4 gl_ModelViewProjectionMatrixInverse = ail_SmallDraw ? gl_ProjectionMatrixInverse : ail_ModelViewProjectionMatrixInverse;
mat4 gl_ModelViewProjectionMatrixTranspose = transpose(gl_ModelViewProjectionMatrix);
mat4 gl_ModelViewProjectionMatrixInverseTranspose = transpose(gl_ModelViewProjectionMatrixInverse);

// In a 2D layer, texture coordinates are in texels from the top left. Returns `transform` combined with their
// conversion to normalized coordinates of the bound texture.
mat4 ail_convert_texel_transform(mat4 transform) {
    mat4 flip = mat4(vec4(1, 0, 0, 0), vec4(0, -1, 0, 0), vec4(0, 0, 1, 0), vec4(0, 1, 0, 1));
    mat4 scale = mat4(mat2(1.0 / ail_Page.x, 0.0, 0.0, 1.0 / ail_Page.y));
    return (ail_Page.z > 0.0 ? flip * transform * flip : transform * flip) * scale;
}

mat4 gl_TextureMatrix[4] = mat4[4](
    ail_InPixels ? ail_convert_texel_transform(ail_TextureMatrix[0]) : ail_TextureMatrix[0],
    ail_TextureMatrix[1], ail_TextureMatrix[2], ail_TextureMatrix[3]);

const int gl_MaxLights = 8, gl_MaxClipPlanes = 8, gl_MaxTextureCoords = 8, gl_MaxTextureUnits = 8;

uniform struct gl_LightSourceParameters {
    vec4 ambient, diffuse, specular, position, halfVector;
    vec3 spotDirection;
    float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, quadraticAttenuation;
} gl_LightSource[8];
uniform struct gl_LightModelParameters { vec4 ambient; } gl_LightModel;
uniform struct gl_FogParameters { vec4 color; float density, start, end, scale; } gl_Fog;
uniform struct gl_MaterialParameters {
    vec4 emission, ambient, diffuse, specular;
    float shininess;
} gl_FrontMaterial, gl_BackMaterial;

struct gl_LightModelProducts { vec4 sceneColor; };
gl_LightModelProducts gl_FrontLightModelProduct =
    gl_LightModelProducts(gl_FrontMaterial.emission + gl_FrontMaterial.ambient * gl_LightModel.ambient);

struct gl_LightProducts { vec4 ambient, diffuse, specular; };

gl_LightProducts ail_compute_light_products(gl_LightSourceParameters light) {
    gl_MaterialParameters material = gl_FrontMaterial;
    return gl_LightProducts(
        light.ambient * material.ambient, light.diffuse * material.diffuse, light.specular * material.specular);
}

gl_LightProducts[8] ail_compute_all_light_products() {
    gl_LightProducts products[8];
    for (int i = 0; i < 8; i++) products[i] = ail_compute_light_products(gl_LightSource[i]);
    return products;
}

gl_LightProducts gl_FrontLightProduct[8] = ail_compute_all_light_products();

// A 1D texture is emulated by the center row of a 2D texture, and a rectangle texture by normalizing its coordinates.
vec4 texture1D(sampler2D map, float u) { return texture(map, vec2(u, 0.5)); }
vec4 texture1DLod(sampler2D map, float u, float level) { return textureLod(map, vec2(u, 0.5), level); }
vec4 texture2DRect(sampler2D map, vec2 texel) { return texture(map, texel / vec2(textureSize(map, 0))); }

vec4 shadow2D(sampler2DShadow map, vec3 coord) { return vec4(vec3(texture(map, coord)), 1.0); }
vec4 shadow2DProj(sampler2DShadow map, vec4 coord) { return vec4(vec3(textureProj(map, coord)), 1.0); }
vec4 shadow2DLod(sampler2DShadow map, vec3 coord, float level) { return vec4(vec3(textureLod(map, coord, level)), 1.0); }
vec4 shadowCube(samplerCubeShadow map, vec4 coord) { return vec4(vec3(texture(map, coord)), 1.0); }

uint ail_pack_halves(uvec2 halves) { return (halves.x & 0xffffu) | (halves.y << 16); }
uint packUnorm2x16(vec2 v) { return ail_pack_halves(uvec2(round(clamp(v, 0.0, 1.0) * 65535.0))); }
uint packSnorm2x16(vec2 v) { return ail_pack_halves(uvec2(ivec2(round(clamp(v, -1.0, 1.0) * 32767.0)))); }
vec2 unpackUnorm2x16(uint bits) { return vec2(bits & 0xffffu, bits >> 16) / 65535.0; }
vec2 unpackSnorm2x16(uint bits) { return max(vec2(ivec2(bits << 16, bits) >> 16) / 32767.0, -1.0); }

// A half float has a 10-bit mantissa and an exponent bias of 15. Subnormals, below 2^-14, are multiples of 2^-24.
uint ail_to_half(float x) {
    uint bits = floatBitsToUint(x);
    uint abs_bits = bits & 0x7fffffffu;
    uint normal = min((abs_bits - 0x38000000u + 0xfffu + ((abs_bits >> 13) & 1u)) >> 13, 0x7c00u);
    uint magnitude =
        abs_bits < 0x38800000u ? uint(roundEven(abs(x) * 16777216.0)) : abs_bits > 0x7f800000u ? 0x7e00u : normal;
    return ((bits >> 16) & 0x8000u) | magnitude;
}

float ail_from_half(uint bits) {
    uint abs_bits = bits & 0x7fffu;
    float normal = uintBitsToFloat((abs_bits << 13) + (abs_bits < 0x7c00u ? 0x38000000u : 0x70000000u));
    return ((bits & 0x8000u) == 0u ? 1.0 : -1.0) * (abs_bits < 0x400u ? float(abs_bits) / 16777216.0 : normal);
}

uint packHalf2x16(vec2 v) { return ail_pack_halves(uvec2(ail_to_half(v.x), ail_to_half(v.y))); }
vec2 unpackHalf2x16(uint bits) { return vec2(ail_from_half(bits), ail_from_half(bits >> 16)); }

// What the lights include uses. These are the only functions without a body: the light library defines them.
uniform float ail_LightScope;
vec4 ail_find_lights(vec3 position);
vec4 ail_fetch_light_scope(float scope_index);
float ail_select_light(vec4 list, float cursor, vec4 scope, vec3 position);
vec4 ail_evaluate_light(float row, vec3 position);
float ail_evaluate_shadow(float row, vec3 position, vec3 normal);
vec3 ail_fetch_light_color(float row);
vec3 ail_fetch_light_specular(float row);
