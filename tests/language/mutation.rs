//! Valid shaders with a few tokens changed go through the whole compiler, which must give a valid program or an error.
//!
//! Most changes swap a token for one of its kind, so that many mutants still compile. `GLISA_MUTANTS` sets how many
//! there are, and `GLISA_CORPUS` names another folder of shaders to make them from.

use std::env;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use fastrand::Rng;
use glisa::cli::shader_test::ShaderTest;
use glisa::{Compiler, Options, Stage, Unit, Warnings};

use crate::files_in;
use crate::properties::assert_sound;

/// Larger programs take long, and try nothing that smaller ones do not.
const MOST_BYTES: usize = 16 << 10;

/// Tokens that can stand for one another, with spaces between them.
const KINDS: [&str; 9] = [
    "+ - * / %",
    "< > <= >= == !=",
    "= += -= *= /=",
    "& | ^ << >>",
    "&& || ^^",
    "break continue discard return",
    "float int uint bool vec2 vec3 vec4 ivec2 uvec4 mat2 mat4 double",
    "sin sqrt abs floor fract normalize exp2 sign dFdx length",
    "0 1 2 3 31 32 65536 2147483647 0u 1u 0.0 1.0 0.5 1e38 1e-40",
];

fn programs() -> Vec<(Vec<Unit>, Options)> {
    let folders =
        env::var("GLISA_CORPUS").map_or(vec!["shaders".into(), "tests/lowering/programs".into()], |it| vec![it]);
    let mut quiet = Options::default();
    quiet.front.warnings = Warnings::Ignore;
    let load = |path: &Path| {
        let unit = Unit::read(path).ok().filter(|unit| unit.source.bytes.len() <= MOST_BYTES)?;
        if path.extension()? == "shader_test" {
            let test = ShaderTest::parse(&unit.source).ok()?;
            let options = test.options(&quiet);
            return Some((test.units, options));
        }
        Stage::from_path(path).map(|_| (vec![unit], quiet.clone()))
    };
    folders.iter().flat_map(files_in).filter_map(|path| load(&path)).collect()
}

/// Near enough to GLSL's tokens: words, numbers, runs of operators, and single marks.
fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let is_operator = |byte: &u8| b"+-*/%<>=!&|^".contains(byte);
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text.get(start) {
        let continues = |byte: &&u8| match first {
            b'0'..=b'9' => is_word(byte) || **byte == b'.',
            _ => (is_word(first) && is_word(byte)) || (is_operator(first) && is_operator(byte)),
        };
        let end = start + 1 + text[start + 1..].iter().take_while(continues).count();
        tokens.extend((!first.is_ascii_whitespace()).then_some(start..end));
        start = end;
    }
    tokens
}

fn mutate(text: &mut Vec<u8>, random: &mut Rng) {
    let tokens = tokens(text);
    let spelling = |range: &Range<usize>| &text[range.clone()];
    let kind = |range: &Range<usize>| {
        KINDS.into_iter().find(|kind| kind.split(' ').any(|it| it.as_bytes() == spelling(range)))
    };
    let mut pick =
        |test: &dyn Fn(&Range<usize>) -> bool| random.choice(tokens.iter().filter(|it| test(it)).collect::<Vec<_>>());
    let is_name = |range: &Range<usize>| text[range.start].is_ascii_alphabetic() && kind(range).is_none();
    let any = [pick(&|_| true), pick(&|_| true), pick(&is_name), pick(&is_name), pick(&|it| kind(it).is_some())];
    let [Some(first), Some(second), Some(name), Some(other_name), Some(known)] = any else { return };
    let line = |token: &Range<usize>| {
        let start = text[..token.start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        start..start + text[start..].split_inclusive(|&byte| byte == b'\n').next().map_or(0, <[u8]>::len)
    };
    let (place, new) = match random.u8(..10) {
        0 => (first.clone(), spelling(second).to_vec()),
        1 => (line(first), Vec::new()),
        2 => (line(first).start..line(first).start, spelling(&line(second)).to_vec()),
        3 | 4 => (name.clone(), spelling(other_name).to_vec()),
        _ => (known.clone(), random.choice(kind(known).unwrap().split(' ').collect::<Vec<_>>()).unwrap().into()),
    };
    text.splice(place, new);
}

#[test]
fn mutants_compile_or_are_refused() {
    let (programs, count) = (programs(), env::var("GLISA_MUTANTS").map_or(1000, |count| count.parse().unwrap()));
    let (mut compiled, mut faults) = (0, Vec::new());
    Compiler::scope(|compiler| {
        for seed in 0..count {
            let mut random = Rng::with_seed(seed);
            let (mut units, options) = programs[seed as usize % programs.len()].clone();
            let Some(changed) = random.choice(0..units.len()) else { continue };
            (0..random.u8(1..=2)).for_each(|_| mutate(&mut units[changed].source.bytes, &mut random));
            let compilation = compiler.compile(&units, &options);
            compiled += u64::from(compilation.program.is_some());
            if panic::catch_unwind(AssertUnwindSafe(|| assert_sound(&compilation))).is_err() {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant-{seed}"));
                std::fs::write(&kept, &units[changed].source.bytes).unwrap();
                faults.push(format!("{} from {}", kept.display(), units[changed].source.name));
            }
        }
    });
    println!("{compiled} of {count} mutants compile");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compiled > count / 10, "too few mutants reach the back end");
}
