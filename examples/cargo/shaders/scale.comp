#version 430
layout(local_size_x = 10, local_size_y = 5) in;
#include "index.glsl"

layout(std430, binding = 0) buffer Numbers { float numbers[]; };
uniform float factor;
uniform float bias = 0.5;

void main() {
    uint index = flatIndex();
    numbers[index] = numbers[index] * factor + bias;
}
