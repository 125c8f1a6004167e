//! Instructions to text.

use std::fmt::{self, Display, Formatter, Write};

use half::f16;

use super::{OPTION_NAMES, PIPE_NAMES, REGISTER_NAMES, SECOND_LENGTH_MASK};
use crate::isa::{
    Branch, Flag, Format, Instruction, Opcode, Operand, Place, PredicateGroup, Region, Register, Send, Target,
    TokenUse, Type,
};

/// Where each part of a line starts, unless the one before runs over.
const MNEMONIC_COLUMN: usize = 8;
const OPERAND_COLUMN: usize = 35;
const OPERAND_WIDTH: usize = 18;

/// A kernel as assembly text. Labels are named after their byte offsets.
pub struct Listing<'a> {
    target: Target,
    instructions: &'a [Instruction],
    offsets: Vec<u32>,
    labelled: Vec<bool>,
}

impl<'a> Listing<'a> {
    /// Lays out a kernel. An instruction that cannot be encoded is still shown, as 16 bytes.
    pub fn new(target: Target, instructions: &'a [Instruction]) -> Self {
        let mut offsets = vec![0];
        let mut labelled = vec![false; instructions.len() + 1];
        for (index, instruction) in instructions.iter().enumerate() {
            offsets.push(offsets[index] + instruction.encoded_size(target).unwrap_or(16));
            for to in instruction.branch_targets() {
                labelled[(to as usize).min(instructions.len())] = true;
            }
        }
        Self { target, instructions, offsets, labelled }
    }

    /// The byte offset of an instruction, or of the kernel's end.
    pub fn offset(&self, index: usize) -> u32 {
        self.offsets[index.min(self.instructions.len())]
    }

    /// The label before an instruction or at the kernel's end, if a branch goes there.
    pub fn label(&self, index: usize) -> Option<String> {
        self.labelled[index].then(|| format!("L{}", self.offsets[index]))
    }

    /// An instruction in columns, with a comment if it is a message.
    pub fn line(&self, index: usize) -> String {
        let instruction = &self.instructions[index];
        let mut line = guard(instruction);
        column(&mut line, MNEMONIC_COLUMN, head(instruction));
        let mut fields = self.operands(instruction);
        let compacted = self.offset(index + 1) - self.offset(index) == 8;
        fields.extend(options(instruction, compacted));
        let mut start = OPERAND_COLUMN;
        for (position, field) in fields.iter().enumerate() {
            column(&mut line, start, field);
            start += if instruction.opcode.is_send() && position < 4 { OPERAND_WIDTH / 2 } else { OPERAND_WIDTH };
        }
        if let Some(send) = instruction.send_fields().filter(|send| !send.descriptor_in_a0) {
            column(&mut line, start, format_args!("// {}", send.descriptor.describe(self.target)));
        }
        line
    }

    /// An instruction with single spaces and no comment, to quote in a message.
    pub fn quote(&self, index: usize) -> String {
        self.line(index).split_whitespace().take_while(|&word| word != "//").collect::<Vec<_>>().join(" ")
    }

    fn operands(&self, instruction: &Instruction) -> Vec<String> {
        let label = |index: u32| format!("L{}", self.offset(index as usize));
        let Branch { jip, uip } = instruction.targets().unwrap_or_default();
        match instruction.opcode.format() {
            Format::Nullary => Vec::new(),
            Format::Jump => vec![label(jip)],
            Format::JumpAndResume => vec![label(jip), label(uip)],
            Format::Sync => vec![token_set(instruction.src[0])],
            Format::Send => {
                instruction.send_fields().map_or_else(Vec::new, |send| send_operands(self.target, instruction, send))
            }
            Format::Unary | Format::Binary | Format::Ternary => {
                let sources = (0..instruction.opcode.source_count()).map(|index| source(instruction, index));
                std::iter::once(destination(instruction)).chain(sources).collect()
            }
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for index in 0..=self.instructions.len() {
            if let Some(label) = self.label(index) {
                writeln!(out, "{label}:")?;
            }
            if index < self.instructions.len() {
                writeln!(out, "{}", self.line(index))?;
            }
        }
        Ok(())
    }
}

fn column(line: &mut String, start: usize, text: impl Display) {
    let padding = start.saturating_sub(line.len()).max(1);
    write!(line, "{:padding$}{text}", "").expect("a string takes any text");
}

impl Display for Flag {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "f{}.{}", self.register(), self.half())
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.pad(self.into())
    }
}

impl Display for Register {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grf(number) => write!(out, "r{number}"),
            Self::Accumulator(number) => write!(out, "acc{number}"),
            Self::Flag(number) => write!(out, "f{number}"),
            _ => REGISTER_NAMES.iter().filter(|(other, _)| other == self).try_for_each(|(_, name)| out.write_str(name)),
        }
    }
}

impl Display for Opcode {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Math(function) => write!(out, "math.{}", <&str>::from(function)),
            Self::Sync(function) => write!(out, "sync.{}", <&str>::from(function)),
            Self::Bfn(table) => write!(out, "bfn.{table:#04X}"),
            _ => out.write_str(self.mnemonic()),
        }
    }
}

/// NoMask and the predicate.
fn guard(instruction: &Instruction) -> String {
    let predicate = instruction.predicate.map(|predicate| {
        let inverted = if predicate.inverted { "~" } else { "" };
        let dot = if predicate.group == PredicateGroup::Lane { "" } else { "." };
        format!("{inverted}{}{dot}{}", instruction.flag, <&str>::from(predicate.group))
    });
    match (instruction.no_mask, predicate) {
        (false, None) => String::new(),
        (true, None) => "(W)".into(),
        (false, Some(predicate)) => format!("({predicate})"),
        (true, Some(predicate)) => format!("(W&{predicate})"),
    }
}

/// The operation, its lanes and its condition modifier.
fn head(instruction: &Instruction) -> String {
    let Instruction { opcode, exec_size, channel_offset, .. } = instruction;
    let mut head = opcode.to_string();
    if let Some(send) = instruction.send_fields() {
        head = format!("{head}.{}", <&str>::from(send.descriptor.unit));
    }
    if !matches!(opcode.format(), Format::Nullary | Format::Sync) {
        head = format!("{head} ({exec_size}|M{channel_offset})");
    }
    if let Some(condition) = instruction.condition {
        head = format!("{head} ({}){}", <&str>::from(condition), instruction.flag);
    }
    head
}

fn place(operand: Operand) -> String {
    match operand.place {
        Place::Direct { register: register @ (Register::Null | Register::ChannelEnable), offset: 0 } => {
            register.to_string()
        }
        Place::Direct { register, offset } => format!("{register}.{}", u32::from(offset) / operand.ty.bytes()),
        Place::Indirect { address, offset: 0 } => format!("r[a0.{address}]"),
        Place::Indirect { address, offset } => format!("r[a0.{address},{offset}]"),
        Place::Immediate(bits) => immediate(bits.get(), operand.ty),
    }
}

/// Floats are written in decimal where that reads back exactly.
fn immediate(bits: u64, ty: Type) -> String {
    let (half, single, double) = (f16::from_bits(bits as u16), f32::from_bits(bits as u32), f64::from_bits(bits));
    let decimal = match ty {
        Type::W => return (bits as i16).to_string(),
        Type::D => return (bits as i32).to_string(),
        Type::Q => return (bits as i64).to_string(),
        Type::HF if half.is_normal() || bits == 0 => Some(format!("{:?}", half.to_f64())),
        // Intel's assembler reads a double first, and so rounds twice.
        Type::F if single.is_normal() || bits == 0 => {
            Some(format!("{single:?}")).filter(|text| text.parse::<f64>().is_ok_and(|read| read as f32 == single))
        }
        Type::DF if double.is_normal() || bits == 0 => Some(format!("{double:?}")),
        _ => None,
    };
    decimal.unwrap_or_else(|| format!("{bits:#X}"))
}

fn destination(instruction: &Instruction) -> String {
    let dst = instruction.dst;
    format!("{}{}<{}>:{}", if instruction.saturate { "(sat)" } else { "" }, place(dst), dst.region.vertical, dst.ty)
}

fn source(instruction: &Instruction, index: usize) -> String {
    let operand = instruction.src[index];
    let Region { vertical, width, horizontal } = operand.region;
    let region = match instruction.opcode.format() {
        _ if operand.is_immediate() => String::new(),
        Format::Ternary if index == 2 => format!("<{vertical}>"),
        Format::Ternary => format!("<{vertical};{horizontal}>"),
        _ if vertical == Region::ROW_ADDRESSES => format!("<{width},{horizontal}>"),
        _ => format!("<{vertical};{width},{horizontal}>"),
    };
    let sign = match operand.negate {
        false => "",
        true if instruction.opcode.is_logic() => "~",
        true => "-",
    };
    format!("{sign}{}{}{region}:{}", if operand.abs { "(abs)" } else { "" }, place(operand), operand.ty)
}

fn token_set(operand: Operand) -> String {
    let Some(tokens) = operand.immediate_bits() else { return "null".into() };
    let names: Vec<_> = (0..32).filter(|id| tokens >> id & 1 != 0).map(|id| format!("${id}")).collect();
    format!("({})", names.join(","))
}

fn send_operands(target: Target, instruction: &Instruction, send: &Send) -> Vec<String> {
    let register =
        |operand: Operand| operand.named_register().map_or_else(|| place(operand), |named| named.to_string());
    let encoded = instruction.encoded_extended_bits(target);
    let (bits, mut extended, mut second) =
        (send.descriptor.bits, send.descriptor.extended & encoded, register(instruction.src[1]));
    // From Xe-HPG on, Intel's syntax has the length beside its payload.
    if target.hardware().load_store_cache && encoded != 0 {
        second = format!("{second}:{}", send.descriptor.lengths().second_payload);
        extended &= !SECOND_LENGTH_MASK;
    }
    vec![
        register(instruction.dst),
        register(instruction.src[0]),
        second,
        match send.extended_in_a0 {
            None => format!("{extended:#X}"),
            Some(dword) if extended == 0 => format!("a0.{dword}"),
            Some(dword) => format!("{extended:#X}:a0.{dword}"),
        },
        if send.descriptor_in_a0 { "a0.0".into() } else { format!("{bits:#010X}") },
    ]
}

fn options(instruction: &Instruction, compacted: bool) -> Option<String> {
    let named = OPTION_NAMES.iter().filter(|(option, _)| instruction.options.contains(*option));
    let mut words: Vec<_> = named.map(|(_, name)| name.to_string()).collect();
    words.extend(compacted.then(|| "Compacted".into()));
    if let Some(distance) = instruction.swsb.distance {
        let named = PIPE_NAMES.iter().filter(|(pipe, _)| *pipe == distance.pipe);
        words.extend(named.map(|(_, prefix)| format!("{prefix}{}", distance.count)));
    }
    words.extend(instruction.swsb.token.map(|token| match token.usage {
        TokenUse::Set => format!("${}", token.id),
        TokenUse::Source => format!("${}.src", token.id),
        TokenUse::Destination => format!("${}.dst", token.id),
    }));
    (!words.is_empty()).then(|| format!("{{{}}}", words.join(",")))
}
