use crate::{FRAGMENT, Project};

#[test]
fn a_golden_file_is_made_kept_and_updated() {
    let project = Project::new(&[("s/a.frag", FRAGMENT)]);
    assert!(project.fail("snapshot s", 1, "").stdout.contains("missing"));
    project.succeed("snapshot --update s");
    let golden = project.text("s/a.frag.tgl.golden");
    assert!(!golden.contains("a.frag") && !golden.contains(env!("CARGO_PKG_VERSION")), "{golden}");

    project.write("s/a.frag.tgl.golden", golden.replace('\n', "\r\n"));
    assert_eq!(project.succeed("snapshot s"), "1 unchanged, 0 changed, 0 new, 0 failed\n");

    project.write("s/a.frag", FRAGMENT.replace("uv * uv", "sqrt(uv)"));
    let diff = project.fail("snapshot s", 1, "").stdout;
    assert!(diff.lines().any(|line| line.starts_with('+') && line.contains("math.sqt")), "{diff}");
    project.succeed("snapshot --update s");
    project.succeed("snapshot s");
}
