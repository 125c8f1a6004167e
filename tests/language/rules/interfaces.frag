#version 450
in int index; // error: must be `flat`
in bool flag; // error: cannot be a `bool`
out mat2 matrix; // error: cannot be a `mat2`
flat smooth in float both; // error: cannot be added to `flat`
layout(location = 1, location = 2) in vec2 last_counts;
layout(location = 3, component = 3) in vec2 spills; // error: leaves no room
layout(locaton = 4) in float slip; // error: not a supported layout qualifier
layout(binding = 0) in float bound; // error: does not apply
sampler2D loose; // error: must be a uniform or a parameter
layout(rgba8i) uniform image2D mismatched; // error: does not suit
layout(r32f) readonly uniform image2D picture;
uniform Opaque { sampler2D inside; }; // error: cannot hold
uniform Twice { float a; };
uniform Twice { float b; }; // error: already a block called `Twice`
buffer Twice { float c; float rest[]; };
layout(std430) uniform Tight { float d; }; // error: `std430` on a uniform block
float gl_Mine; // error: reserved
layout(depth_greater) out float gl_FragDepth;
uniform sampler2D tex;

void main() {
    imageStore(picture, ivec2(0), vec4(0)); // error: which is `readonly`
    textureOffset(tex, vec2(0), ivec2(8)); // error: must be from -8 to 7
    textureOffset(tex, vec2(0), ivec2(rest.length())); // error: must be a constant
    gl_FragColor; // error: needs the compatibility profile
    gl_VertexID; // error: is not in a fragment shader
}
