#version 110
// What the specification forbids, but drivers take.
uniform int count;
const float root = sqrt(4.0); // pedantic: a call in a constant expression
float suffixed = 1.0f; // pedantic: the suffix of `1.0f`
in vec4 color; // pedantic: `in` on a global variable
int least() { return min(count, 4); } // pedantic: `min` of integers
void fill(out float values[2]) {} // pedantic: passing an array out
