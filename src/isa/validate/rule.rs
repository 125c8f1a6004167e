//! The rules, each with its explanation.

use strum::{IntoStaticStr, VariantNames};
use thiserror::Error;

use crate::isa::Register;

/// A rule of the hardware. Its message says how it is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Rule {
    #[error("its {0} cannot be encoded")]
    Unencodable(&'static str),
    #[error("an illegal instruction raises an exception")]
    IllegalInstruction,
    #[error("the channel offset must be a multiple of the execution size")]
    ChannelOffset,
    #[error("the lanes run past the end of the flag register")]
    FlagRange,

    #[error("an operand reaches a register that does not exist")]
    NoSuchRegister,
    #[error("a source cannot be null")]
    NullSource,
    #[error("an operand must start at a multiple of its type's size")]
    OperandAlignment,
    #[error("an operand can touch at most two registers")]
    OperandSpan,
    #[error("a region's width cannot exceed the execution size")]
    RegionWidth,
    #[error("a region's unused strides must be 0, and a single row's vertical stride must be its length")]
    RegionStrides,
    #[error("a row of a region cannot cross into another register")]
    RowCrossesRegister,
    #[error("a destination's stride cannot be 0")]
    DestinationStride,
    #[error("a destination narrower than the execution type must be strided and aligned to that type")]
    NarrowDestination,
    #[error("only a plain `mov` can write packed bytes")]
    PackedBytes,
    #[error("the instruction runs as two halves, and the first overwrites a source of the second")]
    HalvesOverlap,
    #[error("a packed-vector immediate needs a 16-byte-aligned destination with the stride of its elements")]
    VectorImmediate,
    #[error("there are only 16 address words, and only src0 can have one for each row")]
    IndirectRows,
    #[error("each source of a float or 64-bit operation must be a scalar, or have the destination's stride and offset")]
    AlignedRegion,
    #[error("to make packed bytes or words from strided ones, they must be src0, and start at the same lane's place")]
    NarrowRegion,
    #[error("a source with an address for each row must be of integers, and of a size that the target allows")]
    IndirectType,

    #[error("this target has no such operation or unit")]
    UnsupportedOperation,
    #[error("this target has no such type")]
    UnsupportedType,
    #[error("the operation does not take these types")]
    OperandTypes,
    #[error("integer and float sources cannot be mixed")]
    MixedSources,
    #[error("only src0 can be bytes")]
    ByteSource,
    #[error("a conversion between half floats and integers needs a destination strided and aligned to dwords")]
    HalfConversion,
    #[error(
        "mixing `f` and `hf` allows the native width, direct sources, and only aligned or word-strided `hf` results"
    )]
    MixedFloat,
    #[error("an integer multiply takes at most 32 by 16 bits, with the dword first and neither in an accumulator")]
    MultiplyOperands,
    #[error("a dword multiply takes no saturation, no condition, and no modifier on its word")]
    MultiplyModifiers,
    #[error("the operation does not take this source modifier")]
    SourceModifier,
    #[error("the operation cannot saturate")]
    Saturation,
    #[error("the operation takes no condition modifier")]
    ConditionNotAllowed,
    #[error(
        "`cmp` and `csel` need a condition, and `sel` either a condition or a predicate; `csel` takes no predicate"
    )]
    ConditionNeeded,
    #[error("a negated unsigned source has 33 bits, which corrupts the condition")]
    NegatedUnsignedCondition,
    #[error("the operation cannot run on this many lanes")]
    TooManyLanes,
    #[error(
        "`math` writes packed general registers, split evenly if there are two, and reads no accumulator, nor on Xe2 a scalar `hf`"
    )]
    MathOperands,
    #[error("a three-source instruction writes a general register or accumulator, on Xe-LP at a multiple of 8 bytes")]
    TernaryDestination,
    #[error("a three-source instruction cannot take this immediate or architecture register here")]
    TernarySource,
    #[error("the accumulator cannot be used this way")]
    AccumulatorUse,

    #[error("each payload and the result must be whole general registers if it has a length, and src0 needs one")]
    MessageRegisters,
    #[error("a sampler message is at most 11 registers, and any result at most 16")]
    MessageLength,
    #[error("the two payloads overlap")]
    PayloadOverlap,
    #[error("the last message's payloads must lie in r112 to r127, as the next thread may be loading below")]
    EndOfThreadRange,
    #[error("the last message must have no result, and go to a unit that can end a thread")]
    EndOfThreadMessage,
    #[error("the last message must wait at distance 1 (workaround 14013672992)")]
    EndOfThreadDistance,
    #[error("a kernel that writes the accumulator must zero it before it ends (workaround 14010017096)")]
    AccumulatorAtEnd,
    #[error("the first instruction must be NoMask or cover every lane (workaround 14015360517)")]
    FirstInstruction,
    #[error("the kernel does not finish with an end of thread")]
    MissingEndOfThread,

    #[error("`if`, `else`, `endif` and loops do not nest here")]
    Nesting,
    #[error("the branch's target is not where its lanes resume, or lies beyond its block")]
    BranchTarget,
    #[error("a `nop` must stand between a branch and a `while` (workaround 22020521218)")]
    BranchBeforeWhile,
    #[error("halted lanes only resume after an unconditional `halt` to the same target")]
    HaltTarget,

    #[error("out-of-order instructions must set a token, and no others can")]
    TokenUse,
    #[error("{0} is read with no wait for an earlier write, so its value depends on timing")]
    ReadAfterWrite(Register),
    #[error("{0} is written with no wait for an earlier write, which could land last")]
    WriteAfterWrite(Register),
    #[error("{0} is overwritten with no wait for an earlier instruction to read it")]
    WriteAfterRead(Register),
    #[error("the wait for a NoMask use of {0} is on a masked instruction, which is dropped when no lane is on")]
    MaskedWait(Register),
    #[error("an access to sr0, cr0, ce0 or tm0, and the instruction after it, must wait at distance 1")]
    ThreadStateDistance,
}

impl Rule {
    /// A short name, such as `read-after-write`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
