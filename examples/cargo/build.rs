fn main() {
    let triangle = ["shaders/triangle.vert", "shaders/triangle.frag"];
    glisa::build::Build::new().file("shaders/scale.comp").program("triangle", triangle).compile();
}
