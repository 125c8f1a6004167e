#version 330 core
#include "palette.glsl"

uniform float opacity;
out vec4 color;

void main() {
    color = vec4(INK * opacity, opacity);
}
