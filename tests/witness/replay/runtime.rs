//! Hands zebins to Intel's compute runtime, started with no GPU, and runs what it prepares on the simulator.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use glisa::artifact::{Binding, Buffer, OpaqueKind};
use glisa::cli::shader_test::ShaderTest;
use glisa::sim::Config;
use glisa::{Options, Program, Stage, Target, Unit};
use rayon::prelude::*;
use tempfile::TempDir;

use super::stream::Stream;
use super::{Replayer, build_host};
use crate::peers;

/// Receiver 5 takes commands and does nothing with them. Debian's build needs the two keys after it.
const WITHOUT_GPU: [(&str, &str); 6] = [
    ("NEOReadDebugKeys", "1"),
    ("SetCommandStreamReceiver", "5"),
    ("UseAubStream", "0"),
    ("UseExternalAllocatorForSshAndDsh", "0"),
    ("LogAllocationType", "1"),
    ("LogAllocationStdout", "1"),
];

static HOST: LazyLock<PathBuf> = LazyLock::new(|| build_host("opencl", "libOpenCL.so.1"));

enum Argument {
    Buffer(Vec<u32>),
    Value(Vec<u8>),
}

fn bytes(dwords: &[u32]) -> Vec<u8> {
    dwords.iter().flat_map(|dword| dword.to_le_bytes()).collect()
}

fn options(target: Target) -> Options {
    Options { target, compute_runtime: true, ..Options::default() }
}

/// Gives the folder that holds the submission, or the runtime's complaint.
fn enqueue(target: Target, zebin: &[u8], groups: [u32; 3], arguments: &[Argument]) -> Result<TempDir, String> {
    let folder = TempDir::new().unwrap();
    let (product, shape) = match target {
        Target::Tgl => ("tgllp", "1x6x16"),
        Target::Dg2 => ("dg2", "8x4x16"),
        Target::Bmg => ("bmg", "5x4x8"),
    };
    let mut command = Command::new(peers::shared().join("peers/peer"));
    command.envs(WITHOUT_GPU).env("ProductFamilyOverride", product).env("HardwareInfoOverride", shape);
    fs::write(folder.path().join("zebin"), zebin).unwrap();
    command.arg("run").args([&*HOST, &folder.path().join("zebin"), folder.path()]);
    command.args(groups.map(|count| count.to_string()));
    for (index, argument) in arguments.iter().enumerate() {
        let (kind, contents) = match argument {
            Argument::Buffer(dwords) => ("buffer", &bytes(dwords)),
            Argument::Value(value) => ("value", value),
        };
        fs::write(folder.path().join(index.to_string()), contents).unwrap();
        command.arg(format!("{kind}:{index}"));
    }
    let output = command.output().unwrap();
    match output.status.success() {
        true => Ok(folder),
        false => Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

/// Zeros for each argument, in the order that `docs/abi.md` gives.
fn blank_arguments(program: &Program) -> Vec<Argument> {
    let reflection = &program.reflection;
    let blocks: u32 = reflection.blocks.iter().map(|block| block.array_length.unwrap_or(1)).sum();
    let counters = reflection.opaque_uniforms.iter().filter(|it| matches!(it.kind, OpaqueKind::AtomicCounter { .. }));
    let bindings: std::collections::BTreeSet<_> = counters.map(|counter| counter.binding.unwrap_or(0)).collect();
    let buffers = (0..blocks as usize + bindings.len()).map(|_| Argument::Buffer(vec![0; 1024]));
    let values = reflection.uniforms.iter().filter(|uniform| !uniform.name.starts_with("gl_")).map(|uniform| {
        let components = u32::from(uniform.ty.rows) * u32::from(uniform.ty.columns) * uniform.array_length.unwrap_or(1);
        Argument::Value(vec![0; (components * uniform.ty.component.size()) as usize])
    });
    buffers.chain(values).collect()
}

fn compile_if_compute(path: &Path, target: Target) -> Option<Program> {
    let unit = Unit::read(path).unwrap();
    let (options, units) = match unit.stage {
        Some(_) => (options(target), vec![unit]),
        None => ShaderTest::parse(&unit.source).map(|test| (test.options(&options(target)), test.units)).ok()?,
    };
    units.iter().all(|unit| unit.stage == Some(Stage::Compute)).then(|| glisa::compile(&units, &options).program)?
}

#[test]
#[ignore = "needs the peers"]
fn the_runtime_enqueues_the_corpus() {
    for target in peers::targets() {
        let attempt = |path: &PathBuf| {
            let program = compile_if_compute(path, target)?;
            let outcome =
                program.to_zebin().map(|zebin| enqueue(target, &zebin, [2, 1, 1], &blank_arguments(&program)));
            Some(outcome.map(|enqueued| enqueued.err().map(|why| format!("{}: {why}", path.display()))))
        };
        let (mut carried, mut refused) = (Vec::new(), BTreeMap::new());
        for outcome in peers::corpus().par_iter().filter_map(attempt).collect::<Vec<_>>() {
            match outcome {
                Ok(failure) => carried.push(failure),
                Err(why) => *refused.entry(format!("{why:?}").split('(').next().unwrap().to_owned()).or_insert(0) += 1,
            }
        }
        println!("{target}: not carried: {refused:?}");
        let total = carried.len();
        peers::expect_none(target, &Vec::from_iter(carried.into_iter().flatten()), total);
    }
}

/// Runs a shader as the runtime launches it, and checks the start of one of its blocks.
fn check(source: &str, groups: [u32; 3], arguments: &[Argument], block: u32, expected: &[u32]) {
    for target in peers::targets() {
        let unit = Unit::new(Stage::Compute, "a.comp", source);
        let program = glisa::compile(&[unit], &options(target)).into_program().unwrap();
        let folder = enqueue(target, &program.to_zebin().unwrap(), groups, arguments).unwrap();
        let replayer = Replayer::new(target);
        let mut stream = Stream::new(target, &replayer.layouts, folder.path());
        let work = stream.next_work().unwrap().expect("the runtime dispatches the kernel");
        work.run(&mut stream.memory, target, &Config::default(), None)
            .unwrap_or_else(|why| panic!("{target}: {why:?}"));

        let (table, wanted) = (&program.shaders[0].resources.binding_table, Buffer::Block { block, element: 0 });
        let index = table.iter().position(|&binding| binding == Binding::Buffer(wanted)).unwrap();
        let found = stream.dwords(work.stages()[0].bindings.surfaces[index].base_address, expected.len() as u64);
        assert_eq!(found.map(|dword| dword.bits).collect::<Vec<_>>(), expected, "{target}");
    }
}

#[test]
#[ignore = "needs the peers"]
fn the_runtime_launches_a_reduction() {
    let values: Vec<_> = (0..1000u32).map(|n| n.wrapping_mul(2_654_435_761)).collect();
    let sum = values[..999].iter().fold(7u32, |sum, value| sum.wrapping_add(*value));
    let arguments = [Argument::Buffer(values), Argument::Buffer(vec![7]), Argument::Value(bytes(&[999]))];
    check(include_str!("../../../shaders/reduce.comp"), [3, 1, 1], &arguments, 1, &[sum]);
}

#[test]
#[ignore = "needs the peers"]
fn the_runtime_numbers_invocations() {
    for [x, y, z] in [[3, 5, 2], [8, 4, 3], [1, 16, 1], [1, 1, 1], [48, 1, 1], [32, 16, 1]] {
        let source = format!(
            "#version 430
            layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
            buffer Ids {{ uint ids[]; }};
            void main() {{
                uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize;
                ids[(at.z * size.y + at.y) * size.x + at.x] = gl_LocalInvocationIndex + 1u;
            }}"
        );
        let local_index = |n: u32| n % x + n / (2 * x) % y * x + n / (6 * x * y) % z * x * y + 1;
        let expected: Vec<_> = (0..12 * x * y * z).map(local_index).collect();
        check(&source, [2, 3, 2], &[Argument::Buffer(vec![0; expected.len()])], 0, &expected);
    }
}

#[test]
#[ignore = "needs the peers"]
fn the_runtime_passes_every_kind_of_argument() {
    let source = "#version 430
        layout(local_size_x = 16) in;
        buffer Unused { uint nothing; };
        layout(std140) uniform Scales { uint scale; } scales[2];
        buffer Results { uint results[]; };
        layout(binding = 3) uniform atomic_uint counter;
        uniform float ignored;
        uniform uvec3 weights;
        uniform uint steps[2];
        void main() {
            const uint primes[16] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53);
            uint lane = gl_LocalInvocationID.x, multiples[200];
            for (uint n = 0u; n < steps[0]; n++) multiples[n] = n * lane;
            results[lane] = primes[lane] * scales[1].scale + weights.z + multiples[steps[1] + lane] + atomicCounter(counter);
        }";
    let mut arguments = Vec::from([vec![0], vec![1], vec![1000], vec![0; 16], vec![60]].map(Argument::Buffer));
    arguments.extend([&[0][..], &[1, 2, 3], &[200, 100]].map(|value| Argument::Value(bytes(value))));
    let primes = (2..).filter(|n| (2..*n).all(|divisor| n % divisor != 0));
    let expected: Vec<_> =
        (0..16).zip(primes).map(|(lane, prime)| prime * 1000 + 3 + (100 + lane) * lane + 60).collect();
    check(source, [1, 1, 1], &arguments, 2, &expected);
}
