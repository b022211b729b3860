// `#include <ailurus/lights.h>`: iterates over the lights that reach a point. docs/shader-inputs.md describes it.

#ifndef AILURUS_LIGHTS_H
#define AILURUS_LIGHTS_H

// The library works in Panda3D's view space. Each language uses the view space of its own light inputs.
#ifdef __CGC__
uniform float attr_lightscope;
#define AIL_SCOPE_INDEX attr_lightscope
#define AIL_VEC3 float3
#define AIL_VEC4 float4
#define AIL_TO_LIBRARY(vector) vector
#define AIL_FROM_LIBRARY(vector) vector.xyz
#else
#define AIL_SCOPE_INDEX ail_LightScope
#define AIL_VEC3 vec3
#define AIL_VEC4 vec4
#define AIL_TO_LIBRARY(vector) vec3(vector.x, -vector.z, vector.y)
#define AIL_FROM_LIBRARY(vector) vec3(vector.x, vector.z, -vector.y)
#endif

struct SceneLight {
    AIL_VEC3 direction;
    AIL_VEC3 color;
    AIL_VEC3 specular;
    float attenuation;
    float shadow;
};

struct LightIterator {
    AIL_VEC3 position;
    AIL_VEC3 normal;
    AIL_VEC4 list;
    AIL_VEC4 scope;
    float cursor;
};

LightIterator find_lights(AIL_VEC3 position, AIL_VEC3 normal) {
    LightIterator lights;
    lights.position = AIL_TO_LIBRARY(position);
    lights.normal = AIL_TO_LIBRARY(normal);
    lights.list = ail_find_lights(lights.position);
    lights.scope = ail_fetch_light_scope(AIL_SCOPE_INDEX);
    lights.cursor = lights.list.x;
    return lights;
}

bool get_next_light(inout LightIterator lights, inout SceneLight light) {
    while (lights.cursor < lights.list.w) {
        float row = ail_select_light(lights.list, lights.cursor, lights.scope, lights.position);
        lights.cursor += 1.0;
        if (row == 0.0) continue;
        AIL_VEC4 incident = ail_evaluate_light(row, lights.position);
        if (incident.w == 0.0) continue;
        light.direction = AIL_FROM_LIBRARY(incident);
        light.color = ail_fetch_light_color(row);
        light.specular = ail_fetch_light_specular(row);
        light.shadow = ail_evaluate_shadow(row, lights.position, lights.normal);
        light.attenuation = incident.w * light.shadow;
        return true;
    }
    return false;
}

#undef AIL_SCOPE_INDEX
#undef AIL_VEC3
#undef AIL_VEC4
#undef AIL_TO_LIBRARY
#undef AIL_FROM_LIBRARY

#endif
