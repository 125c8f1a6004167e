// Maps a high-dynamic-range picture to the screen.
#version 330 core

uniform sampler2D scene;
uniform float exposure;

in vec2 uv;
out vec4 color;

void main() {
    vec3 light = texture(scene, uv).rgb * exposure;
    color = vec4(sqrt(light / (light + 1.0)), 1.0);
}
