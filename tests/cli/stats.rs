use serde_json::Value;

use crate::{BROKEN, COMPUTE, FRAGMENT, Project, VERTEX};

fn records(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn dearer(shader: &str) -> String {
    shader.replace("uv * uv", "atan(uv) * sin(uv)")
}

#[test]
fn json_has_a_line_for_each_program_and_a_file_for_each_kernel() {
    let project = Project::new(&[("a.vert", VERTEX), ("b.frag", BROKEN), ("a.frag", FRAGMENT), ("a.comp", COMPUTE)]);
    let line = "stats --json --simd 16 --keep k --link a.vert b.frag a.frag a.comp";
    let [linked, broken, compute] = &records(&project.fail(line, 1, "missing").stdout)[..] else {
        panic!("not 3 lines")
    };
    assert_eq!(linked["sources"], serde_json::json!(["a.vert", "a.frag"]));
    assert!(linked["compile_ms"].as_f64() > Some(0.0));
    assert!(broken["error"].as_str().unwrap().starts_with("b.frag:3:19: "));
    let kernel = &compute["kernels"][0];
    assert_eq!((&kernel["stage"], &kernel["simd"], &kernel["spills"]), (&"compute".into(), &16.into(), &0.into()));
    assert_eq!(kernel["bytes"], project.bytes(kernel["file"].as_str().unwrap()).len());
}

#[test]
fn the_table_says_what_bounds_a_shader() {
    let textured = FRAGMENT
        .replace("void main() { c = vec4(uv, uv * uv)", "uniform sampler2D t;\nvoid main() { c = texture(t, uv)");
    let polynomial = FRAGMENT.replace("uv * uv", "((uv * uv + 3.0) * uv + 5.0) * uv + 7.0");
    let roots = FRAGMENT.replace("uv * uv", "sqrt(sqrt(sqrt(sqrt(uv))))");
    for (name, text, bound) in [
        ("a.frag", &*textured, "sampler"),
        ("a.frag", &polynomial, "alu"),
        ("a.frag", &roots, "math"),
        ("a.comp", COMPUTE, "memory"),
    ] {
        let table = Project::new(&[(name, text)]).succeed(&format!("stats {name}"));
        assert_eq!(table.lines().nth(1).unwrap().split_whitespace().nth(3), Some(bound), "{table}");
    }
}

#[test]
fn targets_stand_side_by_side() {
    let project = Project::new(&[("a.vert", VERTEX), ("a.frag", FRAGMENT), ("b.frag", BROKEN)]);
    let table = project.succeed("stats --simd 16 --target tgl,dg2,adl,bmg --link a.vert a.frag");
    let row = |line: &str| line.split_whitespace().rev().skip(9).take(2).collect::<Vec<_>>().join(" ");
    assert_eq!(
        table.lines().skip(1).map(row).collect::<Vec<_>>(),
        ["tgl vertex", "dg2 vertex", "bmg vertex", "tgl fragment", "dg2 fragment", "bmg fragment"]
    );
    project.write("base", project.succeed("stats --json --keep k --target tgl,bmg a.vert"));
    assert_eq!(project.files("k"), ["a.vert.bmg.vertex.simd16.bin", "a.vert.tgl.vertex.simd8.bin"]);
    let report = project.succeed("stats --baseline base --target dg2,bmg a.vert");
    assert!(report.contains("0 better, 0 worse, 1 added, 1 removed, 1 unchanged"), "{report}");
    assert_eq!(project.fail("stats --target tgl,bmg b.frag", 1, "missing").stderr.matches("error:").count(), 1);
    project.fail("--target tgl,bmg a.vert", 2, "one --target");
}

#[test]
fn pressure_is_traced_to_a_line_and_its_variables() {
    let shader = "#version 330\nuniform int n;\nin vec4 v;\nout vec4 c;\nvoid main() {\n  vec4 state[40];\n\
        for (int i = 0; i < 40; i++) state[i] = v * float(i);\n\
        for (int k = 0; k < n; k++) for (int i = 0; i < 40; i++) state[i] = state[i] * state[(i + 1) % 40].yzwx + v;\n\
        c = state[0];\n}\n";
    let report = Project::new(&[("a.frag", shader)]).succeed("stats --target tgl,bmg a.frag");
    assert!(report.contains("SIMD8 needs") && report.contains("SIMD16 needs"), "{report}");
    assert!(
        ["the fragment shader spills", "registers of 128 at a.frag:", "`state`"]
            .iter()
            .all(|part| report.contains(part)),
        "{report}"
    );
}

#[test]
fn a_baseline_sorts_kernels_and_can_fail_a_build() {
    let dear = dearer(FRAGMENT);
    let project =
        Project::new(&[("same.frag", FRAGMENT), ("up.frag", FRAGMENT), ("down.frag", &dear), ("gone.frag", FRAGMENT)]);
    project.write("base", project.succeed("stats --json --simd 8 same.frag up.frag down.frag gone.frag"));
    project.write("up.frag", &dear);
    project.write("down.frag", FRAGMENT);
    project.write("new.frag", FRAGMENT);
    let line = "stats --simd 8 --baseline base ./same.frag up.frag down.frag new.frag";
    let report = project.succeed(line);
    for part in ["better  down.frag", "worse   up.frag", "added   new.frag", "removed gone.frag", "1 unchanged"] {
        assert!(report.contains(part), "{report}");
    }
    project.fail(&format!("{line} --max-regression 5%"), 3, "up.frag tgl fragment SIMD8: instructions");
    project.succeed(&format!("{line} --max-regression 10000"));
    project.succeed(&format!("{line} --max-regression sends=0"));
    project.fail("stats --baseline base --max-regression 5 new.frag", 3, "nothing was compared");
}

#[test]
fn a_lost_width_is_a_regression() {
    let project = Project::new(&[("a.comp", COMPUTE)]);
    project.write("base", project.succeed("stats --json --simd 16 a.comp"));
    project.fail("stats --simd 8 --baseline base --max-regression 1000 a.comp", 3, "SIMD16: this width is lost");
}

#[test]
fn a_baseline_of_the_first_format_opens_and_a_later_one_is_refused() {
    let first = r#"{"sources":["a.comp"],"target":"tgl","compile_ms":0.2,"kernels":[{"stage":"compute","simd":8,"instructions":900,"cycles":9000,"sends":3,"spills":0,"fills":0,"bytes":9000,"registers":9,"bound":"alu"}],"format_version":1}"#;
    let project = Project::new(&[
        ("a.comp", COMPUTE),
        ("first", first),
        ("later", &first.replace(":1}", ":99}")),
        ("other", "[]"),
    ]);
    assert!(project.succeed("stats --simd 8 --baseline first a.comp").contains("1 better"));
    project.fail("stats --baseline later a.comp", 1, "later release");
    project.fail("stats --baseline other a.comp", 1, "not the output of");
}

#[test]
fn a_budget_has_its_own_exit_code() {
    let project = Project::new(&[("a.frag", FRAGMENT), ("b.frag", BROKEN)]);
    project.succeed("stats --budget instructions=1000,spills=0,vertex.cycles=1 a.frag");
    project.fail("stats --budget frag.instructions=1 a.frag", 3, "over the budget of 1");
    project.fail("stats --simd 8 --budget simd=16 a.frag", 3, "SIMD16");
    project.fail("stats --budget instructions=1 a.frag b.frag", 1, "missing");
    project.fail("stats --budget speed=1 a.frag", 2, "not one of");
}
