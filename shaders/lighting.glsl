#pragma once

struct Light {
    vec3 position;
    float reach;
    vec3 color;
};

// Diffuse and Blinn-Phong specular light, fading to nothing at the light's reach.
vec3 shade(Light light, vec3 point, vec3 normal, vec3 toEye, vec3 albedo) {
    vec3 toLight = light.position - point;
    float fade = clamp(1.0 - length(toLight) / light.reach, 0.0, 1.0);
    toLight = normalize(toLight);
    float diffuse = max(dot(normal, toLight), 0.0);
    float specular = pow(max(dot(normal, normalize(toLight + toEye)), 0.0), 32.0);
    return light.color * fade * (albedo * diffuse + specular);
}
