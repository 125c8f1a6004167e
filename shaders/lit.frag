// A mesh with a texture and point lights. Link it with lit.vert.
#version 330 core
#include "lighting.glsl"

#ifndef LIGHTS
#define LIGHTS 2
#endif

layout(std140) uniform Scene {
    vec3 eye;
    Light lights[LIGHTS];
};
uniform sampler2D albedoMap;

in vec3 worldPosition;
in vec3 worldNormal;
in vec2 uv;
out vec4 color;

void main() {
    vec4 albedo = texture(albedoMap, uv);
    if (albedo.a < 0.5)
        discard;
    vec3 normal = normalize(worldNormal);
    vec3 toEye = normalize(eye - worldPosition);
    vec3 sum = 0.05 * albedo.rgb;
    for (int i = 0; i < LIGHTS; i++)
        sum += shade(lights[i], worldPosition, normal, toEye, albedo.rgb);
    color = vec4(sum, 1.0);
}
