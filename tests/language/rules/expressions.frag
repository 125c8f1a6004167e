#version 450
uniform float u;
uniform sampler2D tex;
in vec3 input_color;
struct Pair { int a; float b; };

void operators(vec3 v, mat2x3 m, int i, uint n, bool b) {
    v = m * v.xy + i;
    v = v * m; // error: expected `vec3`, found `vec2`
    v = m * v; // error: `*` does not apply to `mat2x3` and `vec3`
    n = i << n | 1;
    i = n; // error: expected `int`, found `uint`
    i += 1.5; // error: `+=` does not apply to `int` and `float`
    v % 2; // error: `%` does not apply
    b = v < v; // error: `<` does not apply
    b = !i; // error: `!` does not apply to `int`
    b++; // error: `++` does not apply to `bool`
    b = i && b; // error: expected a `bool`, found `int`
    b ? v : i; // error: `?:` does not apply
    b = Pair(1, 2) == Pair(1, 2.0);
    tex == tex; // error: cannot be compared
}

void places(vec4 v, float a[3], const int c, Pair p) {
    v.wx = v.rr;
    v.xx = v.yz; // error: names a component twice
    v.xg; // error: is not a swizzle
    v.xy.z; // error: `vec2` has no component `z`
    a[3]; // error: index 3 is out of range
    a[1.0]; // error: an index must be an integer
    p.c; // error: has no member called `c`
    u = 1.0; // error: it is a uniform
    input_color.x = 1.0; // error: it is an input
    c = 1; // error: it is `const`
    v + v = v; // error: only a variable
}

void constructors(vec4 v) {
    mat3(mat2(v));
    vec3(v);
    vec3(v.xy); // error: needs 3 components, and gets 2
    vec2(v.xy, 1); // error: has all its components
    Pair(1); // error: needs 2 values
    Pair(1.0, 1.0); // error: expected `int`, found `float`
    int[2](1, 2, 3); // error: needs 2 values
    float listed[][2] = {{1, 2}, {3, 4}, {5, 6}};
    listed[3]; // error: out of range for `float[3][2]`
}

void literals() {
    0xffffffffu + 017 + 1.e2 + .5lf;
    09; // error: octal
    4294967296; // error: does not fit in 32 bits
    1f; // error: needs a decimal point
}

void one_fault_is_one_message() {
    vec3 v = normalize(missing * 2.0).xyz + missing; // error: no variable called `missing`
    v = missing;
}
