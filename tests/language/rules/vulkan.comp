#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int rows = 2;
layout(constant_id = 1) const int columns = 2; // error: `constant_id` 1 is taken
layout(constant_id = 2) const vec2 pair = vec2(0); // error: only a `const` scalar
shared float tile[rows / 4]; // pedantic: taken as 1
layout(buffer_reference) buffer Node { Node next; float16_t weight; };
layout(push_constant) uniform Push { Node head; };
layout(push_constant) uniform Again { int more; }; // error: only one block of push constants
layout(set = 0, binding = 0) uniform texture2D image;
layout(set = 0, binding = 1) uniform sampler nearest;
layout(set = 0, binding = 2) writeonly buffer Out { float results[]; };

void main() {
    restrict Node node = head.next + 1;
    node.weight = 1.0hf;
    node.weight = 1.0; // error: expected `float16_t`, found `float`
    results[0] = textureLod(sampler2D(image, nearest), vec2(0), 0).x;
    sampler3D(image, nearest); // error: is made from a `texture3D`
    results[1] = results[0]; // error: cannot be read
    results[1] *= 2.0; // pedantic: but this reads it
}
