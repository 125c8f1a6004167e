//! Random programs, which must give the results that the host has worked out, however they are compiled.
//!
//! `GLISA_SEEDS=FIRST..END` chooses the programs. Each one that fails is saved under `target/tmp`.

mod doubles;
mod expression;
mod program;
mod statement;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

use glisa::cli::shader_test::{self, Record, Settings, ShaderTest};
use glisa::isa::Target;
use glisa::{Compiler, Options, Source, sim};
use strum::VariantArray;

fn seeds(by_default: Range<u64>) -> Range<u64> {
    let Ok(text) = env::var("GLISA_SEEDS") else { return by_default };
    let (first, end) = text.split_once("..").expect("GLISA_SEEDS should be FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn save(seed: u64, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.shader_test"));
    fs::write(&path, text).unwrap();
    path
}

/// Each way to compile a program. The ones that vary take turns at the widths, and the seeds at the targets.
fn ways(seed: u64) -> [(String, Options); 5] {
    let target = Target::VARIANTS[(seed / 27 % 3) as usize];
    let at = |simd| Options { target, simd: Some(simd), ..Options::default() };
    let (width, other_width) = (8 << (seed / 3 % 3), 8 << (seed / 9 % 3));
    let mut plain = at(width);
    plain.front.optimize = false;
    let ways = [
        (format!("-O0 --simd {width}"), plain),
        ("--simd 8".into(), at(8)),
        ("--simd 16".into(), at(16)),
        ("--simd 32".into(), at(32)),
        (format!("--force-spilling --simd {other_width}"), Options { force_spilling: true, ..at(other_width) }),
    ];
    ways.map(|(way, options)| (format!("--target {target} {way}"), options))
}

fn first_fault(compiler: &mut Compiler, seed: u64, text: String) -> Option<String> {
    let test = ShaderTest::parse(&Source::new("random.shader_test", text.clone())).unwrap();
    let settings =
        Settings { simulator: sim::Config { seed, ..sim::Config::default() }, keep_picture: false, trace: false };
    ways(seed).into_iter().find_map(|(way, options)| {
        let why = shader_test::run(compiler, &test, &options, settings, &mut Record::default()).err()?;
        Some(format!("{way} {}: {why}", save(seed, &text).display()))
    })
}

/// Checks the seeds on all cores.
fn assert_all(seeds: Range<u64>, fault: impl Fn(&mut Compiler, u64) -> Option<String> + Sync) {
    let (seeds, faults) = (Mutex::new(seeds), Mutex::new(Vec::new()));
    let work = |compiler: &mut Compiler| {
        for seed in std::iter::from_fn(|| seeds.lock().unwrap().next()) {
            let found = fault(compiler, seed);
            faults.lock().unwrap().extend(found);
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| _ = Compiler::spawn(scope, work))
    });
    let faults = faults.into_inner().unwrap();
    assert!(faults.is_empty(), "{} programs fail:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_way_to_compile_gives_the_hosts_results() {
    assert_all(seeds(0..100), |compiler, seed| first_fault(compiler, seed, program::generate(seed)));
}

/// Doubles are slow where they are integer code, so most of the seeds are those of the target that has them.
#[test]
fn doubles_give_the_hosts_results() {
    assert_all(52..81, |compiler, seed| first_fault(compiler, seed, doubles::generate(seed)));
}

/// Each case's test is shared with the test for any case, so a thousand booleans are live at once.
#[test]
fn more_booleans_than_scalars_can_hold_are_spilled() {
    let cases: String = (0..1100).map(|case| format!("case {case}u: result += {case}u;\n")).collect();
    let text = format!(
        "[compute shader]\n#version 430\nlayout(local_size_x = 1) in; uniform uint first;
        layout(std430, binding = 0) buffer Results {{ uint stored; }};
        void main() {{ uint result = 0u; switch (first) {{\n{cases}}} stored = result; }}
        [test]\nssbo 0 4\nuniform uint first 1097\ncompute 1 1 1\nprobe ssbo uint 0 0 == {}",
        1097 + 1098 + 1099
    );
    let test = ShaderTest::parse(&Source::new("test", text.replace("        [", "["))).unwrap();
    let run = |compiler: &mut Compiler| {
        shader_test::run(compiler, &test, &Options::default(), Settings::default(), &mut Record::default())
    };
    assert_eq!(Compiler::scope(run), Ok(()));
}

/// Without a divider, a uniform quotient is in a vector, so a test of it leaves out the lanes that are off.
#[test]
fn a_uniform_choice_is_right_where_the_first_lane_is_off() {
    let text = "[compute shader]\n#version 430\nlayout(local_size_x = 4) in; uniform uint a, b, c, d;
        layout(std430, binding = 0) buffer Results { uint stored[4]; };
        void main() {
            uint lane = gl_LocalInvocationIndex;
            if (lane > 0u) for (uint i = 0u; i < b; i++) stored[lane] += ((a + i) / b < 5u ? c : d) * lane;
        }\n[test]\nssbo 0 16\nssbo 0 subdata int 12 0\nuniform uint a 14\nuniform uint b 3\nuniform uint c 100
        uniform uint d 1\ncompute 1 1 1\nprobe ssbo uint 0 12 == 306";
    let test = ShaderTest::parse(&Source::new("test", text)).unwrap();
    Compiler::scope(|compiler| {
        for &target in Target::VARIANTS {
            for simd in [8, 16, 32] {
                let options = Options { target, simd: Some(simd), ..Options::default() };
                let outcome = shader_test::run(compiler, &test, &options, Settings::default(), &mut Record::default());
                assert_eq!(outcome, Ok(()), "{target}, SIMD{simd}");
            }
        }
    });
}

#[test]
#[ignore = "needs the peers"]
fn llvmpipe_gives_the_hosts_results() {
    let peer = Path::new(&env::var_os("GLISA_SHARED").expect("GLISA_SHARED should be set")).join("peers/peer");
    assert_all(seeds(0..10), |_, seed| {
        let path = save(seed, &program::generate(seed));
        let output = Command::new(&peer).arg("reference").arg(&path).output().unwrap();
        let passes = String::from_utf8_lossy(&output.stdout).contains("\"pass\"");
        if passes { fs::remove_file(&path).err().map(|why| why.to_string()) } else { Some(path.display().to_string()) }
    });
}
