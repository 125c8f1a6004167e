//! The kinds of instruction and message in a set of kernels.

use std::collections::BTreeMap;

use glisa::Target;
use glisa::isa::message::{Addressing, DataOp, InterpolateAt, LscMessage, Message, Surface};
use glisa::isa::{self, Instruction, Listing, Opcode, Operand, Place, Region, Register};

/// What some kernels contain, in words, each with a place where it is found.
#[derive(Default)]
pub struct Forms {
    /// Opcodes and kinds of message.
    pub kinds: BTreeMap<String, String>,
    /// Opcodes with their types, each format's operand regions, and messages with their shapes.
    pub details: BTreeMap<String, String>,
}

impl Forms {
    pub fn merge(&mut self, other: Self) {
        self.kinds.extend(other.kinds);
        self.details.extend(other.details);
    }

    pub fn add_code(&mut self, target: Target, code: &[u8], origin: &str) {
        let kernel = isa::with_inferred_descriptors(target, &isa::decode(target, code).expect("the kernel decodes"));
        let listing = Listing::new(target, &kernel);
        for (index, instruction) in kernel.iter().enumerate() {
            let mut words = Words::default();
            match instruction.message(target) {
                Some(message) => words.add_message(instruction, message),
                None => words.add_operation(instruction),
            }
            let example = || format!("`{}` of {origin}", listing.quote(index));
            self.kinds.entry(words.kind).or_insert_with(example);
            words.details.into_iter().for_each(|detail| _ = self.details.entry(detail).or_insert_with(example));
        }
    }
}

/// The forms of one instruction.
#[derive(Default)]
struct Words {
    kind: String,
    details: Vec<String>,
}

impl Words {
    fn add_operation(&mut self, instruction: &Instruction) {
        let opcode = instruction.opcode;
        let name = if let Opcode::Bfn(_) = opcode { opcode.mnemonic().into() } else { opcode.to_string() };
        self.kind.clone_from(&name);
        if let Some(predicate) = instruction.predicate.filter(|predicate| predicate.group != isa::PredicateGroup::Lane)
        {
            self.details.push(format!("predicate {}", <&str>::from(predicate.group)));
        }
        if !opcode.is_arithmetic() {
            return;
        }
        // Signedness changes what is computed, never whether the hardware can do it.
        let class = |operand: &Operand| operand.ty.to_string().trim_start_matches('u').to_owned();
        let sources: Vec<_> = instruction.sources().iter().map(class).collect();
        self.details.push(format!("{name} {} <- {}", class(&instruction.dst), sources.join(", ")));
        let format = if sources.len() == 3 { "three-source " } else { "" };
        self.details.push(format!("{format}dst {}", placement(&instruction.dst, instruction.exec_size)));
        for (index, source) in instruction.sources().iter().enumerate() {
            self.details.push(format!("{format}src{index} {}", placement(source, instruction.exec_size)));
        }
    }

    fn add_message(&mut self, instruction: &Instruction, message: Message) {
        let (kind, shape) = match message {
            Message::Sampler(message) => (format!("sampler {}", message.op), format!("{} lanes", message.lanes)),
            Message::Urb(message) => {
                let parts = [(message.per_lane_offsets, "offsets"), (message.channel_masks, "masks")];
                (format!("URB {}", message.direction), present(&parts))
            }
            Message::RenderTargetWrite(write) => {
                let parts =
                    [(write.upper_lanes, "upper lanes"), (write.source0_alpha, "alpha"), (write.null_target, "null")];
                ("render target write".into(), format!("{:?} {}", write.layout, present(&parts)))
            }
            Message::Interpolator(message) => {
                let at = match message.at {
                    InterpolateAt::SharedOffset(..) => "a shared offset",
                    InterpolateAt::Sample(_) => "a sample",
                    InterpolateAt::Centroid => "the centroid",
                    InterpolateAt::PerLaneOffset => "each lane's offset",
                };
                (format!("interpolate at {at}"), format!("{} lanes", message.lanes))
            }
            Message::Data(message) => {
                let is_scratch = matches!(message.op, DataOp::Scratch { .. });
                let space = match message.surface {
                    Surface::SHARED => ", shared",
                    Surface::STATELESS | Surface::STATELESS_COHERENT if !is_scratch => ", stateless",
                    _ => "",
                };
                (format!("{}{space}", message.op), String::new())
            }
            Message::Lsc(message) => {
                let addressing =
                    if let Addressing::Table(_) = message.addressing { Addressing::Flat } else { message.addressing };
                self.details.push(format!("{:?} unit, {} lanes", { message.unit }, instruction.exec_size));
                (
                    LscMessage { addressing, offset: 0, ..message }.to_string(),
                    present(&[(message.offset != 0, "offset")]),
                )
            }
            Message::RenderTargetRead(read) => ("render target read".into(), format!("{} lanes", read.lanes)),
            Message::UrbFence | Message::Barrier | Message::EndCompute => (message.to_string(), String::new()),
        };
        let header = instruction.lengths().is_some_and(|lengths| lengths.header);
        let parts = [shape.trim(), if header { "header" } else { "" }];
        self.details
            .push([&kind[..]].into_iter().chain(parts).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "));
        self.kind = kind;
    }
}

fn present(parts: &[(bool, &str)]) -> String {
    parts.iter().filter(|(is_present, _)| *is_present).map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
}

/// An operand's register file, element size and region, with equivalent regions made alike.
fn placement(operand: &Operand, exec_size: u8) -> String {
    let file = match operand.place {
        Place::Immediate(_) => return format!("immediate of {} bytes", operand.ty.bytes()),
        Place::Direct { register: Register::Null, .. } => return "null".into(),
        Place::Direct { register: Register::Grf(_), .. } => "r".into(),
        Place::Direct { register, .. } => {
            register.to_string().trim_end_matches(|last: char| last.is_ascii_digit()).to_owned()
        }
        Place::Indirect { .. } => "r[a0]".into(),
    };
    let Region { vertical, width, horizontal } = operand.region;
    let region = match operand.region.stride(exec_size) {
        Some(stride) => format!("<{stride}>"),
        None if vertical == Region::ROW_ADDRESSES => format!("<{width},{horizontal}>"),
        None => format!("<{vertical};{width},{horizontal}>"),
    };
    format!("{file}{region} of {} bytes", operand.ty.bytes())
}
