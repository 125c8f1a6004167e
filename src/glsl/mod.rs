//! The GLSL front end.
