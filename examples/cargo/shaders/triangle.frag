#version 330 core

uniform sampler2D picture;
uniform float tint;
in vec2 corner;
flat in int instance;
out vec4 color;

void main() {
    color = vec4(corner, texture(picture, corner).r * tint, instance);
}
