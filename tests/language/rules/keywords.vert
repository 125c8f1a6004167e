#version 130
float buffer, sample, patch, layout, shared;
float class; // error: `class` is a reserved word
float packed; // error: `packed` is a reserved word
double wide; // error: `double` needs GLSL 4.00 or `#extension GL_ARB_gpu_shader_fp64 : enable`
