#version 100
#extension GL_OES_EGL_image_external : require
#extension GL_EXT_shadow_samplers : require
float early; // error: no default precision
precision mediump float;
uniform samplerExternalOES video;
uniform lowp sampler2DShadow depths;
varying int index; // error: an integer as a fragment input
void main() {
    gl_FragColor = texture2D(video, vec2(0)) * shadow2DEXT(depths, vec3(0));
    float x = 1; // error: expected `float`, found `int`
    1 % 2; // error: `%` needs GLSL ES 3.00
    dFdx(x); // error: GL_OES_standard_derivatives
    texture2DLod(video, vec2(0), 0.0); // error: cannot be called in a fragment shader
}
