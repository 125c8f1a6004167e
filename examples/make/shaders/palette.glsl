const vec3 INK = vec3(0.1, 0.3, 0.8);
