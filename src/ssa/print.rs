//! SSA as text, for people and snapshots.

use std::fmt::{self, Write};

use super::facts::{Class, Fact, Facts, Range};
use super::{Function, Kind, Layout, Location, Memory, Output, System, Table, Value, Varying, uniform_values};
use crate::builtin::Reading;

/// Prints the live instructions where they will run, each with what the analyses know of it.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = Layout::of(self);
        let (uniform, mut facts) = (uniform_values(self, &layout), Facts::of(self));
        let is_literal = |value| matches!(self.kind(value), Kind::Undefined | Kind::Bool(_) | Kind::Const(_));
        let order: Vec<Value> = layout.order(self).into_iter().filter(|&value| !is_literal(value)).collect();
        let mut numbers = self.table(None);
        let defining = order.iter().filter(|&&value| layout.usage.uses(value) > 0);
        defining.enumerate().for_each(|(number, &value)| numbers[value] = Some(number));

        writeln!(f, "{}:", self.stage)?;
        let mut depth = 1;
        for value in order {
            let kind = self.kind(value);
            depth -= usize::from(matches!(kind, Kind::Else | Kind::EndIf | Kind::EndLoop));
            let mut line = "  ".repeat(depth);
            depth += usize::from(matches!(kind, Kind::If | Kind::Else | Kind::Loop));
            self.write_instruction(&mut line, value, &numbers)?;
            let notes = numbers[value].map(|_| self.notes(value, uniform[value], &mut facts)).unwrap_or_default();
            match notes.is_empty() {
                true => writeln!(f, "{line}")?,
                false => writeln!(f, "{line:47} ; {}", notes.join(", "))?,
            }
        }
        Ok(())
    }
}

impl Function {
    fn write_instruction(&self, line: &mut String, value: Value, numbers: &Table<Option<usize>>) -> fmt::Result {
        if let Some(number) = numbers[value] {
            write!(line, "%{number} = ")?;
        }
        let kind = self.kind(value);
        write!(line, "{kind}{}", if self[value].exact { ".exact" } else { "" })?;
        for (place, &operand) in self.operands(value).iter().enumerate() {
            line.push_str(if place == 0 { " " } else { ", " });
            let as_float = |bits: u32| match kind {
                Kind::Alu(op) if op != crate::builtin::Op::Select => op.operands()[place] == Reading::Float,
                _ => (1e-6..1e9).contains(&f32::from_bits(bits).abs()),
            };
            match self.kind(operand) {
                Kind::Const(bits) if as_float(bits) => write!(line, "{:?}", f32::from_bits(bits))?,
                Kind::Const(bits) if bits.cast_signed().unsigned_abs() > 0xffff => write!(line, "{bits:#x}")?,
                Kind::Const(bits) => write!(line, "{}", bits.cast_signed())?,
                Kind::Bool(truth) => write!(line, "{truth}")?,
                Kind::Undefined => line.push_str("undefined"),
                _ => write!(line, "%{}", numbers[operand].unwrap_or_default())?,
            }
        }
        Ok(())
    }

    fn notes(&self, value: Value, is_uniform: bool, facts: &mut Facts) -> Vec<String> {
        let (class, range) = (facts.classes.get(self, value), facts.ranges.get(self, value));
        let is_word = !self[value].is_bool;
        let notes = [
            is_uniform.then(|| "uniform".to_owned()),
            (is_word && class != Class::ANY).then(|| format!("float {class}")),
            (is_word && range != Range::ANY && class == Class::ANY).then(|| format!("int {range}")),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Kind::Alu(op) => return f.write_str(op.name()),
            Kind::Fixed(at) => format!("fixed({}[{}] + {})", at.memory, at.element, u32::from(at.word) * 4),
            Kind::Load(memory, size) => format!("load({memory}, {size:?})"),
            Kind::Store(memory, size) => format!("store({memory}, {size:?})"),
            Kind::Atomic(memory, op) => format!("atomic({memory}, {op:?})"),
            Kind::BufferSize(memory) => format!("size({memory})"),
            Kind::Attribute(location) => format!("attribute({location})"),
            Kind::Flat(varying) => format!("flat({})", Output::Varying(*varying)),
            Kind::Interpolate(varying) => format!("interpolate({})", Output::Varying(*varying)),
            Kind::Output(output) => format!("output({output})"),
            Kind::Input(element) => format!("input({})", element.first),
            Kind::ReadOutput(element) => format!("read_output({})", element.first),
            Kind::WriteOutput(element) => format!("write_output({})", element.first),
            Kind::System(System::Barycentric(how, weight)) => {
                format!("barycentric{weight}({}{:?})", if how.linear { "linear " } else { "" }, how.sampling)
            }
            Kind::Texture(texture) => {
                let forms: String = texture.form.iter_names().map(|(name, _)| format!(", {name}")).collect();
                let offsets =
                    if texture.offsets == 0 { String::new() } else { format!(", offsets {:#05x}", texture.offsets) };
                format!("texture({:?} of {}{forms}{offsets})", texture.op, texture.texture.index)
            }
            Kind::Image(image) => format!("image({:?} of {})", image.op, image.image.index),
            other => format!("{other:?}"),
        };
        f.write_str(&text.to_lowercase())
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform(id) => write!(f, "uniform {}", id.0),
            Self::UniformBlock(block) => write!(f, "uniform block {}", block.index),
            Self::ReadOnlyBlock(block) => write!(f, "read-only block {}", block.index),
            Self::StorageBlock(block) => write!(f, "block {}", block.index),
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Position(component) => write!(f, "position.{}", letter(component.into())),
            Self::Varying(Varying::Generic(location)) => write!(f, "varying {location}"),
            Self::Varying(other) => write!(f, "{other:?}"),
            Self::Patch(location) => write!(f, "patch {location}"),
            Self::Colour { target, second, component } => {
                write!(f, "{}colour {target}.{}", if second { "second " } else { "" }, letter(component.into()))
            }
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 4, letter(self.0))
    }
}

fn letter(component: u16) -> char {
    ['x', 'y', 'z', 'w'][usize::from(component % 4)]
}
