// A mesh with a texture and point lights. Link it with lit.frag.
#version 330 core

uniform mat4 model;
uniform mat4 viewProjection;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texCoord;

out vec3 worldPosition;
out vec3 worldNormal;
out vec2 uv;

void main() {
    vec4 world = model * vec4(position, 1.0);
    worldPosition = world.xyz;
    worldNormal = mat3(model) * normal;
    uv = texCoord;
    gl_Position = viewProjection * world;
}
