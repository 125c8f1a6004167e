#version 330
out vec4 color;
void fill(inout float x) { x = 1.0; }
void main() {
    float unused; // warning: is never used
    float _meant;
    float early, filled, carried;
    color.x = early; // warning: is read before it is given a value
    fill(filled);
    for (int i = 0; i < 2; i++) {
        if (i > 0) color.y = carried;
        carried = filled;
    }
}
