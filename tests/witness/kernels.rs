//! Mesa's kernels through our decoder, text, encoder and rule checker.

use std::fs;
use std::path::Path;

use glisa::Target;
use glisa::isa::{self, Instruction, Listing, Opcode, Swsb, TokenUse};
use rayon::prelude::*;

use crate::peers::{self, peer};

pub fn load(target: Target, path: &Path) -> Result<Vec<Instruction>, String> {
    isa::decode(target, &fs::read(path).expect("the kernel can be read")).map_err(|error| error.to_string())
}

fn check_each(check: impl Fn(Target, &Path) -> Result<(), String> + Sync) {
    for target in peers::targets() {
        let kernels = peers::corpus_kernels(target);
        let failure = |path: &Path| check(target, path).err().map(|why| format!("{}: {why}", path.display()));
        peers::expect_none(
            target,
            &kernels.par_iter().filter_map(|path| failure(path)).collect::<Vec<_>>(),
            kernels.len(),
        );
    }
}

#[test]
#[ignore = "needs the peers"]
fn mesa_keeps_every_rule() {
    check_each(|target, path| {
        let kernel = load(target, path)?;
        let Some(violation) = isa::validate(target, &kernel).into_iter().next() else { return Ok(()) };
        let listing = Listing::new(target, &kernel);
        Err(format!("at byte {}, `{}`: {violation}", listing.offset(violation.index), listing.quote(violation.index)))
    });
}

/// Intel's text for some machine code, less its comments and spacing.
fn disassemble(target: Target, path: &Path) -> Result<String, String> {
    let text = peer(&[&"iga", &"--gpu", &target.to_string(), &"--", &"-d", &"-Xprint-hex-floats", &path])?;
    let code =
        |line: &str| line.split("//").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(text.lines().map(|line| code(line) + "\n").collect())
}

fn first_difference<T: PartialEq + std::fmt::Debug>(what: &str, ours: &[T], theirs: &[T]) -> Result<(), String> {
    let differs = (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index));
    differs.map_or(Ok(()), |index| {
        Err(format!("{what}, at {index}: {:?} against {:?}", ours.get(index), theirs.get(index)))
    })
}

/// Four ways round: Intel's text is our decoding; our bytes and our text are both what Intel's
/// assembler makes; and those bytes read back as Intel's text for Mesa's.
#[test]
#[ignore = "needs the peers"]
fn intels_assembler_agrees() {
    check_each(|target, path| {
        let (mut kernel, theirs) = (load(target, path)?, disassemble(target, path)?);
        // The text of a `sync` has no execution size.
        kernel
            .iter_mut()
            .filter(|each| matches!(each.opcode, Opcode::Sync(_)))
            .for_each(|sync| (sync.exec_size, sync.channel_offset) = (1, 0));
        let parse = |text: &str| isa::parse(target, text).map_err(|error| error.to_string());
        first_difference("Intel's text differs from our decoding", &kernel, &parse(&theirs)?)?;
        // On Xe2, Intel's assembler refuses a distance on a send with no token, though Mesa ends threads so.
        let untokened = kernel.last_mut().filter(|last| target == Target::Bmg && last.swsb.token.is_none());
        let is_amended = untokened.map(|last| last.swsb = Swsb::token(0, TokenUse::Set)).is_some();
        let ours = Listing::new(target, &kernel).to_string();
        first_difference("our text reads back differently", &kernel, &parse(&ours)?)?;

        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let [text, assembled] = ["ours.asm", "theirs.bin"].map(|name| folder.path().join(name));
        fs::write(&text, ours).expect("the text can be written");
        peer(&[&"iga", &"--gpu", &target.to_string(), &"--", &"-a", &text, &"-o", &assembled])?;
        let bytes = isa::assemble(target, &kernel).map_err(|error| error.to_string())?.bytes;
        first_difference(
            "Intel assembles our text to other bytes",
            &bytes,
            &fs::read(&assembled).expect("it was written"),
        )?;
        let again = disassemble(target, &assembled)?;
        let [again, theirs] = [&again, &theirs]
            .map(|text| text.lines().filter(|line| !(is_amended && line.contains("EOT"))).collect::<Vec<_>>());
        first_difference("our bytes read differently", &again, &theirs)
    });
}
