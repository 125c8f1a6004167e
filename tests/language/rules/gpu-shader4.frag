#version 120
#extension GL_EXT_gpu_shader4 : require
uniform usampler2D ids;
uniform sampler2D image;
flat varying unsigned int mask;
varying out uvec4 result;
void main() {
    result = texelFetch2D(ids, textureSize2D(ids, 0) >> 1, 0) & mask;
    result.x += unsigned int(truncate(texture2DGradOffset(image, vec2(0), vec2(0), vec2(0), ivec2(1)).x));
}
