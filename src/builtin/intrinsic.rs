//! What a call of a built-in function does, whatever its name and types.

use super::{BinaryOp, Op, TextureFunction};

/// The meaning of a built-in function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// A function of each component of its arguments.
    Each(Componentwise),
    /// Any other function of its arguments alone.
    Whole(Combining),
    Texture(TextureFunction),
    Image(ImageFunction),
    /// On a variable in a buffer or in shared memory.
    Atomic(Atomic),
    /// On an `atomic_uint`.
    Counter(Atomic),
    Derivative(Direction, Granularity),
    Interpolate(InterpolateAt),
    Barrier(Barrier),
    Subgroup(Exchange),
    IsHelper,
    /// `ftransform`, which semantic analysis spells out.
    FixedTransform,
    /// With an argument, it is for that stream.
    EmitVertex,
    EndPrimitive,
}

impl Intrinsic {
    /// Whether [`evaluate`](super::evaluate) can compute it.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Each(_) | Self::Whole(_))
    }

    /// Whether it reads the neighbouring pixels, in a fragment shader.
    pub fn takes_gradient(self) -> bool {
        match self {
            Self::Texture(function) => function.takes_gradient(),
            _ => matches!(self, Self::Derivative(..)),
        }
    }
}

/// Pure functions that treat each component alone. Most bear the names that GLSL gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Componentwise {
    /// One scalar operation.
    Unary(Op),
    Binary(BinaryOp),
    Radians,
    Degrees,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Pow,
    Exp,
    Log,
    Abs,
    Sign,
    Ceil,
    Modf,
    Min,
    Max,
    Clamp,
    Mix,
    /// `mix` with booleans.
    Choose,
    Step,
    SmoothStep,
    IsNan,
    IsInf,
    Fma,
    Frexp,
    Ldexp,
    Not,
    AddCarry,
    SubBorrow,
    MulExtended,
    BitfieldExtract,
    BitfieldInsert,
    BitCount,
    FindLsb,
    FindMsb,
}

/// Pure functions that mix components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combining {
    /// The same bits as another type, with the first component lowest.
    Reinterpret,
    PackUnorm,
    PackSnorm,
    PackHalf,
    UnpackUnorm,
    UnpackSnorm,
    UnpackHalf,
    Length,
    Distance,
    Dot,
    /// The dot product of integers, at the result's width. With a third argument, it is added with saturation.
    IntegerDot,
    /// As `IntegerDot`, of the four bytes of each word.
    PackedDot,
    Cross,
    Normalize,
    FaceForward,
    Reflect,
    Refract,
    OuterProduct,
    Transpose,
    Determinant,
    Inverse,
    Any,
    All,
    /// Zero, as GLSL 4.40 defines it.
    Noise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFunction {
    Load,
    Store,
    Atomic(Atomic),
    Size,
    Samples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Load,
    Store,
    Increment,
    /// Gives the value after the change, unlike all the others.
    Decrement,
    Add,
    Subtract,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    X,
    Y,
    /// `fwidth`.
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granularity {
    Coarse,
    Fine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterpolateAt {
    Centroid,
    Sample,
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    /// `barrier`.
    WorkGroup,
    AllMemory,
    GlobalMemory,
    SharedMemory,
    /// `controlBarrier`, whose arguments give scopes and semantics.
    ScopedControl,
    /// The `memoryBarrier` that takes a scope and semantics.
    ScopedMemory,
}

/// The subgroup functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    Elect,
    All,
    Any,
    AllEqual,
    First,
    Ballot,
    InverseBallot,
    BallotBit,
    BallotCount(Extent),
    BallotLowest,
    BallotHighest,
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    /// Within the subgroup, or within the cluster if a size is given.
    Rotate,
    QuadBroadcast,
    /// With the bits of the lane's number that flip.
    QuadSwap(u8),
    Combine(Reduction, Extent),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The lanes that a subgroup function takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// All of the subgroup, or of the cluster if a size is given.
    Every,
    Inclusive,
    Exclusive,
}
