//! Small compute kernels, to see that the hostile simulator catches what would go wrong on a GPU.

use crate::artifact::{ComputeLaunch, Kernel, Launch, Shader};
use crate::isa::{self, Target};
use crate::sim::{self, Bindings, BoundShader, Config, Dword, Format, Memory, Surface};

/// Leaves each lane's number in `r2`, and four times that in `r3`.
const START: &str = "
    (W) mov (8|M0) r126.0<1>:ud r0.0<8;8,1>:ud
    (W) mov (8|M0) r1.0<1>:uw 0x76543210:uv
    (W) mov (8|M0) r2.0<1>:ud r1.0<8;8,1>:uw {@1}
    (W) shl (8|M0) r3.0<1>:ud r2.0<8;8,1>:ud 2:uw {@1}
    (W) sync.nop null {@1}";
/// Stores `r10`.
const END: &str = "
    (W) sync.allwr null {@1}
    send.dc1 (8|M0) null r3 r10 0x40 0x02026E00 {$15}
    (W) send.ts (8|M0) null r126 null 0x0 0x02000000 {EOT,@1}";
const BARRIER: &str = "
    (W) mov (8|M0) r20.0<1>:ud 0:ud
    (W) and (1|M0) r20.2<1>:ud r0.2<0;1,0>:ud 0x7F000000:ud {@1}
    (W) send.gtwy (8|M0) null r20 null 0x0 0x02000004 {@1,$14}
    (W) sync.bar null";

/// Runs a group of two SIMD8 threads, each with its index in `r5.0`, and returns what they store.
fn run_with(config: Config, body: &str) -> Result<[Dword; 8], String> {
    let text = format!("(W) mov (1|M0) r5.0<1>:ud r1.0<0;1,0>:ud{START}\n{body}{END}");
    let code = isa::assemble(Target::Tgl, &isa::parse(Target::Tgl, &text).unwrap()).unwrap().bytes;
    let launch = ComputeLaunch {
        number_of_threads_in_gpgpu_thread_group: 2,
        shared_local_memory_size: 1024,
        barrier_enable: true,
        constant_urb_entry_read_length: 1,
        right_execution_mask: 0xff,
        ..ComputeLaunch::default()
    };
    let shader = Shader {
        kernels: vec![Kernel { simd: 8, code, ..Kernel::default() }],
        per_thread_scratch_space: 1024,
        resources: Default::default(),
        launch: Launch::Compute(launch),
        pressure_peak: None,
    };
    let mut memory = Memory::poisoned();
    let bindings = Bindings {
        surfaces: vec![Surface::buffer(Format::RAW, 0, 32)],
        push_constants: (0..16).map(|dword| Dword::new(dword / 8)).collect(),
        ..Bindings::default()
    };
    let stage = BoundShader { shader: &shader, bindings: &bindings };
    sim::dispatch(&mut memory, Target::Tgl, stage, [1; 3], &config, None).map_err(|fault| fault.to_string())?;
    Ok(std::array::from_fn(|lane| memory.read_dword(4 * lane as u64)))
}

fn run(body: &str) -> [Dword; 8] {
    run_with(Config::default(), body).unwrap()
}

#[track_caller]
fn faults(body: &str, words: &[&str]) {
    let fault = run_with(Config { max_instructions: 1000, ..Config::default() }, body).unwrap_err();
    assert!(words.iter().all(|word| fault.contains(word)), "{fault}");
}

#[test]
fn lanes_go_their_own_ways_through_a_loop() {
    let sums = run("
        mov (8|M0) r10.0<1>:d 0:d
    Top:
        cmp (8|M0) (eq)f0.0 null<1>:d r2.0<8;8,1>:d 0:d {@1}
        (f0.0) break (8|M0) End End
        add (8|M0) r10.0<1>:d r10.0<8;8,1>:d r2.0<8;8,1>:d
        add (8|M0) r2.0<1>:d r2.0<8;8,1>:d -1:d
    End:
        while (8|M0) Top");
    assert_eq!(sums, [0, 1, 3, 6, 10, 15, 21, 28].map(Dword::new));
}

#[test]
fn poison_reaches_memory_only_where_it_matters() {
    let poisoned = |body| run(body).map(|value| value.poisoned);
    assert_eq!(poisoned("add (8|M0) r10.0<1>:d r2.0<8;8,1>:d r50.0<8;8,1>:d"), [true; 8]);
    assert_eq!(poisoned("and (8|M0) r10.0<1>:d r50.0<8;8,1>:d 0:d"), [false; 8]);
    assert_eq!(poisoned("mov (4|M0) r10.0<1>:d 1:d"), [false, false, false, false, true, true, true, true]);
    assert_eq!(poisoned("(f1.0) sel (8|M0) r10.0<1>:d r2.0<8;8,1>:d 0:d")[..2], [false, true]);
    assert_eq!(poisoned("(W) send.dc0 (8|M0) r10 r0 null 0x0 0x021C0000 {$0}"), [true; 8], "scratch");
    assert_eq!(poisoned("send.dc1 (8|M0) r10 r3 null 0x0 0x02106EFE {$0}"), [true; 8], "shared memory");
}

#[test]
fn poison_is_an_error_in_a_branch_or_an_address() {
    faults("(f1.0) if (8|M0) A A\nnop\nA:\nendif (8|M0) B\nB:", &["(f1.0) if", "predicate is undefined"]);
    faults("send.dc1 (8|M0) r10 r50 null 0x0 0x02106E00 {$0}", &["send.dc1", "address is undefined"]);
    faults("mov (8|M0) r10.0<1>:d r[a0.0]<1,0>:d", &["register address is undefined"]);
}

#[test]
fn missing_waits_are_errors_unless_lenient() {
    let early_read = "mov (8|M0) r11.0<1>:d 7:d\nmov (8|M0) r10.0<1>:d r11.0<8;8,1>:d";
    faults(early_read, &["mov (8|M0) r10.0", "depends on timing"]);
    assert_eq!(run_with(Config { hostile: false, ..Config::default() }, early_read), Ok([Dword::new(7); 8]));
    faults("send.dc1 (8|M0) r10 r2 null 0x0 0x02106E00 {$0}\nmov (8|M0) r2.0<1>:d 0:d", &["r2 is overwritten"]);
}

#[test]
fn a_write_through_a0_needs_its_wait_too() {
    let write = "(W) mov (1|M0) a0.0<1>:uw 352:uw\n(W) mov (8|M0) r[a0.0]<1>:d 7:d {@1}\n";
    let read = "(W) mov (8|M0) r10.0<1>:d r11.0<8;8,1>:d";
    faults(&format!("{write}{read}"), &["r11 is still in use"]);
    assert_eq!(run(&format!("{write}{read} {{@1}}")), [Dword::new(7); 8]);
}

#[test]
fn the_first_half_of_a_wide_instruction_is_written_before_the_second_is_read() {
    let body = "(W) mov (16|M0) r8.0<1>:d 1:d\n(W) mov (8|M0) r9.0<1>:d 2:d {@1}\n(W) mov (16|M0) r9.0<1>:d r8.0<8;8,1>:d {@1}";
    assert_eq!(run_with(Config { hostile: false, ..Config::default() }, body), Ok([Dword::new(1); 8]));
    faults(body, &["two halves"]);
}

#[test]
fn a_block_with_no_lane_on_sometimes_runs_its_unmasked_instructions() {
    let body = "
        (W) mov (8|M0) r10.0<1>:d 0:d
        cmp (8|M0) (lt)f0.0 null<1>:d r2.0<8;8,1>:d 0:d
        (f0.0) if (8|M0) A A
        (W) mov (8|M0) r10.0<1>:d 1:d {@3}
    A:
        endif (8|M0) B
    B:";
    let outcomes: Vec<_> =
        (0..20).map(|seed| run_with(Config { seed, ..Config::default() }, body).unwrap()[0].bits).collect();
    assert!(outcomes.contains(&0) && outcomes.contains(&1), "{outcomes:?}");
}

#[test]
fn what_would_hang_is_an_error() {
    faults("Top:\nnop\nwhile (8|M0) Top", &["while", "runaway loop"]);
    let only_one = "cmp (8|M0) (eq)f0.0 null<1>:d r5.0<0;1,0>:d 0:d\n(f0.0) if (8|M0) A A";
    faults(&format!("{only_one}{BARRIER}\nA:\nendif (8|M0) B\nB:"), &["never arrive"]);
    faults(&BARRIER.replace("0x7F000000", "0xFF000000"), &["does not name the barrier"]);
}

#[test]
fn shared_memory_needs_a_fence_before_the_barrier() {
    let (store, load) =
        ("send.dc1 (8|M0) null r3 r2 0x40 0x02026EFE {$0}", "send.dc1 (8|M0) r10 r3 null 0x0 0x02106EFE {$2}");
    let fence = "(W) send.dc0 (1|M0) r21 r0 null 0x0 0x0219E0FE {$1}\n(W) sync.nop null {$1.dst}";
    faults(&format!("{store}{BARRIER}\n{load}"), &["no fence"]);
    assert_eq!(run(&format!("{store}\n{fence}{BARRIER}\n{load}")), [0, 1, 2, 3, 4, 5, 6, 7].map(Dword::new));
}

#[test]
fn perturbed_math_stays_within_its_bound() {
    let body = "mov (8|M0) r4.0<1>:f r2.0<8;8,1>:d\nmath.sin (8|M0) r10.0<1>:f r4.0<8;8,1>:f {@1,$0}";
    let perturbed = run_with(Config { perturb_math: true, ..Config::default() }, body).unwrap();
    assert_ne!(perturbed, run(body));
    assert!(perturbed.iter().zip(0u8..).all(|(value, x)| (value.as_float() - f32::from(x).sin()).abs() <= 0.000_81));
}
