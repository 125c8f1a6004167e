//! Commands on machine code: `disasm`, `asm` and `validate`.

use std::path::{Path, PathBuf};

use super::args::{AsmArgs, KernelArgs};
use super::batch::{Batch, Console};
use super::{Error, Status, inputs, output};
use crate::isa::{self, Instruction, Listing};
use crate::{Diagnostic, Location, Program, Target};

/// What a file of machine code holds.
enum Code {
    Program(Box<Program>),
    Raw(Vec<u8>),
}

fn read(path: &Path) -> Result<Code, Error> {
    let bytes = std::fs::read(path).map_err(|why| Error::file("read", path, why))?;
    match bytes.starts_with(&object::elf::ELFMAG) {
        true => {
            Program::from_elf(&bytes).map(Box::new).map(Code::Program).map_err(|why| Error::file("read", path, why))
        }
        false if bytes.is_empty() => Err(Error::file("read", path, "it is empty")),
        false if inputs::is_shader(path) => Err(Error::file("read", path, "it is source, and must be compiled first")),
        false => Ok(Code::Raw(bytes)),
    }
}

fn decode(name: &str, target: Target, code: &[u8]) -> Result<Vec<Instruction>, Error> {
    isa::decode(target, code).map_err(|why| Error::Failed(format!("{name}: {why}")))
}

/// Hands each kernel in a file to `visit`, with a name for messages.
fn each_kernel(
    path: &Path,
    code: &Code,
    raw_target: Target,
    mut visit: impl FnMut(&str, Target, &[Instruction]),
) -> Result<(), Error> {
    let mut visit =
        |name: &str, target, code| decode(name, target, code).map(|instructions| visit(name, target, &instructions));
    match code {
        Code::Raw(bytes) => visit(&path.to_string_lossy(), raw_target, bytes),
        Code::Program(program) => program.kernels().try_for_each(|(stage, kernel)| {
            visit(&format!("{} ({stage} SIMD{})", path.display(), kernel.simd), program.target, &kernel.code)
        }),
    }
}

pub(super) fn disassemble(args: &KernelArgs) -> Result<Status, Error> {
    let (status, _) = Batch::default().run(&args.files, |_, path, console| {
        let code = read(path)?;
        if args.files.len() > 1 {
            console.say(format_args!("// {}", path.display()));
        }
        if let Code::Program(program) = &code {
            console.stdout.extend(program.to_string().bytes());
        }
        each_kernel(path, &code, args.target, |_, target, instructions| {
            if matches!(code, Code::Raw(_)) {
                console.stdout.extend(Listing::new(target, instructions).to_string().bytes());
            }
        })
    })?;
    Ok(status)
}

pub(super) fn validate(args: &KernelArgs) -> Result<Status, Error> {
    let (status, _) = Batch::default().run(&args.files, |_, path, console| {
        each_kernel(path, &read(path)?, args.target, |name, target, instructions| {
            let listing = Listing::new(target, instructions);
            for violation in isa::validate(target, instructions) {
                let quoted = (violation.index < instructions.len()).then(|| listing.quote(violation.index));
                let (offset, quoted) = (listing.offset(violation.index), quoted.unwrap_or_default());
                console.error(&Error::Failed(format!("{name}: {violation}\n    at byte {offset}: {quoted}")));
            }
        })
    })?;
    Ok(status)
}

pub(super) fn assemble(args: &AsmArgs) -> Result<Status, Error> {
    let beside = || PathBuf::from(args.file.file_name().unwrap_or_default()).with_extension("bin");
    let destination = args
        .output
        .clone()
        .unwrap_or_else(|| if output::is_standard_stream(&args.file) { "-".into() } else { beside() });
    output::protect(Some(&destination), [&args.file])?;
    let source = inputs::read_unit(&args.file).map_err(|errors| Error::Failed(errors.0[0].message.clone()))?.source;
    let (text, mut console) = (source.text(), Console::default());
    match isa::parse(args.target, &text) {
        Ok(instructions) => {
            let assembled = isa::assemble(args.target, &instructions).map_err(|why| Error::Failed(why.to_string()))?;
            console.save(&destination, &assembled.bytes)?;
        }
        Err(why) => {
            let quoted = text.lines().nth(why.line.saturating_sub(1)).unwrap_or_default();
            let location = Location {
                file: source.name.clone(),
                line: why.line as u32,
                column: why.column as u32,
                text: quoted.into(),
            };
            console.diagnostic(&Diagnostic { location: Some(location), ..Diagnostic::error(why.message) });
        }
    }
    Ok(console.flush()?)
}
