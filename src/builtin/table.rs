//! The built-in functions, but for those of textures and images.
//!
//! A line is a family of signatures: what it does, its result and parameters, the scalar types that it ranges over,
//! the features that it needs, and its stages if not all have it.

use super::Atomic as A;
use super::Barrier as Bar;
use super::Combining::{self as Mixed, *};
use super::Componentwise::*;
use super::Direction::{Both, X, Y};
use super::Exchange as Ex;
use super::Extent::*;
use super::Granularity::*;
use super::Intrinsic::*;
use super::Reduction as R;
use super::Scalar::*;
use super::function::{Family, Pattern};
use super::{BasicType, BinaryOp, Feature, Features, InterpolateAt, Mode, Op, Opaque, Scalar, Shape, Stages};

const SINGLES: &[Scalar] = &[F32, F16];
const FLOATS: &[Scalar] = &[F32, F64, F16];
const SIGNED: &[Scalar] = &[I32, I64, I16, I8];
const INTEGERS: &[Scalar] = &[I32, U32, I64, U64, I16, U16, I8, U8];
const BITS: &[Scalar] = &[I32, U32, Bool, I64, U64, I16, U16, I8, U8];
const NUMBERS: &[Scalar] = &[F32, I32, U32, F64, I64, U64, F16, I16, U16, I8, U8];
const EVERY: &[Scalar] = &Scalar::ALL;
const WORDS: &[Scalar] = &[I32, U32];
const LONGS: &[Scalar] = &[I64, U64];
const NUMBERS_32: &[Scalar] = &[F32, I32, U32];
const SHORT_SIGNED: &[Scalar] = &[I32, I16, I8];
const SHORT_UNSIGNED: &[Scalar] = &[U32, U16, U8];
/// For a family of one signature, or whose patterns all name their scalar.
const FLOAT: &[Scalar] = &[F32];

/// `T` is a scalar or vector and `V` a vector, of the family's scalar type unless `<>` names one. `S` is its scalar.
macro_rules! pattern {
    (T $(<$scalar:ident>)?) => { Pattern::Any(pattern!(@ $($scalar)?)) };
    (V $(<$scalar:ident>)?) => { Pattern::Vector(pattern!(@ $($scalar)?)) };
    (S) => { Pattern::Sized(1) };
    (S<$rows:literal>) => { Pattern::Sized($rows) };
    (void) => { Pattern::Fixed(BasicType::Void) };
    (counter) => { Pattern::Fixed(BasicType::Opaque(Opaque::ATOMIC_COUNTER)) };
    (mat) => { Pattern::Matrix };
    (square) => { Pattern::Square };
    (transposed) => { Pattern::Transposed };
    (column) => { Pattern::Column };
    (row) => { Pattern::Row };
    ($scalar:ident) => { pattern!($scalar<1>) };
    ($scalar:ident<$rows:literal>) => { Pattern::Fixed(BasicType::Numeric(Shape::vector($scalar, $rows))) };
    (@) => { None };
    (@ $scalar:ident) => { Some($scalar) };
}

macro_rules! functions {
    ($($name:ident {$(
        $intrinsic:expr => $result:ident $(<$result_of:tt>)? ($($formal:ident $(<$of:tt>)? $(: $mode:ident)?),*)
        $scalars:ident [$($feature:ident)*] $($stages:ident)*;
    )+})*) => {
        pub(super) const NAMES: &[&str] = &[$(stringify!($name)),*];

        pub(super) fn families(name: &str) -> Option<&'static [Family]> {
            match name {
                $(stringify!($name) => Some(const { &[$(Family {
                    intrinsic: $intrinsic,
                    scalars: $scalars,
                    result: pattern!($result $(<$result_of>)?),
                    formals: &[$(([$(Mode::$mode,)? Mode::In][0], pattern!($formal $(<$of>)?))),*],
                    needs: Features::new(&[$(Feature::$feature),*]),
                    stages: Stages::any_of(&[$(Stages::$stages),*]),
                }),+] }),)*
                _ => None,
            }
        }
    };
}

functions! {
    dot { Whole(Dot) => S(T, T) FLOATS []; }
    mix {
        Each(Mix) => T(T, T, S) FLOATS [];
        Each(Mix) => V(V, V, V) FLOATS [];
        Each(Choose) => T(T, T, T<Bool>) FLOATS [Glsl130];
        Each(Choose) => T(T, T, T<Bool>) BITS [IntegerMix];
        Each(Choose) => T(T, T, T<Bool>) LONGS [Int64];
    }
    // GLSL has the integer forms of the next five from 1.30 on, but drivers have them in every version.
    min {
        Each(Min) => T(T, S) FLOATS [];
        Each(Min) => V(V, V) FLOATS [];
        Each(Min) => T(T, S) INTEGERS [];
        Each(Min) => V(V, V) INTEGERS [];
    }
    max {
        Each(Max) => T(T, S) FLOATS [];
        Each(Max) => V(V, V) FLOATS [];
        Each(Max) => T(T, S) INTEGERS [];
        Each(Max) => V(V, V) INTEGERS [];
    }
    clamp {
        Each(Clamp) => T(T, S, S) FLOATS [];
        Each(Clamp) => V(V, V, V) FLOATS [];
        Each(Clamp) => T(T, S, S) INTEGERS [];
        Each(Clamp) => V(V, V, V) INTEGERS [];
    }
    abs { Each(Abs) => T(T) FLOATS []; Each(Abs) => T(T) SIGNED []; }
    sign { Each(Sign) => T(T) FLOATS []; Each(Sign) => T(T) SIGNED []; }
    floor { Each(Unary(Op::FFloor)) => T(T) FLOATS []; }
    ceil { Each(Ceil) => T(T) FLOATS []; }
    trunc { Each(Unary(Op::FTrunc)) => T(T) FLOATS [Glsl130]; }
    truncate { Each(Unary(Op::FTrunc)) => T(T) FLOAT [GpuShader4]; }
    round { Each(Unary(Op::FRoundEven)) => T(T) FLOATS [Glsl130]; }
    roundEven { Each(Unary(Op::FRoundEven)) => T(T) FLOATS [Glsl130]; }
    fract { Each(Unary(Op::FFract)) => T(T) FLOATS []; }
    mod { Each(Binary(BinaryOp::Rem)) => T(T, S) FLOATS []; Each(Binary(BinaryOp::Rem)) => V(V, V) FLOATS []; }
    modf { Each(Modf) => T(T, T: Out) FLOATS [Glsl130]; }
    step { Each(Step) => T(S, T) FLOATS []; Each(Step) => V(V, V) FLOATS []; }
    smoothstep { Each(SmoothStep) => T(S, S, T) FLOATS []; Each(SmoothStep) => V(V, V, V) FLOATS []; }
    isnan { Each(IsNan) => T<Bool>(T) FLOATS [Glsl130]; }
    isinf { Each(IsInf) => T<Bool>(T) FLOATS [Glsl130]; }
    fma { Each(Fma) => T(T, T, T) FLOATS [GpuShader5]; Each(Fma) => T<F64>(T<F64>, T<F64>, T<F64>) FLOAT [Double]; }
    frexp {
        Each(Frexp) => T(T, T<I32>: Out) FLOATS [IntegerFunctions];
        Each(Frexp) => T<F64>(T<F64>, T<I32>: Out) FLOAT [Double];
    }
    ldexp {
        Each(Ldexp) => T(T, T<I32>) FLOATS [IntegerFunctions];
        Each(Ldexp) => T<F64>(T<F64>, T<I32>) FLOAT [Double];
    }

    pow { Each(Pow) => T(T, T) SINGLES []; }
    exp { Each(Exp) => T(T) SINGLES []; }
    log { Each(Log) => T(T) SINGLES []; }
    exp2 { Each(Unary(Op::FExp2)) => T(T) SINGLES []; }
    log2 { Each(Unary(Op::FLog2)) => T(T) SINGLES []; }
    sqrt { Each(Unary(Op::FSqrt)) => T(T) FLOATS []; }
    inversesqrt { Each(Unary(Op::FRsq)) => T(T) FLOATS []; }
    radians { Each(Radians) => T(T) SINGLES []; }
    degrees { Each(Degrees) => T(T) SINGLES []; }
    sin { Each(Unary(Op::FSin)) => T(T) SINGLES []; }
    cos { Each(Unary(Op::FCos)) => T(T) SINGLES []; }
    tan { Each(Tan) => T(T) SINGLES []; }
    asin { Each(Asin) => T(T) SINGLES []; }
    acos { Each(Acos) => T(T) SINGLES []; }
    atan { Each(Atan) => T(T) SINGLES []; Each(Atan2) => T(T, T) SINGLES []; }
    sinh { Each(Sinh) => T(T) SINGLES [Glsl130]; }
    cosh { Each(Cosh) => T(T) SINGLES [Glsl130]; }
    tanh { Each(Tanh) => T(T) SINGLES [Glsl130]; }
    asinh { Each(Asinh) => T(T) SINGLES [Glsl130]; }
    acosh { Each(Acosh) => T(T) SINGLES [Glsl130]; }
    atanh { Each(Atanh) => T(T) SINGLES [Glsl130]; }

    length { Whole(Length) => S(T) FLOATS []; }
    distance { Whole(Distance) => S(T, T) FLOATS []; }
    cross { Whole(Cross) => S<3>(S<3>, S<3>) FLOATS []; }
    normalize { Whole(Normalize) => T(T) FLOATS []; }
    faceforward { Whole(FaceForward) => T(T, T, T) FLOATS []; }
    reflect { Whole(Reflect) => T(T, T) FLOATS []; }
    refract { Whole(Refract) => T(T, T, S) FLOATS []; }
    ftransform { FixedTransform => F32<4>() FLOAT [Compatibility] VERTEX; }
    matrixCompMult { Each(Binary(BinaryOp::Mul)) => mat(mat, mat) FLOATS []; }
    outerProduct { Whole(OuterProduct) => mat(column, row) FLOATS [Glsl120]; }
    transpose { Whole(Transpose) => transposed(mat) FLOATS [Glsl120]; }
    determinant { Whole(Determinant) => S(square) FLOATS [Glsl150]; }
    inverse { Whole(Inverse) => square(square) FLOATS [Glsl140]; }
    noise1 { Whole(Noise) => S(T) FLOAT [Desktop]; }
    noise2 { Whole(Noise) => S<2>(T) FLOAT [Desktop]; }
    noise3 { Whole(Noise) => S<3>(T) FLOAT [Desktop]; }
    noise4 { Whole(Noise) => S<4>(T) FLOAT [Desktop]; }

    lessThan { Each(Binary(BinaryOp::Less)) => V<Bool>(V, V) NUMBERS []; }
    lessThanEqual { Each(Binary(BinaryOp::LessEqual)) => V<Bool>(V, V) NUMBERS []; }
    greaterThan { Each(Binary(BinaryOp::Greater)) => V<Bool>(V, V) NUMBERS []; }
    greaterThanEqual { Each(Binary(BinaryOp::GreaterEqual)) => V<Bool>(V, V) NUMBERS []; }
    equal { Each(Binary(BinaryOp::Equal)) => V<Bool>(V, V) EVERY []; }
    notEqual { Each(Binary(BinaryOp::NotEqual)) => V<Bool>(V, V) EVERY []; }
    any { Whole(Any) => Bool(V<Bool>) FLOAT []; }
    all { Whole(Mixed::All) => Bool(V<Bool>) FLOAT []; }
    not { Each(Not) => V<Bool>(V<Bool>) FLOAT []; }

    uaddCarry { Each(AddCarry) => T<U32>(T<U32>, T<U32>, T<U32>: Out) FLOAT [IntegerFunctions]; }
    usubBorrow { Each(SubBorrow) => T<U32>(T<U32>, T<U32>, T<U32>: Out) FLOAT [IntegerFunctions]; }
    umulExtended { Each(MulExtended) => void(T<U32>, T<U32>, T<U32>: Out, T<U32>: Out) FLOAT [IntegerFunctions]; }
    imulExtended { Each(MulExtended) => void(T<I32>, T<I32>, T<I32>: Out, T<I32>: Out) FLOAT [IntegerFunctions]; }
    bitfieldExtract { Each(BitfieldExtract) => T(T, I32, I32) WORDS [IntegerFunctions]; }
    bitfieldInsert { Each(BitfieldInsert) => T(T, T, I32, I32) WORDS [IntegerFunctions]; }
    bitfieldReverse { Each(Unary(Op::BitReverse)) => T(T) WORDS [IntegerFunctions]; }
    bitCount { Each(BitCount) => T<I32>(T) WORDS [IntegerFunctions]; }
    findLSB { Each(FindLsb) => T<I32>(T) WORDS [IntegerFunctions]; }
    findMSB { Each(FindMsb) => T<I32>(T) WORDS [IntegerFunctions]; }
    dotEXT {
        Whole(IntegerDot) => U32(V, V) SHORT_UNSIGNED [IntegerDot];
        Whole(IntegerDot) => I32(V, V) SHORT_SIGNED [IntegerDot];
        Whole(IntegerDot) => I32(V<I32>, V<U32>) FLOAT [IntegerDot];
        Whole(IntegerDot) => I32(V<U32>, V<I32>) FLOAT [IntegerDot];
        Whole(IntegerDot) => I32(V<I16>, V<U16>) FLOAT [IntegerDot Int16];
        Whole(IntegerDot) => I32(V<U16>, V<I16>) FLOAT [IntegerDot Int16];
        Whole(IntegerDot) => I32(V<I8>, V<U8>) FLOAT [IntegerDot Int8];
        Whole(IntegerDot) => I32(V<U8>, V<I8>) FLOAT [IntegerDot Int8];
        Whole(IntegerDot) => U64(V<U64>, V<U64>) FLOAT [IntegerDot Int64];
        Whole(IntegerDot) => I64(V<I64>, V<I64>) FLOAT [IntegerDot Int64];
    }
    dotAccSatEXT {
        Whole(IntegerDot) => U32(V, V, U32) SHORT_UNSIGNED [IntegerDot];
        Whole(IntegerDot) => I32(V, V, I32) SHORT_SIGNED [IntegerDot];
        Whole(IntegerDot) => I32(V<I32>, V<U32>, I32) FLOAT [IntegerDot];
        Whole(IntegerDot) => I32(V<U32>, V<I32>, I32) FLOAT [IntegerDot];
        Whole(IntegerDot) => I32(V<I16>, V<U16>, I32) FLOAT [IntegerDot Int16];
        Whole(IntegerDot) => I32(V<U16>, V<I16>, I32) FLOAT [IntegerDot Int16];
        Whole(IntegerDot) => I32(V<I8>, V<U8>, I32) FLOAT [IntegerDot Int8];
        Whole(IntegerDot) => I32(V<U8>, V<I8>, I32) FLOAT [IntegerDot Int8];
        Whole(IntegerDot) => U64(V<U64>, V<U64>, U64) FLOAT [IntegerDot Int64];
        Whole(IntegerDot) => I64(V<I64>, V<I64>, I64) FLOAT [IntegerDot Int64];
    }
    dotPacked4x8EXT {
        Whole(PackedDot) => S(S, S) WORDS [IntegerDot];
        Whole(PackedDot) => I32(I32, U32) FLOAT [IntegerDot];
        Whole(PackedDot) => I32(U32, I32) FLOAT [IntegerDot];
    }
    dotPacked4x8AccSatEXT {
        Whole(PackedDot) => S(S, S, S) WORDS [IntegerDot];
        Whole(PackedDot) => I32(I32, U32, I32) FLOAT [IntegerDot];
        Whole(PackedDot) => I32(U32, I32, I32) FLOAT [IntegerDot];
    }

    floatBitsToInt { Whole(Reinterpret) => T<I32>(T) FLOAT [BitEncoding]; }
    floatBitsToUint { Whole(Reinterpret) => T<U32>(T) FLOAT [BitEncoding]; }
    intBitsToFloat { Whole(Reinterpret) => T(T<I32>) FLOAT [BitEncoding]; }
    uintBitsToFloat { Whole(Reinterpret) => T(T<U32>) FLOAT [BitEncoding]; }
    doubleBitsToInt64 { Whole(Reinterpret) => T<I64>(T<F64>) FLOAT [Int64]; }
    doubleBitsToUint64 { Whole(Reinterpret) => T<U64>(T<F64>) FLOAT [Int64]; }
    int64BitsToDouble { Whole(Reinterpret) => T<F64>(T<I64>) FLOAT [Int64]; }
    uint64BitsToDouble { Whole(Reinterpret) => T<F64>(T<U64>) FLOAT [Int64]; }
    float16BitsToInt16 { Whole(Reinterpret) => T<I16>(T<F16>) FLOAT [Float16]; }
    float16BitsToUint16 { Whole(Reinterpret) => T<U16>(T<F16>) FLOAT [Float16]; }
    halfBitsToInt16 { Whole(Reinterpret) => T<I16>(T<F16>) FLOAT [Float16]; }
    halfBitsToUint16 { Whole(Reinterpret) => T<U16>(T<F16>) FLOAT [Float16]; }
    int16BitsToFloat16 { Whole(Reinterpret) => T<F16>(T<I16>) FLOAT [Float16]; }
    uint16BitsToFloat16 { Whole(Reinterpret) => T<F16>(T<U16>) FLOAT [Float16]; }
    int16BitsToHalf { Whole(Reinterpret) => T<F16>(T<I16>) FLOAT [Float16]; }
    uint16BitsToHalf { Whole(Reinterpret) => T<F16>(T<U16>) FLOAT [Float16]; }
    packUnorm2x16 { Whole(PackUnorm) => U32(F32<2>) FLOAT [PackingUnorm2x16]; }
    packSnorm2x16 { Whole(PackSnorm) => U32(F32<2>) FLOAT [Packing2x16]; }
    packUnorm4x8 { Whole(PackUnorm) => U32(F32<4>) FLOAT [Packing4x8]; }
    packSnorm4x8 { Whole(PackSnorm) => U32(F32<4>) FLOAT [Packing4x8]; }
    packHalf2x16 { Whole(PackHalf) => U32(F32<2>) FLOAT [Packing2x16]; }
    unpackUnorm2x16 { Whole(UnpackUnorm) => F32<2>(U32) FLOAT [PackingUnorm2x16]; }
    unpackSnorm2x16 { Whole(UnpackSnorm) => F32<2>(U32) FLOAT [Packing2x16]; }
    unpackUnorm4x8 { Whole(UnpackUnorm) => F32<4>(U32) FLOAT [Packing4x8]; }
    unpackSnorm4x8 { Whole(UnpackSnorm) => F32<4>(U32) FLOAT [Packing4x8]; }
    unpackHalf2x16 { Whole(UnpackHalf) => F32<2>(U32) FLOAT [Packing2x16]; }
    packDouble2x32 { Whole(Reinterpret) => F64(U32<2>) FLOAT [Double]; }
    unpackDouble2x32 { Whole(Reinterpret) => U32<2>(F64) FLOAT [Double]; }
    packInt2x32 { Whole(Reinterpret) => I64(I32<2>) FLOAT [Int64]; }
    packUint2x32 { Whole(Reinterpret) => U64(U32<2>) FLOAT [Int64]; }
    unpackInt2x32 { Whole(Reinterpret) => I32<2>(I64) FLOAT [Int64]; }
    unpackUint2x32 { Whole(Reinterpret) => U32<2>(U64) FLOAT [Int64]; }
    packFloat2x16 { Whole(Reinterpret) => U32(F16<2>) FLOAT [Float16]; }
    unpackFloat2x16 { Whole(Reinterpret) => F16<2>(U32) FLOAT [Float16]; }
    packInt2x16 { Whole(Reinterpret) => I32(I16<2>) FLOAT [Int16]; }
    packUint2x16 { Whole(Reinterpret) => U32(U16<2>) FLOAT [Int16]; }
    unpackInt2x16 { Whole(Reinterpret) => I16<2>(I32) FLOAT [Int16]; }
    unpackUint2x16 { Whole(Reinterpret) => U16<2>(U32) FLOAT [Int16]; }
    packInt4x16 { Whole(Reinterpret) => I64(I16<4>) FLOAT [Int16]; }
    packUint4x16 { Whole(Reinterpret) => U64(U16<4>) FLOAT [Int16]; }
    unpackInt4x16 { Whole(Reinterpret) => I16<4>(I64) FLOAT [Int16]; }
    unpackUint4x16 { Whole(Reinterpret) => U16<4>(U64) FLOAT [Int16]; }
    pack16 {
        Whole(Reinterpret) => I16(I8<2>) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => U16(U8<2>) FLOAT [ExplicitTypes];
    }
    pack32 {
        Whole(Reinterpret) => I32(I8<4>) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U32(U8<4>) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => I32(I16<2>) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U32(U16<2>) FLOAT [ExplicitTypes];
    }
    pack64 {
        Whole(Reinterpret) => I64(I16<4>) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U64(U16<4>) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => I64(I32<2>) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U64(U32<2>) FLOAT [ExplicitTypes];
    }
    unpack8 {
        Whole(Reinterpret) => I8<2>(I16) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U8<2>(U16) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => I8<4>(I32) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U8<4>(U32) FLOAT [ExplicitTypes];
    }
    unpack16 {
        Whole(Reinterpret) => I16<2>(I32) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U16<2>(U32) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => I16<4>(I64) FLOAT [ExplicitTypes]; Whole(Reinterpret) => U16<4>(U64) FLOAT [ExplicitTypes];
    }
    unpack32 {
        Whole(Reinterpret) => I32<2>(I64) FLOAT [ExplicitTypes];
        Whole(Reinterpret) => U32<2>(U64) FLOAT [ExplicitTypes];
    }

    dFdx { Derivative(X, Coarse) => T(T) SINGLES [Derivatives] FRAGMENT; }
    dFdy { Derivative(Y, Coarse) => T(T) SINGLES [Derivatives] FRAGMENT; }
    fwidth { Derivative(Both, Coarse) => T(T) SINGLES [Derivatives] FRAGMENT; }
    dFdxCoarse { Derivative(X, Coarse) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    dFdyCoarse { Derivative(Y, Coarse) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    fwidthCoarse { Derivative(Both, Coarse) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    dFdxFine { Derivative(X, Fine) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    dFdyFine { Derivative(Y, Fine) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    fwidthFine { Derivative(Both, Fine) => T(T) SINGLES [DerivativeControl] FRAGMENT; }
    interpolateAtCentroid {
        Interpolate(InterpolateAt::Centroid) => T(T: Place) SINGLES [SampleInterpolation] FRAGMENT;
    }
    interpolateAtSample {
        Interpolate(InterpolateAt::Sample) => T(T: Place, I32) SINGLES [SampleInterpolation] FRAGMENT;
    }
    interpolateAtOffset {
        Interpolate(InterpolateAt::Offset) => T(T: Place, F32<2>) SINGLES [SampleInterpolation] FRAGMENT;
    }
    helperInvocationEXT { IsHelper => Bool() FLOAT [Demote] FRAGMENT; }

    EmitVertex { EmitVertex => void() FLOAT [Geometry] GEOMETRY; }
    EndPrimitive { EndPrimitive => void() FLOAT [Geometry] GEOMETRY; }
    EmitStreamVertex { EmitVertex => void(I32: Constant) FLOAT [Streams] GEOMETRY; }
    EndStreamPrimitive { EndPrimitive => void(I32: Constant) FLOAT [Streams] GEOMETRY; }

    barrier {
        Barrier(Bar::WorkGroup) => void() FLOAT [Compute] COMPUTE;
        Barrier(Bar::WorkGroup) => void() FLOAT [Tessellation] TESS_CONTROL;
    }
    memoryBarrier {
        Barrier(Bar::AllMemory) => void() FLOAT [Images];
        Barrier(Bar::AllMemory) => void() FLOAT [Compute];
        Barrier(Bar::ScopedMemory) => void(I32: Constant, I32: Constant, I32: Constant) FLOAT [MemoryScopes];
    }
    controlBarrier {
        Barrier(Bar::ScopedControl) => void(I32: Constant, I32: Constant, I32: Constant, I32: Constant) FLOAT [MemoryScopes];
    }
    memoryBarrierAtomicCounter { Barrier(Bar::GlobalMemory) => void() FLOAT [Compute]; }
    memoryBarrierBuffer { Barrier(Bar::GlobalMemory) => void() FLOAT [Compute]; }
    memoryBarrierImage { Barrier(Bar::GlobalMemory) => void() FLOAT [Compute]; }
    memoryBarrierShared { Barrier(Bar::SharedMemory) => void() FLOAT [Compute] COMPUTE; }
    groupMemoryBarrier { Barrier(Bar::AllMemory) => void() FLOAT [Compute] COMPUTE; }

    atomicAdd {
        Atomic(A::Add) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Add) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicMin {
        Atomic(A::Min) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Min) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicMax {
        Atomic(A::Max) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Max) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicAnd {
        Atomic(A::And) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::And) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicOr {
        Atomic(A::Or) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Or) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicXor {
        Atomic(A::Xor) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Xor) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicExchange {
        Atomic(A::Exchange) => S(S: Place, S) WORDS [BufferAtomics];
        Atomic(A::Exchange) => S(S: Place, S, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicCompSwap {
        Atomic(A::CompareExchange) => S(S: Place, S, S) WORDS [BufferAtomics];
        Atomic(A::CompareExchange) => S(S: Place, S, S, I32, I32, I32, I32, I32) WORDS [MemoryScopes];
    }
    atomicLoad { Atomic(A::Load) => S(S: Place, I32, I32, I32) WORDS [MemoryScopes]; }
    atomicStore { Atomic(A::Store) => void(S: Place, S, I32, I32, I32) WORDS [MemoryScopes]; }

    atomicCounter { Counter(A::Load) => U32(counter) FLOAT [AtomicCounters]; }
    atomicCounterIncrement { Counter(A::Increment) => U32(counter) FLOAT [AtomicCounters]; }
    atomicCounterDecrement { Counter(A::Decrement) => U32(counter) FLOAT [AtomicCounters]; }
    atomicCounterAdd { Counter(A::Add) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterSubtract { Counter(A::Subtract) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterMin { Counter(A::Min) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterMax { Counter(A::Max) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterAnd { Counter(A::And) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterOr { Counter(A::Or) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterXor { Counter(A::Xor) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterExchange { Counter(A::Exchange) => U32(counter, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterCompSwap { Counter(A::CompareExchange) => U32(counter, U32, U32) FLOAT [AtomicCounterOps]; }
    atomicCounterAddARB { Counter(A::Add) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterSubtractARB { Counter(A::Subtract) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterMinARB { Counter(A::Min) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterMaxARB { Counter(A::Max) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterAndARB { Counter(A::And) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterOrARB { Counter(A::Or) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterXorARB { Counter(A::Xor) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterExchangeARB { Counter(A::Exchange) => U32(counter, U32) FLOAT [AtomicCounterOpsArb]; }
    atomicCounterCompSwapARB { Counter(A::CompareExchange) => U32(counter, U32, U32) FLOAT [AtomicCounterOpsArb]; }

    anyInvocation { Subgroup(Ex::Any) => Bool(Bool) FLOAT [GroupVote]; }
    allInvocations { Subgroup(Ex::All) => Bool(Bool) FLOAT [GroupVote]; }
    allInvocationsEqual { Subgroup(Ex::AllEqual) => Bool(Bool) FLOAT [GroupVote]; }
    anyInvocationARB { Subgroup(Ex::Any) => Bool(Bool) FLOAT [GroupVoteArb]; }
    allInvocationsARB { Subgroup(Ex::All) => Bool(Bool) FLOAT [GroupVoteArb]; }
    allInvocationsEqualARB { Subgroup(Ex::AllEqual) => Bool(Bool) FLOAT [GroupVoteArb]; }
    ballotARB { Subgroup(Ex::Ballot) => U64(Bool) FLOAT [ShaderBallotArb]; }
    readInvocationARB { Subgroup(Ex::Shuffle) => T(T, U32) NUMBERS_32 [ShaderBallotArb]; }
    readFirstInvocationARB { Subgroup(Ex::First) => T(T) NUMBERS_32 [ShaderBallotArb]; }

    // A subgroup is one thread, so its barriers need only order memory.
    subgroupBarrier { Barrier(Bar::AllMemory) => void() FLOAT [SubgroupBasic]; }
    subgroupMemoryBarrier { Barrier(Bar::AllMemory) => void() FLOAT [SubgroupBasic]; }
    subgroupMemoryBarrierBuffer { Barrier(Bar::GlobalMemory) => void() FLOAT [SubgroupBasic]; }
    subgroupMemoryBarrierImage { Barrier(Bar::GlobalMemory) => void() FLOAT [SubgroupBasic]; }
    subgroupMemoryBarrierShared { Barrier(Bar::SharedMemory) => void() FLOAT [SubgroupBasic] COMPUTE; }
    subgroupElect { Subgroup(Ex::Elect) => Bool() FLOAT [SubgroupBasic]; }
    subgroupAll { Subgroup(Ex::All) => Bool(Bool) FLOAT [SubgroupVote]; }
    subgroupAny { Subgroup(Ex::Any) => Bool(Bool) FLOAT [SubgroupVote]; }
    subgroupAllEqual { Subgroup(Ex::AllEqual) => Bool(T) EVERY [SubgroupVote]; }
    subgroupBroadcast { Subgroup(Ex::Shuffle) => T(T, U32) EVERY [SubgroupBallot]; }
    subgroupBroadcastFirst { Subgroup(Ex::First) => T(T) EVERY [SubgroupBallot]; }
    subgroupBallot { Subgroup(Ex::Ballot) => U32<4>(Bool) FLOAT [SubgroupBallot]; }
    subgroupInverseBallot { Subgroup(Ex::InverseBallot) => Bool(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupBallotBitExtract { Subgroup(Ex::BallotBit) => Bool(U32<4>, U32) FLOAT [SubgroupBallot]; }
    subgroupBallotBitCount { Subgroup(Ex::BallotCount(Every)) => U32(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupBallotInclusiveBitCount { Subgroup(Ex::BallotCount(Inclusive)) => U32(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupBallotExclusiveBitCount { Subgroup(Ex::BallotCount(Exclusive)) => U32(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupBallotFindLSB { Subgroup(Ex::BallotLowest) => U32(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupBallotFindMSB { Subgroup(Ex::BallotHighest) => U32(U32<4>) FLOAT [SubgroupBallot]; }
    subgroupShuffle { Subgroup(Ex::Shuffle) => T(T, U32) EVERY [SubgroupShuffle]; }
    subgroupShuffleXor { Subgroup(Ex::ShuffleXor) => T(T, U32) EVERY [SubgroupShuffle]; }
    subgroupShuffleUp { Subgroup(Ex::ShuffleUp) => T(T, U32) EVERY [SubgroupShuffleRelative]; }
    subgroupShuffleDown { Subgroup(Ex::ShuffleDown) => T(T, U32) EVERY [SubgroupShuffleRelative]; }
    subgroupRotate { Subgroup(Ex::Rotate) => T(T, U32) EVERY [SubgroupRotate]; }
    subgroupClusteredRotate { Subgroup(Ex::Rotate) => T(T, U32, U32: Constant) EVERY [SubgroupRotate]; }
    subgroupQuadBroadcast { Subgroup(Ex::QuadBroadcast) => T(T, U32) EVERY [SubgroupQuad]; }
    subgroupQuadSwapHorizontal { Subgroup(Ex::QuadSwap(1)) => T(T) EVERY [SubgroupQuad]; }
    subgroupQuadSwapVertical { Subgroup(Ex::QuadSwap(2)) => T(T) EVERY [SubgroupQuad]; }
    subgroupQuadSwapDiagonal { Subgroup(Ex::QuadSwap(3)) => T(T) EVERY [SubgroupQuad]; }
    subgroupAdd { Subgroup(Ex::Combine(R::Add, Every)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupMul { Subgroup(Ex::Combine(R::Mul, Every)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupMin { Subgroup(Ex::Combine(R::Min, Every)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupMax { Subgroup(Ex::Combine(R::Max, Every)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupAnd { Subgroup(Ex::Combine(R::And, Every)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupOr { Subgroup(Ex::Combine(R::Or, Every)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupXor { Subgroup(Ex::Combine(R::Xor, Every)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupInclusiveAdd { Subgroup(Ex::Combine(R::Add, Inclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupInclusiveMul { Subgroup(Ex::Combine(R::Mul, Inclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupInclusiveMin { Subgroup(Ex::Combine(R::Min, Inclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupInclusiveMax { Subgroup(Ex::Combine(R::Max, Inclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupInclusiveAnd { Subgroup(Ex::Combine(R::And, Inclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupInclusiveOr { Subgroup(Ex::Combine(R::Or, Inclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupInclusiveXor { Subgroup(Ex::Combine(R::Xor, Inclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupExclusiveAdd { Subgroup(Ex::Combine(R::Add, Exclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupExclusiveMul { Subgroup(Ex::Combine(R::Mul, Exclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupExclusiveMin { Subgroup(Ex::Combine(R::Min, Exclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupExclusiveMax { Subgroup(Ex::Combine(R::Max, Exclusive)) => T(T) NUMBERS [SubgroupArithmetic]; }
    subgroupExclusiveAnd { Subgroup(Ex::Combine(R::And, Exclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupExclusiveOr { Subgroup(Ex::Combine(R::Or, Exclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupExclusiveXor { Subgroup(Ex::Combine(R::Xor, Exclusive)) => T(T) BITS [SubgroupArithmetic]; }
    subgroupClusteredAdd { Subgroup(Ex::Combine(R::Add, Every)) => T(T, U32: Constant) NUMBERS [SubgroupClustered]; }
    subgroupClusteredMul { Subgroup(Ex::Combine(R::Mul, Every)) => T(T, U32: Constant) NUMBERS [SubgroupClustered]; }
    subgroupClusteredMin { Subgroup(Ex::Combine(R::Min, Every)) => T(T, U32: Constant) NUMBERS [SubgroupClustered]; }
    subgroupClusteredMax { Subgroup(Ex::Combine(R::Max, Every)) => T(T, U32: Constant) NUMBERS [SubgroupClustered]; }
    subgroupClusteredAnd { Subgroup(Ex::Combine(R::And, Every)) => T(T, U32: Constant) BITS [SubgroupClustered]; }
    subgroupClusteredOr { Subgroup(Ex::Combine(R::Or, Every)) => T(T, U32: Constant) BITS [SubgroupClustered]; }
    subgroupClusteredXor { Subgroup(Ex::Combine(R::Xor, Every)) => T(T, U32: Constant) BITS [SubgroupClustered]; }
}
