use crate::{COMPUTE, FRAGMENT, Project};

#[test]
fn a_stored_program_disassembles_as_it_compiled() {
    let project = Project::new(&[("a.frag", FRAGMENT)]);
    project.succeed("a.frag");
    assert_eq!(project.succeed("disasm a.frag.elf"), project.succeed("-S a.frag"));
    project.succeed("validate a.frag.elf");
}

#[test]
fn assembly_goes_back_to_the_same_bytes() {
    let project = Project::new(&[("a.comp", COMPUTE)]);
    project.succeed("--emit bin a.comp -o k.bin");
    project.write("raw.s", project.succeed("disasm --target tgl k.bin"));
    project.succeed("-S -g a.comp -o annotated.s");
    for name in ["raw", "annotated"] {
        project.succeed(&format!("asm {name}.s"));
        assert!(project.bytes(&format!("{name}.bin")) == project.bytes("k.bin"), "{name}");
    }
}

#[test]
fn validation_names_the_instruction_and_the_rule() {
    let project = Project::new(&[("k.s", "mov (8|M0) r2.0<1>:f 1.0:f\nadd (8|M0) r3.0<1>:f r2.0<8;8,1>:f 1.0:f\n")]);
    project.succeed("asm k.s");
    project.fail("validate k.bin", 1, "at byte 16: add (8|M0)");
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let project = Project::new(&[("a.frag", FRAGMENT), ("bad.s", "\nfrob r1"), ("empty", ""), ("odd", "abc")]);
    project.succeed("a.frag -o whole");
    project.write("cut", &project.bytes("whole")[..200]);
    project.fail("disasm cut", 1, "damaged");
    project.fail("validate empty", 1, "empty");
    project.fail("disasm odd", 1, "byte 0");
    project.fail("disasm a.frag", 1, "source");
    project.fail("asm bad.s", 1, "bad.s:2:1: error:");
}
