precision // pedantic: `precision` needs GLSL 1.30
mediump float; // pedantic: `mediump` needs GLSL 1.30
float lowp = 1.0;
