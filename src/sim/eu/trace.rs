//! A record of one thread, instruction by instruction.

use std::fmt::Write;

use super::program::{Access, Step};
use super::registers::{FLAGS, GRF_COUNT, Registers, Word};
use super::{Thread, float, integer};
use crate::isa::{Listing, Type};

/// The most instructions that are recorded, so that a runaway loop does not fill memory.
const MAX_STEPS: usize = 100_000;

pub(super) struct Trace<'a> {
    listing: Listing<'a>,
    text: String,
    steps: usize,
}

impl Thread<'_> {
    /// Starts recording what the thread executes.
    pub fn trace(&mut self) {
        self.trace = Some(Trace { listing: self.program.listing(), text: String::new(), steps: 0 });
    }

    /// Stops recording. Each instruction has a line with its offset and the running lanes, and
    /// then what it wrote, with `?` for an undefined value.
    pub fn take_trace(&mut self) -> String {
        self.trace.take().map(|trace| trace.text).unwrap_or_default()
    }
}

impl Trace<'_> {
    pub fn record(&mut self, index: usize, step: &Step, lanes: u32, registers: &Registers) {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            self.text += if self.steps == MAX_STEPS + 1 { "// the trace is cut short here\n" } else { "" };
            return;
        }
        let (instruction, dst) = (&step.instruction, step.instruction.dst);
        let _ = writeln!(self.text, "{:6} {lanes:08x}  {}", self.listing.offset(index), self.listing.quote(index));
        if let Access::Packed(start) | Access::Region(start) | Access::Scalar(start) = step.dst {
            let address = |lane| start + (dst.region.element(lane) * dst.ty.bytes()) as usize;
            let lanes = 0..instruction.exec_size.into();
            if dst.ty.bytes() == 8 {
                self.values(
                    "=",
                    Type::UD,
                    lanes.flat_map(|lane| [0, 4].map(|half| registers.read(address(lane) + half, 4))),
                );
            } else {
                self.values("=", dst.ty, lanes.map(|lane| registers.read(address(lane), dst.ty.bytes())));
            }
        }
        if instruction.writes_flag() {
            let register = instruction.flag.register();
            let Word { bits, undefined } = registers.read(FLAGS + 4 * usize::from(register), 4);
            let _ = writeln!(self.text, "{:19}f{register} = {:08x}, undefined {undefined:08x}", "", bits & !undefined);
        }
        if let (Some(lengths), Some(first)) = (instruction.lengths(), dst.grf_number().map(usize::from)) {
            for grf in (first..first + usize::from(lengths.result)).filter(|&grf| grf < GRF_COUNT) {
                self.values(&format!("r{grf} ="), Type::UD, registers.dwords(grf..grf + 1));
            }
        }
    }

    fn values(&mut self, label: &str, ty: Type, words: impl Iterator<Item = Word>) {
        let show = |word: Word| match ty {
            _ if word.undefined != 0 => "?".into(),
            _ if ty.is_float() => format!("{:?}", float::widen(word.bits, ty)),
            _ if ty.is_signed() => integer::widen(word.bits, ty).to_string(),
            _ => format!("{:#x}", word.bits),
        };
        let _ = writeln!(self.text, "{:19}{label} {}", "", words.map(show).collect::<Vec<_>>().join(" "));
    }
}
