//! Text to instructions.

use half::f16;
use logos::Logos;
use rustc_hash::FxHashMap;
use thiserror::Error;

use super::{OPTION_NAMES, PIPE_NAMES, REGISTER_NAMES, SECOND_LENGTH_SHIFT};
use crate::isa::message::Descriptor;
use crate::isa::{
    Branch, Detail, Distance, Flag, Format, Instruction, Opcode, Operand, Options, Place, Predicate, PredicateGroup,
    Region, Register, Send, Target, Token, TokenUse, Type,
};

/// Text that is not assembly.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[error("{line}:{column}: {message}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

/// Parses a kernel, all of whose instructions can then be assembled.
///
/// As in Intel's assembler, only the instructions marked `{Compacted}` are compacted.
pub fn parse(target: Target, text: &str) -> Result<Vec<Instruction>, ParseError> {
    let text = text.trim_start_matches('\u{feff}');
    let lexemes = Kind::lexer(text).spanned().map(|(kind, span)| Lexeme {
        kind: kind.unwrap_or(Kind::Symbol),
        start: span.start,
        text: &text[span],
    });
    let end = Lexeme { kind: Kind::End, start: text.len(), text: "" };
    let mut parser = Parser { target, lexemes: lexemes.chain([end]).collect(), position: 0, uses: Vec::new() };
    parser.kernel().map_err(|Failure { start, message }| {
        let before = &text[..start];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        ParseError { line: before.matches('\n').count() + 1, column, message }
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Kind {
    /// A name, with any dotted suffixes: `math.inv`, `r4.2`, `$3.dst`.
    #[regex(r"[A-Za-z_$@][A-Za-z0-9_.@]*")]
    Word,
    #[regex(r"0[xX][0-9A-Fa-f]+|[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]+)?")]
    Number,
    #[token("\n")]
    Newline,
    Symbol,
    End,
}

#[derive(Clone, Copy)]
struct Lexeme<'a> {
    kind: Kind,
    start: usize,
    text: &'a str,
}

struct Failure {
    start: usize,
    message: String,
}

type TruthOperator = (&'static str, fn(u8, u8) -> u8);

const TRUTH_OPERATORS: [TruthOperator; 3] = [("|", |a, b| a | b), ("^", |a, b| a ^ b), ("&", |a, b| a & b)];
const TRUTH_OPERANDS: [(&str, u8); 5] = [("s0", 0xaa), ("s1", 0xcc), ("s2", 0xf0), ("zeros", 0), ("ones", 0xff)];
const MAX_TRUTH_DEPTH: usize = 16;

type Parsed<T> = Result<T, Failure>;

struct Parser<'a> {
    target: Target,
    lexemes: Vec<Lexeme<'a>>,
    position: usize,
    /// The labels that branches name. Until they are resolved, a branch's targets index this.
    uses: Vec<Lexeme<'a>>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Lexeme<'a> {
        self.lexemes[(self.position + ahead).min(self.lexemes.len() - 1)]
    }

    fn accept(&mut self, words: &[&str]) -> bool {
        let found = words.iter().enumerate().all(|(ahead, &word)| self.peek(ahead).text == word);
        self.position += if found { words.len() } else { 0 };
        found
    }

    /// Takes the next lexeme if `read` makes something of it.
    fn take<T>(&mut self, expected: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let Lexeme { kind, start, text } = self.peek(0);
        let value = read(text).ok_or_else(|| {
            let at_end = matches!(kind, Kind::Newline | Kind::End);
            let found = if at_end { "the end of the line".into() } else { format!("`{}`", text.escape_debug()) };
            Failure { start, message: format!("expected {expected}, found {found}") }
        })?;
        self.position += 1;
        Ok(value)
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        self.take(&format!("`{symbol}`"), |text| (text == symbol).then_some(()))
    }

    fn number<T: TryFrom<u64>>(&mut self, expected: &str) -> Parsed<T> {
        self.take(expected, |text| integer(text)?.try_into().ok())
    }

    fn kernel(&mut self) -> Parsed<Vec<Instruction>> {
        let mut instructions = Vec::new();
        let mut labels = FxHashMap::default();
        while self.peek(0).kind != Kind::End {
            let Lexeme { kind, start, text } = self.peek(0);
            if kind == Kind::Word && self.accept(&[text, ":"]) {
                if labels.insert(text, instructions.len() as u32).is_some() {
                    return Err(Failure { start, message: format!("label `{text}` is defined twice") });
                }
            } else if !self.accept(&["\n"]) {
                instructions.push(self.instruction()?);
            }
        }
        let resolve = |usage: u32| {
            let Lexeme { start, text, .. } = self.uses[usage as usize];
            labels
                .get(text)
                .copied()
                .ok_or_else(|| Failure { start, message: format!("label `{text}` is not defined") })
        };
        for instruction in &mut instructions {
            let Some(Branch { jip, uip }) = instruction.targets() else { continue };
            let uip = if instruction.opcode.format() == Format::Jump { 0 } else { resolve(uip)? };
            instruction.detail = Detail::Branch(Branch { jip: resolve(jip)?, uip });
        }
        Ok(instructions)
    }

    fn instruction(&mut self) -> Parsed<Instruction> {
        let start = self.peek(0).start;
        let mut instruction = Instruction::bare(Opcode::Nop, 1).with_options(Options::NO_COMPACT);
        if self.accept(&["("]) {
            self.guard(&mut instruction)?;
        }
        let (mnemonic, suffix) = split(self.peek(0).text);
        let takes_suffix = matches!(mnemonic, "math" | "sync" | "bfn" | "send" | "sendc");
        instruction.opcode = if self.accept(&["bfn."]) {
            Opcode::Bfn(self.truth_operand(0)?)
        } else {
            self.take("an instruction", |_| {
                Opcode::from_mnemonic(mnemonic, suffix).filter(|_| takes_suffix || suffix.is_empty())
            })?
        };
        self.lanes(&mut instruction)?;
        match instruction.opcode.format() {
            Format::Nullary => {}
            Format::Unary | Format::Binary | Format::Ternary => self.arithmetic(&mut instruction)?,
            Format::Send => self.send(&mut instruction, start, suffix)?,
            Format::Jump => instruction.detail = Detail::Branch(Branch { jip: self.label()?, uip: 0 }),
            Format::JumpAndResume => {
                instruction.detail = Detail::Branch(Branch { jip: self.label()?, uip: self.label()? });
            }
            Format::Sync => instruction.src[0] = self.token_set()?,
        }
        if self.accept(&["{"]) {
            self.list("}", |parser| parser.take("an option", |word| option(word, &mut instruction)))?;
        }
        self.take("the end of the line", |text| matches!(text, "\n" | "").then_some(()))?;
        let unencodable = |field| Failure { start, message: format!("this instruction's {field} cannot be encoded") };
        instruction.encoded_size(self.target).map(|_| instruction).map_err(unencodable)
    }

    /// The truth table of an expression such as `s0&~s1|s2`, whose loosest operator is the first of `operators`.
    fn truth_table(&mut self, operators: &[TruthOperator], depth: usize) -> Parsed<u8> {
        let Some(((symbol, combine), tighter)) = operators.split_first() else { return self.truth_operand(depth) };
        let mut table = self.truth_table(tighter, depth)?;
        while self.accept(&[symbol]) {
            table = combine(table, self.truth_table(tighter, depth)?);
        }
        Ok(table)
    }

    fn truth_operand(&mut self, depth: usize) -> Parsed<u8> {
        let inversion = if self.accept(&["~"]) { u8::MAX } else { 0 };
        if depth < MAX_TRUTH_DEPTH && self.accept(&["("]) {
            let table = self.truth_table(&TRUTH_OPERATORS, depth + 1)?;
            return self.expect(")").map(|()| table ^ inversion);
        }
        self.take("`s0`, `s1` or `s2`", |word| {
            Some(TRUTH_OPERANDS.iter().find(|(name, _)| *name == word)?.1 ^ inversion)
        })
    }

    fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        while !self.accept(&[close]) {
            item(self)?;
            if !self.accept(&[","]) {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn guard(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        instruction.no_mask = self.accept(&["W"]);
        if !instruction.no_mask || self.accept(&["&"]) {
            let inverted = self.accept(&["~"]);
            let (flag, group) = self.take("a flag", flag)?;
            *instruction = instruction.predicated(Predicate { group, inverted }, flag);
        }
        self.expect(")")
    }

    fn lanes(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        if self.peek(1).kind == Kind::Number && self.accept(&["("]) {
            instruction.exec_size = self.number("an execution size")?;
            if self.accept(&["|"]) {
                instruction.channel_offset = self.take("a channel offset", |text| numbered(text, "M"))?;
            }
            self.expect(")")?;
        }
        Ok(())
    }

    fn arithmetic(&mut self, instruction: &mut Instruction) -> Parsed<()> {
        if self.peek(1).text != "sat" && self.accept(&["("]) {
            let condition = self.take("a condition", |text| text.parse().ok())?;
            self.expect(")")?;
            let shared = |flag: &Flag| instruction.predicate.is_none() || *flag == instruction.flag;
            let flag = self.take("the instruction's flag", |text| Some(flag(text)?.0).filter(shared))?;
            *instruction = instruction.with_condition(condition, flag);
        }
        instruction.saturate = self.accept(&["(", "sat", ")"]);
        instruction.dst = self.register_operand(1)?;
        for index in 0..instruction.opcode.source_count() {
            let strides = match (instruction.opcode.format(), index) {
                (Format::Ternary, 2) => 1,
                (Format::Ternary, _) => 2,
                _ => 3,
            };
            instruction.src[index] = self.source(strides)?;
        }
        Ok(())
    }

    fn source(&mut self, strides: usize) -> Parsed<Operand> {
        let inverted = self.accept(&["~"]);
        let negate = inverted || self.accept(&["-"]);
        let next = self.peek(0);
        if !inverted && (next.kind == Kind::Number || matches!(next.text, "inf" | "qnan" | "snan")) {
            return self.immediate(negate);
        }
        let abs = self.accept(&["(", "abs", ")"]);
        Ok(Operand { negate, abs, ..self.register_operand(strides)? })
    }

    fn immediate(&mut self, negative: bool) -> Parsed<Operand> {
        let Lexeme { start, text, .. } = self.peek(0);
        self.position += 1;
        let mut payload = 0;
        if text.ends_with("nan") && self.accept(&["("]) {
            payload = self.number("a NaN's payload")?;
            self.expect(")")?;
        }
        let ty = self.ty()?;
        let bits = if ty.is_float() && !ty.is_vector() && !text.starts_with("0x") {
            float_bits(text, payload, ty).map(|bits| bits | u64::from(negative) << (ty.bytes() * 8 - 1))
        } else {
            let fits = |value: &u64| Operand::immediate(*value, ty).immediate_bits() == Some(*value);
            let sign = |value: u64| if negative { value.wrapping_neg() } else { value };
            integer(text).filter(fits).filter(|_| !(negative && ty.is_float())).map(sign)
        };
        let bits = bits.ok_or_else(|| Failure { start, message: format!("this is not a value of type `{ty}`") })?;
        Ok(Operand::immediate(bits, ty))
    }

    fn ty(&mut self) -> Parsed<Type> {
        self.expect(":")?;
        self.take("a type", |text| text.parse().ok())
    }

    /// A register or an indirect place, then a region of so many numbers, then a type.
    fn register_operand(&mut self, strides: usize) -> Parsed<Operand> {
        if self.accept(&["r", "["]) {
            let address = self.take("an address register", |text| numbered(text, "a0."))?;
            let sign = if self.accept(&[",", "-"]) || self.accept(&["-"]) { -1 } else { self.accept(&[","]).into() };
            let offset = if sign == 0 { 0 } else { sign * self.number::<i16>("an offset")? };
            self.expect("]")?;
            let region = self.region(strides, true)?;
            return Ok(Operand::indirect(address, offset, self.ty()?).with_region(region));
        }
        let (register, element) = self.take("a register", register)?;
        let region = self.region(strides, false)?;
        let ty = self.ty()?;
        let offset = element.saturating_mul(ty.bytes() as u8);
        Ok(Operand::new(Place::Direct { register, offset }, ty).with_region(region))
    }

    fn region(&mut self, strides: usize, indirect: bool) -> Parsed<Region> {
        self.expect("<")?;
        let first =
            self.take("a stride", |text| text.parse().ok().filter(|&stride| stride != Region::ROW_ADDRESSES))?;
        let mut after = |symbol| self.expect(symbol).and_then(|()| self.number("a stride"));
        let region = match strides {
            1 => Region::strided(first),
            2 => Region::ternary(first, after(";")?),
            _ if indirect && let Ok(horizontal) = after(",") => Region::new(Region::ROW_ADDRESSES, first, horizontal),
            _ => Region::new(first, after(";")?, after(",")?),
        };
        self.expect(">").map(|()| region)
    }

    fn send(&mut self, instruction: &mut Instruction, start: usize, unit: &str) -> Parsed<()> {
        let unit = unit.parse().map_err(|_| Failure { start, message: format!("unknown shared function `{unit}`") })?;
        let [first, second, _] = &mut instruction.src;
        for operand in [&mut instruction.dst, first, second] {
            let (register, _) = self.take("a register", |text| register(text).filter(|&(_, element)| element == 0))?;
            *operand = Operand::register(register, Type::UD);
        }
        let length = |text| integer(text).filter(|&length| length < 32);
        let length = if self.accept(&[":"]) { self.take("a length", length)? as u32 } else { 0 };
        let mut extended = length << SECOND_LENGTH_SHIFT;
        let is_number = self.peek(0).kind == Kind::Number;
        if is_number {
            extended |= self.number::<u32>("an extended descriptor")?;
        }
        let in_a0 = !is_number || self.accept(&[":"]);
        let extended_in_a0 =
            in_a0.then(|| self.take("an extended descriptor", |text| numbered(text, "a0."))).transpose()?;
        let descriptor_in_a0 = self.accept(&["a0.0"]);
        let bits = if descriptor_in_a0 { 0 } else { self.number("a descriptor")? };
        let descriptor = Descriptor { unit, bits, extended };
        instruction.detail = Detail::Send(Send { descriptor, descriptor_in_a0, extended_in_a0 });
        Ok(())
    }

    fn label(&mut self) -> Parsed<u32> {
        let lexeme = self.peek(0);
        self.take("a label", |_| (lexeme.kind == Kind::Word).then_some(()))?;
        self.uses.push(lexeme);
        Ok(self.uses.len() as u32 - 1)
    }

    fn token_set(&mut self) -> Parsed<Operand> {
        if self.accept(&["null"]) {
            return Ok(Operand::NONE);
        }
        if !self.accept(&["("]) {
            return self.number("`null` or a set of tokens").map(Operand::ud);
        }
        let mut tokens = 0;
        self.list(")", |parser| {
            tokens |= parser.take("a token", |text| 1u32.checked_shl(numbered(text, "$")?.into()))?;
            Ok(())
        })?;
        Ok(Operand::ud(tokens))
    }
}

/// A word's parts before and after its first dot.
fn split(word: &str) -> (&str, &str) {
    word.split_once('.').unwrap_or((word, ""))
}

fn numbered(word: &str, prefix: &str) -> Option<u8> {
    word.strip_prefix(prefix)?.parse().ok()
}

fn integer(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn float_bits(text: &str, payload: u64, ty: Type) -> Option<u64> {
    let encode = |value: f64| match ty {
        Type::HF => (f16::from_f64(value).to_bits().into(), f16::MANTISSA_DIGITS),
        Type::F => ((value as f32).to_bits().into(), f32::MANTISSA_DIGITS),
        _ => (value.to_bits(), f64::MANTISSA_DIGITS),
    };
    let (infinity, digits) = encode(f64::INFINITY);
    let quiet = 1 << (digits - 2);
    match text {
        "qnan" => (payload < quiet).then_some(infinity | quiet | payload),
        "snan" => (1..quiet).contains(&payload).then_some(infinity | payload),
        _ => Some(encode(text.parse().ok()?).0),
    }
}

/// `r4.2` as a register and an element.
fn register(word: &str) -> Option<(Register, u8)> {
    let (name, element) = split(word);
    let single = REGISTER_NAMES.iter().find(|(_, other)| *other == name).map(|&(register, _)| register);
    let few = |prefix| numbered(name, prefix).filter(|&number| number < 16);
    let register = single
        .or_else(|| numbered(name, "r").map(Register::Grf))
        .or_else(|| few("acc").map(Register::Accumulator))
        .or_else(|| few("f").map(Register::Flag))?;
    Some((register, if element.is_empty() { 0 } else { element.parse().ok()? }))
}

/// `f1.0.any4h` as a flag and a group.
fn flag(word: &str) -> Option<(Flag, PredicateGroup)> {
    let (name, rest) = split(word);
    let (half, group) = split(rest);
    let (number, half) = (numbered(name, "f")?, half.parse().ok()?);
    (number < 16 && half < 2).then(|| Some((Flag::new(number, half), group.parse().ok()?)))?
}

fn option(word: &str, instruction: &mut Instruction) -> Option<()> {
    let (name, suffix) = split(word);
    let distance = |&(pipe, prefix): &(_, &str)| Some(Distance { pipe, count: numbered(word, prefix)? });
    if let Some(distance) = PIPE_NAMES.iter().find_map(distance) {
        return instruction.swsb.distance.replace(distance).is_none().then_some(());
    } else if let Some(id) = numbered(name, "$") {
        let usage = match suffix {
            "" => TokenUse::Set,
            "src" => TokenUse::Source,
            "dst" => TokenUse::Destination,
            _ => return None,
        };
        return instruction.swsb.token.replace(Token { id, usage }).is_none().then_some(());
    } else if matches!(word, "Compacted" | "NoCompact" | "Uncompacted") {
        instruction.options.set(Options::NO_COMPACT, word != "Compacted");
    } else {
        instruction.options |= OPTION_NAMES.iter().find(|(_, other)| *other == word)?.0;
    }
    Some(())
}
