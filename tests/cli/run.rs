use crate::Project;

fn test_with(script: &str) -> String {
    format!(
        "[require]\nGLSL >= 1.10\nSIZE 4 2\n[vertex shader passthrough]\n[fragment shader]\n\
         void main() {{ gl_FragColor = vec4(floor(gl_FragCoord.y), 1.0, 0.0, 1.0); }}\n\
         [test]\ndraw rect -1 -1 2 2\n{script}\n"
    )
}

#[test]
fn each_test_gets_one_line_in_order() {
    let [good, wrong, strange] = ["probe rgb 0 1 1 1 0", "probe rgb 0 0 1 1 0", "polish"].map(test_with);
    let project = Project::new(&[("a.shader_test", &good), ("b.shader_test", &wrong), ("c.shader_test", &strange)]);
    assert_eq!(project.succeed("run a.shader_test"), "pass a.shader_test\n");
    insta::assert_snapshot!(project.fail("run c.shader_test b.shader_test a.shader_test", 1, "").stdout, @r"
    unsupported c.shader_test: line 9: the command `polish`
    fail b.shader_test: line 9: pixel (0, 0) is [0.000, 1.000, 0.000], not [1.000, 1.000, 0.000]
    pass a.shader_test
    ");
}

#[test]
fn the_picture_has_its_top_row_first() {
    let project = Project::new(&[("a.shader_test", &test_with(""))]);
    project.succeed("run --png a.png a.shader_test");
    let mut reader = png::Decoder::new(std::io::Cursor::new(project.bytes("a.png"))).read_info().unwrap();
    let mut pixels = [0; 32];
    reader.next_frame(&mut pixels).unwrap();
    assert_eq!(pixels[..], [[255, 255, 0, 255].repeat(4), [0, 255, 0, 255].repeat(4)].concat());
}

#[test]
fn a_trace_shows_each_stage() {
    let trace = Project::new(&[("a.shader_test", &test_with(""))]).succeed("run --trace a.shader_test");
    assert!(["// vertex SIMD8", "// fragment SIMD", "EOT"].iter().all(|part| trace.contains(part)), "{trace}");
}

#[test]
fn the_samples_pass_at_every_width_and_level() {
    let project = Project::with_samples();
    for options in ["", "--simd 8", "--simd 32", "-O0", "--force-spilling"] {
        project.succeed(&format!("run {options} shaders"));
    }
}
