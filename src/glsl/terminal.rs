//! The terminals of the grammar, and which names are keywords in which dialect.

use super::ast::{Infix, Jump, Word};
use super::extension::requirement;
use super::lexer::Kind;
use super::names::Symbol;
use crate::builtin::{BasicType, BinaryOp, Feature, Features, Opaque, OpaqueKind, Shape, UnaryOp};
use crate::source::Version;

/// A token as the parser sees it. Tokens that parse alike share a terminal, which keeps the tables small.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminal {
    Name(Symbol),
    Number(Symbol),
    Bool(bool),
    Type(BasicType),
    Word(Word),
    Jump(Jump),
    Infix(Infix),
    /// `+` or `-`, which may be infix or prefix.
    Sign(BinaryOp),
    Prefix(UnaryOp),
    Step(BinaryOp),
    Compound(BinaryOp),
    Case,
    Default,
    Do,
    Else,
    For,
    If,
    Layout,
    Precision,
    Return,
    Shared,
    Struct,
    Subroutine,
    /// `subroutine` before `(`.
    SubroutineList,
    Switch,
    While,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    LeftBrace,
    RightBrace,
    Dot,
    Comma,
    Colon,
    Semicolon,
    Question,
    Assign,
}

impl Terminal {
    /// The terminal of a punctuator that may appear in code.
    #[inline]
    pub fn from_punctuator(kind: Kind) -> Option<Self> {
        Some(match kind {
            Kind::LeftParen => Self::LeftParen,
            Kind::RightParen => Self::RightParen,
            Kind::LeftBracket => Self::LeftBracket,
            Kind::RightBracket => Self::RightBracket,
            Kind::LeftBrace => Self::LeftBrace,
            Kind::RightBrace => Self::RightBrace,
            Kind::Dot => Self::Dot,
            Kind::Comma => Self::Comma,
            Kind::Colon => Self::Colon,
            Kind::Semicolon => Self::Semicolon,
            Kind::Question => Self::Question,
            Kind::Assign => Self::Assign,
            Kind::Plus => Self::Sign(BinaryOp::Add),
            Kind::Minus => Self::Sign(BinaryOp::Sub),
            Kind::Bang => Self::Prefix(UnaryOp::Not),
            Kind::Tilde => Self::Prefix(UnaryOp::Complement),
            Kind::Increment => Self::Step(BinaryOp::Add),
            Kind::Decrement => Self::Step(BinaryOp::Sub),
            Kind::PlusAssign => Self::Compound(BinaryOp::Add),
            Kind::MinusAssign => Self::Compound(BinaryOp::Sub),
            Kind::StarAssign => Self::Compound(BinaryOp::Mul),
            Kind::SlashAssign => Self::Compound(BinaryOp::Div),
            Kind::PercentAssign => Self::Compound(BinaryOp::Rem),
            Kind::ShiftLeftAssign => Self::Compound(BinaryOp::Shl),
            Kind::ShiftRightAssign => Self::Compound(BinaryOp::Shr),
            Kind::AmpersandAssign => Self::Compound(BinaryOp::BitAnd),
            Kind::BarAssign => Self::Compound(BinaryOp::BitOr),
            Kind::CaretAssign => Self::Compound(BinaryOp::BitXor),
            _ => Self::Infix(Infix::from_token(kind)?),
        })
    }
}

/// A word that is special in some dialect.
pub struct Keyword {
    /// `None` for a word that is only ever reserved.
    pub terminal: Option<Terminal>,
    /// What makes it a keyword.
    pub needs: Features,
    /// The first desktop version and the first ES version in which it cannot be an identifier.
    reserved: (u16, u16),
}

const NEVER: u16 = u16::MAX;

impl Keyword {
    pub fn is_reserved(&self, version: Version) -> bool {
        version.number >= if version.is_es() { self.reserved.1 } else { self.reserved.0 }
    }

    /// If `text` would be a keyword in some other dialect, says what this one lacks.
    pub fn explain(text: &str, features: Features, version: Version) -> Option<String> {
        let feature = features.first_missing(Self::find(text, features)?.needs)?;
        Some(format!("`{text}` {}", requirement(feature, version)))
    }

    /// The meaning of `text`. `features` settle the few words that more than one feature can bring.
    pub fn find(text: &str, features: Features) -> Option<Self> {
        use Feature as F;
        let any = |options: &[Feature]| *options.iter().find(|&&feature| features.has(feature)).unwrap_or(&options[0]);
        let word = Terminal::Word;
        let free = (NEVER, NEVER);
        let (terminal, feature, reserved) = match text {
            "true" => (Terminal::Bool(true), F::Always, free),
            "false" => (Terminal::Bool(false), F::Always, free),
            "void" => (Terminal::Type(BasicType::Void), F::Always, free),
            "if" => (Terminal::If, F::Always, free),
            "else" => (Terminal::Else, F::Always, free),
            "for" => (Terminal::For, F::Always, free),
            "do" => (Terminal::Do, F::Always, free),
            "while" => (Terminal::While, F::Always, free),
            "return" => (Terminal::Return, F::Always, free),
            "struct" => (Terminal::Struct, F::Always, free),
            "break" => (Terminal::Jump(Jump::Break), F::Always, free),
            "continue" => (Terminal::Jump(Jump::Continue), F::Always, free),
            "discard" => (Terminal::Jump(Jump::Discard), F::Always, free),
            "terminateInvocation" => (Terminal::Jump(Jump::Discard), F::Terminate, free),
            "samplerExternalOES" => {
                (Terminal::Type(BasicType::Opaque(Opaque::from_name("sampler2D")?)), F::ExternalImages, free)
            }
            "demote" => (Terminal::Jump(Jump::Demote), F::Demote, free),
            "switch" => (Terminal::Switch, F::Glsl130, (110, 100)),
            "default" => (Terminal::Default, F::Glsl130, (110, 100)),
            "case" => (Terminal::Case, F::Glsl130, free),
            "precision" => (Terminal::Precision, F::Glsl130OrEs, (120, 100)),
            "subroutine" => (Terminal::Subroutine, F::Subroutines, (400, 300)),
            "shared" => (Terminal::Shared, F::Compute, free),
            "layout" => (Terminal::Layout, any(LAYOUT_FEATURES), free),
            "const" => (word(Word::Const), F::Always, free),
            "in" => (word(Word::In), F::Always, free),
            "out" => (word(Word::Out), F::Always, free),
            "inout" => (word(Word::InOut), F::Always, free),
            "uniform" => (word(Word::Uniform), F::Always, free),
            "attribute" => (word(Word::Attribute), F::LegacyTextures, (110, 100)),
            "varying" => (word(Word::Varying), F::LegacyTextures, (110, 100)),
            "buffer" => (word(Word::Buffer), F::StorageBuffers, free),
            "centroid" => (word(Word::Centroid), any(&[F::Glsl120, F::GpuShader4]), free),
            "sample" => (word(Word::Sample), F::SampleInterpolation, (400, 300)),
            "patch" => (word(Word::Patch), F::Tessellation, (400, 300)),
            "flat" => (word(Word::Flat), F::Glsl130, (130, 100)),
            "smooth" => (word(Word::Smooth), F::Glsl130, free),
            "noperspective" => (word(Word::NoPerspective), F::NoPerspective, (130, 300)),
            "pervertexEXT" => (word(Word::PerVertex), F::Barycentrics, free),
            "invariant" => (word(Word::Invariant), F::Glsl120OrEs, free),
            "precise" => (word(Word::Precise), any(&[F::GpuShader5, F::Tessellation]), (400, 310)),
            "coherent" => (word(Word::Coherent), any(MEMORY_FEATURES), (420, 300)),
            "volatile" => (word(Word::Volatile), any(MEMORY_FEATURES), (110, 100)),
            "restrict" => (word(Word::Restrict), any(MEMORY_FEATURES), (420, 300)),
            "readonly" => (word(Word::ReadOnly), any(MEMORY_FEATURES), (420, 300)),
            "writeonly" => (word(Word::WriteOnly), any(MEMORY_FEATURES), (420, 300)),
            "devicecoherent" | "queuefamilycoherent" | "workgroupcoherent" | "subgroupcoherent" | "nonprivate" => {
                (word(Word::Coherent), F::MemoryScopes, free)
            }
            "nonuniformEXT" => (word(Word::NonUniform), F::NonUniform, free),
            "lowp" => (word(Word::LowP), F::Glsl130OrEs, (120, 100)),
            "mediump" => (word(Word::MediumP), F::Glsl130OrEs, (120, 100)),
            "highp" => (word(Word::HighP), F::Glsl130OrEs, (120, 100)),
            _ => return Self::find_type(text).or_else(|| Self::find_reserved(text, features)),
        };
        Some(Self { terminal: Some(terminal), needs: Features::new(&[feature]), reserved })
    }

    fn find_type(text: &str) -> Option<Self> {
        let (ty, needs, reserved) = if let Some((shape, feature)) = Shape::from_name(text) {
            let reserved = if feature == Feature::Double && !shape.is_matrix() { (110, 100) } else { (NEVER, NEVER) };
            (BasicType::Numeric(shape), Features::new(&[feature]), reserved)
        } else {
            let opaque = Opaque::from_name(text)?;
            let reserved = match (opaque.kind, text) {
                (_, "sampler1D" | "sampler3D" | "sampler2DRect") => (110, 100),
                (_, "sampler1DShadow" | "sampler2DShadow" | "sampler2DRectShadow") => (110, 100),
                (OpaqueKind::Image, _) | (_, "samplerBuffer") => (130, 300),
                (OpaqueKind::AtomicCounter, _) => (420, 300),
                (OpaqueKind::Combined, _) if !text.contains("CubeArray") => (NEVER, 300),
                _ => (NEVER, NEVER),
            };
            (BasicType::Opaque(opaque), opaque.features(), reserved)
        };
        Some(Self { terminal: Some(Terminal::Type(ty)), needs, reserved })
    }

    fn find_reserved(text: &str, features: Features) -> Option<Self> {
        let reserved = match text {
            "asm" | "class" | "union" | "enum" | "typedef" | "template" | "this" | "goto" | "inline" | "noinline"
            | "public" | "static" | "extern" | "external" | "interface" | "long" | "short" | "half" | "fixed"
            | "unsigned" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3" | "fvec4"
            | "sampler3DRect" | "sizeof" | "cast" | "namespace" | "using" => (110, 100),
            "superp" => (130, 100),
            "image1DShadow" | "image2DShadow" | "image1DArrayShadow" | "image2DArrayShadow"
                if !features.has(Feature::Images) =>
            {
                (130, 300)
            }
            // Where there are blocks, these two are names in layouts.
            "packed" if !features.has(Feature::UniformBlocks) => (110, 100),
            "row_major" if !features.has(Feature::UniformBlocks) => (130, NEVER),
            "common" | "partition" | "active" | "filter" => (130, 300),
            "resource" => (420, 300),
            _ => return None,
        };
        Some(Self { terminal: None, needs: Features::default(), reserved })
    }
}

const MEMORY_FEATURES: &[Feature] = &[Feature::Images, Feature::StorageBuffers];

const LAYOUT_FEATURES: &[Feature] = &[
    Feature::UniformBlocks,
    Feature::Binding,
    Feature::BlendEquations,
    Feature::Compute,
    Feature::ConservativeDepth,
    Feature::ExplicitAttributeLocation,
    Feature::ExplicitUniformLocation,
    Feature::FragCoordConventions,
    Feature::Images,
    Feature::SeparateShaders,
    Feature::StorageBuffers,
    Feature::Tessellation,
];
