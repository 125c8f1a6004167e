use glisa::{Program, Stage};

use crate::{BROKEN, COMPUTE, FRAGMENT, Project, VERTEX};

fn stages(project: &Project, name: &str) -> Vec<Stage> {
    Program::from_elf(&project.bytes(name)).unwrap().shaders.iter().map(|shader| shader.stage()).collect()
}

#[test]
fn an_error_shows_its_place_and_leaves_the_old_output() {
    let project = Project::new(&[("a.frag", BROKEN), ("a.elf", "old")]);
    let stderr = project.fail("a.frag -o a.elf", 1, "a.frag:3:19: error:").stderr;
    assert!(stderr.contains("void main() { c = missing; }") && stderr.contains("^^^^^^^"), "{stderr}");
    assert_eq!((project.files(""), project.text("a.elf")), (vec!["a.elf".into(), "a.frag".into()], "old".into()));
}

#[test]
fn errors_can_be_json() {
    let stderr = Project::new(&[("a.frag", BROKEN)]).fail("check --message-format json a.frag", 1, "missing").stderr;
    let error: serde_json::Value = serde_json::from_str(stderr.lines().next().unwrap()).unwrap();
    assert_eq!((&error["severity"], &error["location"]["line"]), (&"error".into(), &3.into()));
}

#[test]
fn bad_usage_exits_with_two() {
    let project =
        Project::new(&[("a.frag", FRAGMENT), ("b.frag", FRAGMENT), ("d/a.frag", FRAGMENT), ("loop", "@loop")]);
    for (line, words) in [
        ("--simd 12 a.frag", "12"),
        ("--target skl a.frag", "not supported"),
        ("a.frag b.frag -o x", "--link"),
        ("a.frag d/a.frag", "both"),
        ("a.frag -o ./a.frag", "overwritten"),
        ("-E a.frag -o a.frag", "overwritten"),
        ("-o b.frag a.frag", "named like a shader"),
        ("--html a.frag b.frag", "named like a shader"),
        ("-S -MD a.frag", "-MF"),
        ("@absent", "absent"),
        ("@loop", "nested"),
    ] {
        project.fail(line, 2, words);
    }
    assert_eq!(project.files(""), ["a.frag", "b.frag", "d/a.frag", "loop"]);
    assert_eq!(project.text("a.frag"), FRAGMENT);
}

#[test]
fn outputs_mirror_their_inputs_and_a_failure_stops_nothing() {
    let files = [
        ("s/x/a.vert", VERTEX),
        ("s/bad.frag", BROKEN),
        ("s/x/a.frag", FRAGMENT),
        ("s/x/a.comp", COMPUTE),
        ("s/y z/a.frag", FRAGMENT),
    ];
    let project = Project::new(&files);
    project.write("list", files.map(|(name, _)| format!("\"{name}\"\r\n")).concat() + "s/absent.frag");
    project.fail("--link --out-dir out @list", 1, "cannot read `s/absent.frag`");
    assert_eq!(project.files("out"), ["x/a.comp.elf", "x/a.elf", "y z/a.frag.elf"]);
    assert_eq!(stages(&project, "out/x/a.elf"), [Stage::Vertex, Stage::Fragment]);
}

#[test]
fn one_output_links_every_input() {
    let main = "#version 330\nin vec2 uv;\nout vec4 c;\nvec4 f(vec2);\nvoid main() { c = f(uv); }\n";
    let project = Project::new(&[
        ("v.vert", VERTEX),
        ("f.frag", main),
        ("lib.frag", "#version 330\nvec4 f(vec2 v) { return v.xyxy; }"),
    ]);
    project.succeed("--link -o p v.vert f.frag lib.frag");
    assert_eq!(stages(&project, "p"), [Stage::Vertex, Stage::Fragment]);
    project.succeed("check v.vert f.frag lib.frag");
    project.succeed("check --link v.vert f.frag lib.frag");
    project.fail("check --link v.vert f.frag", 1, "never defined");
}

#[test]
fn output_does_not_depend_on_threads_or_neighbours() {
    let project = Project::with_samples();
    project.succeed("--link -j1 --out-dir one shaders");
    project.succeed("--link -j4 --out-dir four shaders");
    project.succeed("shaders/tonemap.frag");
    assert_eq!(project.files("one").len(), 4);
    for name in project.files("one") {
        assert!(project.bytes(&format!("one/{name}")) == project.bytes(&format!("four/{name}")), "{name}");
    }
    assert!(project.bytes("tonemap.frag.elf") == project.bytes("one/tonemap.frag.elf"));
}

#[test]
fn a_file_compiles_the_same_however_it_was_saved() {
    let project = Project::new(&[
        ("a.frag", FRAGMENT),
        ("é b.FRAG.glsl", &format!("\u{feff}{}", FRAGMENT.replace('\n', "\r\n"))),
    ]);
    project.write("c.fs", format!("\u{feff}{FRAGMENT}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    project.write("d.txt", [FRAGMENT.as_bytes(), b"// \xff\xfe"].concat());
    let clean = project.succeed("-S a.frag");
    for line in ["-S 'é b.FRAG.glsl'", "-S c.fs", "-S -fshader-stage=frag d.txt"] {
        assert_eq!(project.succeed(line), clean, "{line}");
    }
}

#[test]
fn macros_and_include_paths_reach_the_preprocessor() {
    let project = Project::new(&[("a.frag", "#include <i.h>\nA B C\n"), ("inc/i.h", "#define C third\n")]);
    let text = project.succeed("-E -I inc -DA=first -DB -UB a.frag");
    assert!(text.contains("first B third"), "{text}");
}

#[test]
fn debug_listings_quote_the_source_and_keep_the_code() {
    let project = Project::new(&[("a.frag", FRAGMENT)]);
    assert!(project.succeed("-S -g a.frag").contains("// a.frag:4: void main() { c = vec4(uv, uv * uv); }\n/*"));
    project.succeed("--emit bin a.frag -o plain");
    project.succeed("--emit bin -g a.frag -o debug");
    assert!(project.bytes("plain") == project.bytes("debug"));
}

#[test]
fn source_text_cannot_end_the_pages_script() {
    let project = Project::new(&[("a.frag", &format!("{FRAGMENT}// </script><!-- <img src=x>"))]);
    project.succeed("--html page.html a.frag");
    let page = project.text("page.html");
    assert_eq!(
        (page.matches("</script>").count(), page.contains("<img"), page.contains("img src=x")),
        (2, false, true)
    );
    assert_eq!(project.files(""), ["a.frag", "page.html"]);
}

#[test]
fn a_zebin_refuses_what_it_cannot_carry() {
    let image = "#version 430\nlayout(local_size_x = 8) in;\nwriteonly uniform image2D picture;\n\
        void main() { imageStore(picture, ivec2(0), vec4(1)); }";
    let project = Project::new(&[("a.comp", COMPUTE), ("image.comp", image), ("a.frag", FRAGMENT)]);
    project.succeed("--emit zebin a.comp");
    assert!(String::from_utf8_lossy(&project.bytes("a.comp.zebin")).contains("required_work_group_size: [8, 1, 1]"));
    project.fail("--emit zebin image.comp", 1, "image `picture`");
    project.write("wide.comp", COMPUTE.replace("= 8", "= 1024"));
    project.fail("--emit zebin wide.comp", 1, "at most 512 invocations");
    project.succeed("--emit zebin --target dg2 wide.comp");
    project.fail("--emit zebin a.frag", 1, "one compute shader");
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let project = Project::new(&[("a.frag", FRAGMENT), ("real", "")]);
    std::os::unix::fs::symlink("real", project.path("link")).unwrap();
    project.succeed("a.frag -o link");
    assert!(project.path("link").is_symlink());
    assert_eq!(stages(&project, "real"), [Stage::Fragment]);
}

#[test]
fn help_comes_in_every_form() {
    let project = Project::new(&[]);
    assert!(project.succeed("targets").contains("Alder Lake"));
    assert!(project.succeed("completions bash").contains("--max-regression"));
    assert!(project.succeed("man").contains(".TH glisa 1"));
    project.succeed("man --out-dir pages");
    assert!(project.files("pages").contains(&"glisa-stats.1".into()));
}
