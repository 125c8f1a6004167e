//! For each rule, a kernel that breaks it, and where it helps a near miss that does not.

use strum::VariantNames;

use super::{Rule, validate};
use crate::isa::{Instruction, Operand, Target, Type, parse};

const START: &str = "(W) mov (8|M0) r126.0<1>:ud r0.0<8;8,1>:ud";
const END: &str = "(W) send.ts (8|M0) null r126 null 0x0 0x02000000 {EOT,@1}";
const GATEWAY_END: &str = "(W) send.gtwy (8|M0) null r126 null:0 0x0 0x02000000 {EOT,A@1}";
const LOAD: &str = "send.dc1 (8|M0) r4 r2 null 0x0 0x02106E00";

/// The name of the rule that some lines break, or nothing, and the lines, divided by semicolons at their ends.
/// They go between `START` and `END`, unless they have their own end of thread.
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("", "add (16|M0) r4.0<1>:f r2.0<8;8,1>:f 1.0:f"),
    ("illegal-instruction", "illegal"),
    ("channel-offset", "mov (16|M8) r4.0<1>:f 1.0:f"),
    ("flag-range", "(f0.1) mov (16|M16) r4.0<1>:f 1.0:f"),
    ("no-such-register", "mov (16|M0) r4.0<1>:f r127.0<8;8,1>:f"),
    ("null-source", "mov (8|M0) r4.0<1>:f null<8;8,1>:f"),
    ("operand-span", "mov (16|M0) r4.0<2>:f 1.0:f"),
    ("region-width", "mov (4|M0) r4.0<1>:f r2.0<8;8,1>:f"),
    ("region-strides", "mov (8|M0) r4.0<1>:f r2.0<1;1,1>:f"),
    ("row-crosses-register", "mov (8|M0) r4.0<1>:f r2.4<8;8,1>:f"),
    ("", "mov (8|M0) r4.0<1>:f r2.4<4;4,1>:f"),
    ("destination-stride", "mov (8|M0) r4.0<0>:f 1.0:f"),
    ("narrow-destination", "add (8|M0) r4.0<1>:w r2.0<8;8,1>:d 1:d"),
    ("", "add (8|M0) r4.0<2>:w r2.0<8;8,1>:d 1:d"),
    ("packed-bytes", "mov (8|M0) r4.0<1>:ub r2.0<8;8,1>:uw"),
    ("halves-overlap", "mov (16|M0) r3.0<1>:f r2.0<8;8,1>:f"),
    ("halves-overlap", "add (16|M0) r4.0<1>:f r2.0<8;8,1>:f r4.3<0;1,0>:f"),
    ("", "add (16|M0) r2.0<1>:f r2.0<8;8,1>:f r3.3<0;1,0>:f"),
    ("vector-immediate", "mov (8|M0) r4.0<1>:d 0x76543210:v"),
    ("indirect-rows", "mov (16|M0) r4.0<1>:f r[a0.8]<1,0>:f"),
    ("unsupported-type", "mov (4|M0) r4.0<1>:df r2.0<4;4,1>:df"),
    ("operand-types", "and (8|M0) r4.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:f"),
    ("mixed-sources", "add (8|M0) r4.0<1>:f r2.0<8;8,1>:f r3.0<8;8,1>:d"),
    ("byte-source", "add (8|M0) r4.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:b"),
    ("half-conversion", "mov (8|M0) r4.0<1>:hf r2.0<8;8,1>:w"),
    ("mixed-float", "add (16|M0) r4.0<1>:f r2.0<8;8,1>:f r6.0<8;8,1>:hf"),
    ("multiply-operands", "mul (8|M0) r4.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d"),
    ("multiply-modifiers", "mul (8|M0) r4.0<1>:d r2.0<8;8,1>:d -r3.0<16;8,2>:w"),
    ("source-modifier", "cbit (8|M0) r4.0<1>:ud -r2.0<8;8,1>:ud"),
    ("saturation", "frc (8|M0) (sat)r4.0<1>:f r2.0<8;8,1>:f"),
    ("saturation", "or (8|M0) (sat)r4.0<1>:ud r2.0<8;8,1>:ud 1:ud"),
    ("condition-not-allowed", "fbl (8|M0) (eq)f0.0 r4.0<1>:ud r2.0<8;8,1>:ud"),
    ("condition-needed", "sel (8|M0) r4.0<1>:f r2.0<8;8,1>:f 1.0:f"),
    ("negated-unsigned-condition", "add (8|M0) (eq)f0.0 r4.0<1>:ud -r2.0<8;8,1>:ud 1:ud"),
    ("too-many-lanes", "math.iqot (16|M0) r6.0<1>:d r2.0<8;8,1>:d r4.0<8;8,1>:d {$0}"),
    ("math-operands", "math.inv (8|M0) r4.0<2>:f r2.0<8;8,1>:f {$0}"),
    ("ternary-destination", "mad (1|M0) r4.1<1>:f r2.0<0;0>:f r2.1<0;0>:f r2.2<0>:f"),
    ("ternary-source", "mad (8|M0) r4.0<1>:f r2.0<8;1>:f r3.0<8;1>:f acc0.0<1>:f"),
    ("accumulator-use", "addc (8|M0) r4.0<1>:ud r2.0<8;8,1>:ud 1:ud"),
    ("message-registers", "send.dc1 (8|M0) null r2 null 0x0 0x02106E00 {$0}"),
    ("message-length", "send.smpl (16|M0) r20 r2 null 0x0 0x18840000 {$0}"),
    ("payload-overlap", "send.dc1 (8|M0) null r2 r2 0x40 0x02026E00 {$0}"),
    ("end-of-thread-range", "(W) send.ts (8|M0) null r0 null 0x0 0x02000000 {EOT,@1}"),
    ("end-of-thread-message", "(W) send.smpl (8|M0) null r126 null 0x0 0x02020000 {EOT,@1}"),
    ("end-of-thread-distance", "(W) send.ts (8|M0) null r126 null 0x0 0x02000000 {EOT}"),
    ("accumulator-at-end", "mov (8|M0) acc0.0<1>:f 1.0:f"),
    ("", "mov (8|M0) acc0.0<1>:f 1.0:f; (W) mov (16|M0) acc0.0<1>:f 0.0:f"),
    ("first-instruction", "mov (8|M8) r4.0<1>:f 1.0:f; END"),
    ("missing-end-of-thread", "END; mov (8|M0) r4.0<1>:f 1.0:f"),
    ("", "(f0.0) if (8|M0) B C; nop; else (8|M0) C C; B:; nop; C:; endif (8|M0) D; D:"),
    ("nesting", "endif (8|M0) A; A:"),
    ("branch-target", "(f0.0) if (8|M0) A B; nop; A:; nop; B:; endif (8|M0) C; C:"),
    ("branch-target", "A:; (f0.0) break (8|M0) B C; B:; while (8|M0) A; C:"),
    ("halt-target", "(f0.0) halt (8|M0) A A; nop; A:"),
    ("token-use", "LOAD"),
    ("token-use", "mov (8|M0) r4.0<1>:f 1.0:f {$0}"),
    ("read-after-write", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f"),
    ("read-after-write", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f {@2}"),
    ("read-after-write", "LOAD {$0}; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f {$0.src}"),
    ("", "LOAD {$0}; sync.allwr null; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f"),
    // Along a loop's back edge, and along a path that skips the wait.
    ("read-after-write", "A:; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f {@1}; LOAD {$0}; (f0.0) while (8|M0) A"),
    ("read-after-write", "LOAD {$0}; (f0.0) if (8|M0) A A; sync.nop null {$0.dst}; A:; endif (8|M0) B; B:; mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f"),
    ("write-after-write", "LOAD {$0}; mov (8|M0) r4.0<1>:f 1.0:f"),
    ("write-after-write", "add (4|M0) r4.0<1>:f r2.0<4;4,1>:f 1.0:f; add (4|M0) r4.0<1>:f r3.0<4;4,1>:f 1.0:f"),
    ("", "add (4|M0) r4.0<1>:f r2.0<4;4,1>:f 1.0:f; add (4|M4) r4.4<1>:f r3.0<4;4,1>:f 1.0:f"),
    ("write-after-read", "LOAD {$0}; mov (8|M0) r2.0<1>:f 1.0:f"),
    ("", "LOAD {$0}; mov (8|M0) r2.0<1>:f 1.0:f {$0.src}"),
    ("write-after-read", "mov (8|M0) r5.0<1>:f r4.0<8;8,1>:f; LOAD {$0}"),
    ("masked-wait", "(W) mov (1|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:f r4.0<0;1,0>:f {@1}"),
    ("thread-state-distance", "(W) mov (1|M0) r4.0<1>:ud sr0.2<0;1,0>:ud"),
];

/// The same for what dg2 adds.
#[rustfmt::skip]
const DG2_CASES: &[(&str, &str)] = &[
    ("", "add3 (8|M0) r4.0<1>:d r2.0<1;0>:d r3.0<1;0>:d 1:w; bfn.(s0&~s1|s2) (8|M0) r5.0<1>:ud r2.0<1;0>:ud r3.0<1;0>:ud r6.0<1>:ud"),
    ("unsupported-operation", "math.iqot (8|M0) r6.0<1>:d r2.0<8;8,1>:d r4.0<8;8,1>:d {$0}"),
    ("aligned-region", "add (4|M0) r4.0<1>:f r2.4<1;1,0>:f 1.0:f"),
    ("aligned-region", "mov (8|M0) r4.0<1>:f r2.0<1;1,0>:uw"),
    ("", "mov (8|M0) r4.0<1>:f r2.0<2;1,0>:uw; add (4|M0) r5.0<1>:d r2.4<1;1,0>:d 1:d"),
    ("indirect-type", "mov (8|M0) r4.0<1>:f r[a0.0]<1,0>:f"),
    // Each pipe counts its own instructions, and reads its operands in its own time.
    ("read-after-write", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:d r4.0<1;1,0>:f {I@1}"),
    ("", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r6.0<1>:d 1:d; mov (8|M0) r5.0<1>:d r4.0<1;1,0>:f {@1}"),
    ("read-after-write", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r6.0<1>:d 1:d; mov (8|M0) r5.0<1>:d r4.0<1;1,0>:f {A@2}"),
    ("write-after-read", "mov (8|M0) r5.0<1>:f r4.0<1;1,0>:f; mov (8|M0) r4.0<1>:d 1:d"),
    ("", "mov (8|M0) r5.0<1>:f r4.0<1;1,0>:f; mov (8|M0) r4.0<1>:f 1.0:f"),
    ("read-after-write", "cmp (8|M0) (lt)f0.0 null<1>:f r2.0<1;1,0>:f 0.0:f; (f0.0) mov (8|M0) r4.0<1>:d 1:d"),
    ("", "cmp (8|M0) (lt)f0.0 null<1>:f r2.0<1;1,0>:f 0.0:f; (f0.0) mov (8|M0) r4.0<1>:f 1.0:f"),
];

/// The same for what bmg adds.
#[rustfmt::skip]
const BMG_CASES: &[(&str, &str)] = &[
    ("", "mul (8|M0) r4.0<1>:df r2.0<1;1,0>:df r3.0<1;1,0>:df; add (8|M0) r5.0<1>:df r4.0<1;1,0>:df r3.0<1;1,0>:df {L@1}"),
    ("unsupported-operation", "LOAD {$0}"),
    ("narrow-region", "add (16|M0) r4.0<1>:w r2.0<1;1,0>:w r3.0<2;1,0>:w"),
    ("", "add (16|M0) r4.0<1>:w r3.0<2;1,0>:w r2.0<1;1,0>:w"),
    ("read-after-write", "math.inv (16|M0) r4.0<1>:f r2.0<1;1,0>:f; mov (16|M0) r5.0<1>:f r4.0<1;1,0>:f {F@1}"),
    ("", "math.inv (16|M0) r4.0<1>:f r2.0<1;1,0>:f; mov (16|M0) r5.0<1>:f r4.0<1;1,0>:f {M@1}"),
    // The halves of a register are independent.
    ("", "mov (8|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:f r4.8<0;1,0>:f"),
    ("read-after-write", "mov (16|M0) r4.0<1>:f 1.0:f; mov (8|M0) r5.0<1>:f r4.8<0;1,0>:f"),
    ("branch-before-while", "A:; (f0.0) break (16|M0) B B; B:; while (16|M0) A"),
];

const SUITES: [(Target, &[(&str, &str)]); 3] =
    [(Target::Tgl, CASES), (Target::Dg2, DG2_CASES), (Target::Bmg, BMG_CASES)];

fn kernel(target: Target, lines: &str) -> Vec<Instruction> {
    let whole = match lines {
        _ if lines.contains("END") => lines.into(),
        _ if lines.contains("EOT") => format!("{START}; {lines}"),
        _ => format!("{START}; {lines}; END"),
    };
    let end = if target == Target::Tgl { END } else { GATEWAY_END };
    let text = whole.replace("; ", "\n").replace("END", end).replace("LOAD", LOAD);
    parse(target, &text).unwrap_or_else(|error| panic!("{lines}: {error}"))
}

fn broken(target: Target, kernel: &[Instruction]) -> Vec<&'static str> {
    validate(target, kernel).iter().map(|violation| violation.rule.name()).collect()
}

#[test]
fn each_case_breaks_its_rule() {
    for (target, &(rule, lines)) in
        SUITES.iter().flat_map(|&(target, cases)| cases.iter().map(move |case| (target, case)))
    {
        let found = broken(target, &kernel(target, lines));
        assert!(if rule.is_empty() { found.is_empty() } else { found.contains(&rule) }, "{lines}: {found:?}");
    }
}

/// The rules that text cannot break.
const BUILT: [(&str, Operand); 2] =
    [("unencodable", Operand::grf(4, Type::F).strided(3)), ("operand-alignment", Operand::grf(4, Type::F).at_byte(2))];

#[test]
fn built_instructions_break_the_other_rules() {
    for (rule, dst) in BUILT {
        let mut kernel = kernel(Target::Tgl, "nop");
        kernel[1] = Instruction::mov(4, dst, Operand::f(1.0));
        assert_eq!(broken(Target::Tgl, &kernel), [rule]);
    }
}

#[test]
fn every_rule_has_a_case() {
    let tested: Vec<_> =
        SUITES.iter().flat_map(|suite| suite.1).map(|case| case.0).chain(BUILT.map(|case| case.0)).collect();
    assert_eq!(Rule::VARIANTS.iter().find(|rule| !tested.contains(rule)), None);
}
