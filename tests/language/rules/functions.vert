#version 450
void f(float x) {}
void f(double x) {}
void g(int a, float b) {}
void g(float a, int b) {}
void set(out float x) { x = 1.0; }
int twice() { return 1; }
int twice() { return 2; } // error: is already defined
float other(int x);
int other(int x); // error: another result
void moded(in int x);
void moded(out int x) { x = 1; } // error: other qualifiers
int silent() {} // error: has no `return`
void loud() { return 1; } // error: expected `void`, found `int`
void handle(out sampler2D s) {} // error: can only be passed in
void main(int x) {} // error: must be `void main()`

subroutine float Shade(float x);
subroutine(Shade) float flat_shade(float x) { return x; }
subroutine(Shade) int wrong(float x) { return 1; } // error: does not match
subroutine uniform Shade shade;

void calls(int i, double d, uniform int u) { // error: cannot be `uniform`
    f(i);
    g(i, i); // error: fits several functions equally well
    set(d);
    set(i); // error: no function fits `set(int)`
    set(1.0); // error: a constant cannot be written
    shade(1);
    shade(vec2(1)); // error: do not fit
    dFdx(1.0); // error: cannot be called in a vertex shader
    i(1); // error: is not a function
}
