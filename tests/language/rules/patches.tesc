#version 450
layout(vertices = 4) out;
out vec4 corners[];
patch out float weight;
patch in float wrong; // error: cannot be `patch`
void main() {
    corners[gl_InvocationID] = gl_in[gl_InvocationID].gl_Position;
    corners[0] = vec4(0); // error: only the vertex at `gl_InvocationID`
    barrier();
    if (weight > 0.0) barrier(); // error: outside all control flow
}
