#version 450
in float early[2];
layout(triangles) in; // error: has 2 elements, but there are 3 vertices
layout(lines) in; // error: conflicts with an earlier layout
layout(triangle_strip, max_vertices = 3) out;
layout(max_vertices = 1000) out; // error: must be from 0 to 256
in vec4 sized[];
in vec4 single; // error: must be an array
void main() {
    gl_Position = gl_in[2].gl_Position + sized[sized.length() - 1];
    gl_in[3]; // error: out of range
    EmitStreamVertex(gl_PrimitiveIDIn); // error: must be a constant
}
