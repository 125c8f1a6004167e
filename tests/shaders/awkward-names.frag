// Names that clash once they are put in capitals, or that C, Rust or the generated code use themselves.
#version 330

struct Pair { float b; float b_length; };
uniform float a_b, A_B, a_b_2, _, _0, code, fn, NULL, self;
uniform Pair a;
uniform float list[2], list_array;
uniform mat2 list_matrix;
uniform Code { float size, index, Size; } block;
uniform sampler2D Self;
in vec2 uv;
out vec4 unused;

void main() {
    float sum = a_b + A_B + a_b_2 + _ + _0 + code + fn + NULL + self + a.b + a.b_length + list[1] + list_array;
    unused = texture(Self, list_matrix * uv) * (sum + block.size + block.index + block.Size);
}
