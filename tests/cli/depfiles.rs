use crate::{FRAGMENT, Project};

fn project() -> Project {
    let including = FRAGMENT.replace("in vec2 uv;", "#include \"i $#.h\"");
    Project::new(&[("a b.frag", &including), ("i $#.h", "in vec2 uv;\n"), ("c.frag", FRAGMENT)])
}

#[test]
fn a_rule_lies_beside_its_output() {
    let project = project();
    project.succeed("-MD -MP 'a b.frag' -o a.elf");
    assert_eq!(project.text("a.elf.d"), "a.elf: a\\ b.frag i\\ $$\\#.h\ni\\ $$\\#.h:\n");
}

#[test]
fn one_file_takes_the_rules_of_all_programs() {
    let project = project();
    project.succeed("-MD -MF deps -MT 'all shaders' 'a b.frag' c.frag");
    assert_eq!(project.text("deps"), "all\\ shaders: a\\ b.frag i\\ $$\\#.h\nall\\ shaders: c.frag\n");
}
