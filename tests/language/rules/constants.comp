#version 450
// Each length is negative unless constant evaluation is right.
#define HOLDS(condition) { int _holds[(condition) ? 1 : -1]; }
layout(local_size_x = 4, local_size_y = 2) in;
struct S { vec2 v; int a[2]; };
const S s = S(vec2(1, 2), int[](3, 4));

void main() {
    HOLDS(1 + 2 * 3 - 4 / 2 == 5 && 7 - 2 - 1 == 4 && (1 | 2 & 4) == 1 && 1 << 1 + 1 == 4)
    HOLDS(-8 >> 1 == -4 && 0xffffffffu >> 28 == 15u && 2147483647 + 1 < 0)
    HOLDS(s.a[1] == 4 && s.v.yx == vec2(2, 1) && s.a.length() == 2)
    HOLDS(mat2(1, 2, 3, 4) * vec2(1, 1) == vec2(4, 6) && mat3(mat2(2))[2][2] == 1.0)
    HOLDS(int(-2.7) == -2 && bool(0.5) && float(true) == 1.0)
    HOLDS(max(3, 7) == 7 && dot(vec2(1, 2), vec2(3, 4)) == 11.0 && bitCount(255) == 8)
    HOLDS(floatBitsToUint(-0.0) == 0x80000000u && 1.0lf + 1e-10lf != 1.0lf && 1.0 + 1e-10 == 1.0)
    HOLDS(gl_WorkGroupSize == uvec3(4, 2, 1))
    HOLDS(1 == 2) // error: must be at least 1, not -1
    HOLDS(gl_LocalInvocationIndex == 0u) // error: must be a constant
}
