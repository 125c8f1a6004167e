//! The opcode table.

use strum::{EnumString, FromRepr, IntoStaticStr};

/// How an instruction's operands are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// No operands.
    Nullary,
    /// A destination and one source.
    Unary,
    /// A destination and two sources.
    Binary,
    /// A destination and three sources, with fewer regions and types to choose from.
    Ternary,
    /// A message: a result, two payloads and two descriptors.
    Send,
    /// A branch with a jump target.
    Jump,
    /// A branch with a jump target, and a point where parked lanes resume.
    JumpAndResume,
    /// A wait, with an optional immediate set of tokens.
    Sync,
}

/// What `math` computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum MathFunction {
    /// 1 / x.
    Inv = 1,
    /// Base-2 logarithm.
    Log = 2,
    /// Base-2 exponential.
    Exp = 3,
    /// Square root.
    #[strum(serialize = "sqt")]
    Sqrt = 4,
    /// 1 / sqrt(x).
    #[strum(serialize = "rsqt")]
    Rsqrt = 5,
    /// Sine, of radians.
    Sin = 6,
    /// Cosine, of radians.
    Cos = 7,
    /// Integer quotient.
    #[strum(serialize = "iqot")]
    Quotient = 12,
    /// Integer remainder, with the dividend's sign.
    #[strum(serialize = "irem")]
    Remainder = 13,
}

impl MathFunction {
    /// Whether this is one of the two-source integer functions.
    pub const fn is_division(self) -> bool {
        matches!(self, Self::Quotient | Self::Remainder)
    }
}

/// What `sync` waits for, beyond its own annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, FromRepr, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum SyncFunction {
    /// Nothing.
    Nop = 0,
    /// The source reads of a set of tokens, or of all if the operand is null.
    AllRd = 2,
    /// The completion of a set of tokens, or of all if the operand is null.
    AllWr = 3,
    /// The work group's barrier.
    Bar = 14,
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident $mnemonic:literal $code:literal $format:ident;)*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($(#[$doc])* $name,)*
            /// A function of the extended math unit.
            Math(MathFunction),
            /// A wait.
            Sync(SyncFunction),
            /// Any bitwise function: each bit is bit `src0 + 2 * src1 + 4 * src2` of this truth table.
            Bfn(u8),
        }

        impl Opcode {
            /// The name in assembly text, less any function.
            pub const fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$name => $mnemonic,)*
                    Self::Math(_) => "math",
                    Self::Sync(_) => "sync",
                    Self::Bfn(_) => "bfn",
                }
            }

            /// How the operands are laid out.
            pub const fn format(self) -> Format {
                match self {
                    $(Self::$name => Format::$format,)*
                    Self::Math(function) if function.is_division() => Format::Binary,
                    Self::Math(_) => Format::Unary,
                    Self::Sync(_) => Format::Sync,
                    Self::Bfn(_) => Format::Ternary,
                }
            }

            /// The number in an instruction's opcode field.
            pub const fn code(self) -> u8 {
                match self {
                    $(Self::$name => $code,)*
                    Self::Math(_) => MATH_CODE,
                    Self::Sync(_) => SYNC_CODE,
                    Self::Bfn(_) => BFN_CODE,
                }
            }

            /// The opcode with that number; `function` counts only for `math`, `sync` and `bfn`.
            pub fn from_code(code: u8, function: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    MATH_CODE => MathFunction::from_repr(function).map(Self::Math),
                    SYNC_CODE => SyncFunction::from_repr(function).map(Self::Sync),
                    BFN_CODE => Some(Self::Bfn(function)),
                    _ => None,
                }
            }

            /// The opcode with that name; `function` counts only for `math`, `sync` and `bfn`.
            pub fn from_mnemonic(mnemonic: &str, function: &str) -> Option<Self> {
                match mnemonic {
                    $($mnemonic => Some(Self::$name),)*
                    "math" => function.parse().ok().map(Self::Math),
                    "sync" => function.parse().ok().map(Self::Sync),
                    "bfn" => u8::from_str_radix(function.strip_prefix("0x")?, 16).ok().map(Self::Bfn),
                    _ => None,
                }
            }
        }
    };
}

const SYNC_CODE: u8 = 1;
const MATH_CODE: u8 = 56;
const BFN_CODE: u8 = 107;

opcodes! {
    /// Faults; zeroed memory decodes as this.
    Illegal "illegal" 0 Nullary;
    /// Does nothing.
    Nop "nop" 96 Nullary;
    /// Copies, converting to the destination's type.
    Mov "mov" 97 Unary;
    /// src0 where the predicate or the condition holds, else src1.
    Sel "sel" 98 Binary;
    /// Bitwise NOT.
    Not "not" 100 Unary;
    /// Bitwise AND.
    And "and" 101 Binary;
    /// Bitwise OR.
    Or "or" 102 Binary;
    /// Bitwise exclusive OR.
    Xor "xor" 103 Binary;
    /// Logical shift right.
    Shr "shr" 104 Binary;
    /// Shift left.
    Shl "shl" 105 Binary;
    /// Arithmetic shift right.
    Asr "asr" 108 Binary;
    /// Rotate right.
    Ror "ror" 110 Binary;
    /// Rotate left.
    Rol "rol" 111 Binary;
    /// Compares into a flag, and writes all ones or zero.
    Cmp "cmp" 112 Binary;
    /// Like `cmp`, but true if src1 is NaN, and else false if src0 is.
    Cmpn "cmpn" 113 Binary;
    /// src0 where src2 meets the condition against zero, else src1.
    Csel "csel" 114 Ternary;
    /// Reverses bits.
    Bfrev "bfrev" 119 Unary;
    /// Extracts src0 bits at offset src1 from src2.
    Bfe "bfe" 120 Ternary;
    /// Makes a mask of src0 bits at offset src1.
    Bfi1 "bfi1" 121 Binary;
    /// Inserts src1, shifted up to the mask src0, into src2.
    Bfi2 "bfi2" 122 Ternary;
    /// Parks the lanes that fail the predicate.
    If "if" 34 JumpAndResume;
    /// Swaps the running lanes for those that the `if` parked.
    Else "else" 36 JumpAndResume;
    /// Resumes the lanes parked by an `if` or `else`.
    EndIf "endif" 37 Jump;
    /// Repeats a loop for the lanes that pass the predicate.
    While "while" 39 Jump;
    /// Parks lanes until their loop ends.
    Break "break" 40 JumpAndResume;
    /// Parks lanes until their loop's `while`.
    Continue "cont" 41 JumpAndResume;
    /// Parks lanes until the halt target.
    Halt "halt" 42 JumpAndResume;
    /// Sends a message to a shared function.
    Send "send" 49 Send;
    /// Sends a message once earlier threads on the same pixels have ended.
    Sendc "sendc" 50 Send;
    /// Sum.
    Add "add" 64 Binary;
    /// Product.
    Mul "mul" 65 Binary;
    /// Integer mean, rounded up.
    Avg "avg" 66 Binary;
    /// x - floor(x).
    Frc "frc" 67 Unary;
    /// Rounds up.
    Rndu "rndu" 68 Unary;
    /// Rounds down.
    Rndd "rndd" 69 Unary;
    /// Rounds to nearest, ties to even.
    Rnde "rnde" 70 Unary;
    /// Rounds toward zero.
    Rndz "rndz" 71 Unary;
    /// Accumulator + src0 * src1.
    Mac "mac" 72 Binary;
    /// The high half of a 32-bit product, begun by a `mul` into the accumulator.
    Mach "mach" 73 Binary;
    /// Counts leading zeros.
    Lzd "lzd" 74 Unary;
    /// Finds the first significant bit, counting from the top.
    Fbh "fbh" 75 Unary;
    /// Finds the first set bit, counting from the bottom.
    Fbl "fbl" 76 Unary;
    /// Counts set bits.
    Cbit "cbit" 77 Unary;
    /// Sum, with the carry in the accumulator.
    Addc "addc" 78 Binary;
    /// Difference, with the borrow in the accumulator.
    Subb "subb" 79 Binary;
    /// The integer sum of three sources.
    Add3 "add3" 82 Ternary;
    /// The low half of a 32-bit product, begun by a `mul` into the accumulator.
    Macl "macl" 83 Binary;
    /// src0 + the dot product of the bytes of src1 and src2.
    Dp4a "dp4a" 88 Ternary;
    /// src0 + src1 * src2.
    Mad "mad" 91 Ternary;
}

impl Opcode {
    /// How many of an instruction's sources are in use.
    pub const fn source_count(self) -> usize {
        match self.format() {
            Format::Nullary | Format::Jump | Format::JumpAndResume => 0,
            Format::Unary | Format::Sync => 1,
            Format::Binary | Format::Send => 2,
            Format::Ternary => 3,
        }
    }

    /// Whether this is `send` or `sendc`.
    pub const fn is_send(self) -> bool {
        matches!(self, Self::Send | Self::Sendc)
    }

    /// Whether this changes the flow of control.
    pub const fn is_branch(self) -> bool {
        matches!(self.format(), Format::Jump | Format::JumpAndResume)
    }

    /// Whether this computes a destination from regions: not a message, branch or wait.
    pub const fn is_arithmetic(self) -> bool {
        matches!(self.format(), Format::Unary | Format::Binary | Format::Ternary)
    }

    /// Whether this reads the accumulator without naming it.
    pub const fn accumulates(self) -> bool {
        matches!(self, Self::Mac | Self::Mach | Self::Macl)
    }

    /// Whether the negate modifier means bitwise NOT.
    pub const fn is_logic(self) -> bool {
        matches!(self, Self::Not | Self::And | Self::Or | Self::Xor)
    }
}
