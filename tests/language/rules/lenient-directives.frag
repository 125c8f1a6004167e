#version 120
#extension GL_XYZ_unknown : enable // warning: is not supported
#define GL_MINE 1 // pedantic: reserved
#define QUOTE(x) #x // pedantic: no use for `#`
#if 0
a continuation in skipped text \
does not count
#endif
void f() {
#pragma optimize(off) // pedantic: outside functions
}
#extension GL_ARB_gpu_shader5 : enable // pedantic: must come before any code
