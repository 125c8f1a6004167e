#version 330 core

uniform mat2 transform;
in vec2 position;
out vec2 corner;
flat out int instance;

void main() {
    corner = position;
    instance = gl_InstanceID;
    gl_Position = vec4(transform * position, 0.0, 1.0);
}
