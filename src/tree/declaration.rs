//! Variables, functions and compilation units.

use std::cell::{Cell, OnceCell};
use std::fmt;

use bumpalo::Bump;

use super::{Effects, Expr, Flags, Key, Layout, Qualifiers, Stmt, Storage, Type};
use crate::Stage;
use crate::builtin::variable::{MAX_FEEDBACK_BUFFERS, PER_VERTEX, Role, Special};
use crate::builtin::{Intrinsic, Mode};
use crate::source::{Span, TargetEnv, Version};

/// A variable's number. They are dense over the whole compilation, so tables about variables are vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub(super) u32);

impl VariableId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

bitflags::bitflags! {
    /// What the source does with a variable, anywhere.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u8 {
        const READ = 1;
        const WRITTEN = 2;
        /// A built-in that the shader declares again.
        const REDECLARED = 4;
        /// A local that is declared with no value.
        const UNINITIALIZED = 8;
    }
}

/// A variable, a parameter, or an instance of an interface block.
#[derive(Debug)]
pub struct Variable<'a> {
    pub id: VariableId,
    /// Empty for a block with no instance name.
    pub name: &'a str,
    pub span: Span,
    pub ty: Type<'a>,
    /// A redeclaration may add to them.
    pub qualifiers: Cell<Qualifiers<'a>>,
    /// Set for a built-in.
    pub role: Option<Role>,
    /// The value of a constant, or the initial value of a uniform.
    pub value: Cell<Option<&'a Expr<'a>>>,
    pub usage: Cell<Usage>,
    /// The first location of an input or output, once linking has settled it.
    pub location: Cell<Option<u32>>,
}

impl<'a> Variable<'a> {
    pub(super) fn new(id: VariableId, name: &'a str, span: Span, ty: Type<'a>, qualifiers: Qualifiers<'a>) -> Self {
        let (value, usage, location) = Default::default();
        Self { id, name, span, ty, qualifiers: qualifiers.into(), role: None, value, usage, location }
    }

    pub fn storage(&self) -> Storage {
        self.qualifiers.get().storage
    }

    pub fn flags(&self) -> Flags {
        self.qualifiers.get().flags
    }

    pub fn layout(&self) -> Layout<'a> {
        self.qualifiers.get().layout
    }

    pub fn add_flags(&self, flags: Flags) {
        self.qualifiers.set(Qualifiers { flags: self.flags() | flags, ..self.qualifiers.get() });
    }

    pub fn note(&self, usage: Usage) {
        self.usage.set(self.usage.get() | usage);
    }

    /// Whether the source does any of `usage`.
    pub fn is(&self, usage: Usage) -> bool {
        self.usage.get().intersects(usage)
    }

    pub fn is_used(&self) -> bool {
        self.is(Usage::READ | Usage::WRITTEN)
    }

    pub fn special(&self) -> Option<Special> {
        match self.role? {
            Role::In(special) | Role::Out(special) => special,
            Role::Uniform => None,
        }
    }

    /// The name that it goes by in other units and stages: a block's own name, or else the variable's.
    pub fn link_name(&self) -> &'a str {
        self.ty.block().map_or(self.name, |block| block.name)
    }

    /// Whether it is an input or output with an element for each vertex of a primitive or patch.
    pub fn is_per_vertex(&self, stage: Stage) -> bool {
        self.qualifiers.get().is_per_vertex(stage)
            && self.ty.is_array()
            && (self.role.is_none() || self.ty.block().is_some())
    }
}

impl Qualifiers<'_> {
    /// Whether a declaration with these qualifiers needs an element for each vertex.
    pub fn is_per_vertex(self, stage: Stage) -> bool {
        match (stage, self.storage) {
            (Stage::TessControl | Stage::TessEval | Stage::Geometry, Storage::In)
            | (Stage::TessControl, Storage::Out) => !self.flags.contains(Flags::PATCH),
            _ => self.flags.contains(Flags::PERVERTEX),
        }
    }
}

/// A name that can be called, with its overloads.
pub struct Function<'a> {
    pub name: &'a str,
    /// Of a built-in, only those that the unit calls.
    pub signatures: Cell<&'a [&'a Signature<'a>]>,
}

impl<'a> Function<'a> {
    /// Adds an overload.
    pub fn add(&self, arena: &'a Bump, signature: Signature<'a>) -> &'a Signature<'a> {
        let (old, new) = (self.signatures.get(), &*arena.alloc(signature));
        self.signatures.set(arena.alloc_slice_fill_with(old.len() + 1, |index| *old.get(index).unwrap_or(&new)));
        new
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// One overload of a function.
#[derive(Debug)]
pub struct Signature<'a> {
    pub function: &'a Function<'a>,
    pub span: Span,
    pub result: Type<'a>,
    /// The qualifiers of the result.
    pub flags: Flags,
    pub parameters: &'a [Parameter<'a>],
    /// Set if it is built in.
    pub intrinsic: Option<Intrinsic>,
    /// Set by its definition, or by linking if that is in another unit.
    pub body: Cell<Option<&'a Body<'a>>>,
    /// The subroutine types that it can be chosen for.
    pub subroutine_types: &'a [&'a str],
    /// Its declared index as a subroutine.
    pub subroutine_index: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    pub ty: Type<'a>,
    pub mode: Mode,
    pub flags: Flags,
}

impl Parameter<'_> {
    pub fn is_read(self) -> bool {
        self.mode != Mode::Out
    }

    pub fn is_written(self) -> bool {
        matches!(self.mode, Mode::Out | Mode::InOut)
    }
}

impl<'a> Signature<'a> {
    pub fn built_in(
        function: &'a Function<'a>,
        intrinsic: Intrinsic,
        result: Type<'a>,
        parameters: &'a [Parameter<'a>],
    ) -> Self {
        Self {
            function,
            span: Span::NONE,
            result,
            flags: Flags::empty(),
            parameters,
            intrinsic: Some(intrinsic),
            body: Cell::new(None),
            subroutine_types: &[],
            subroutine_index: None,
        }
    }

    /// Whether signatures from different units are for one function.
    pub fn matches(&self, other: &Self) -> bool {
        self.function.name == other.function.name
            && self.parameters.len() == other.parameters.len()
            && self.parameters.iter().zip(other.parameters).all(|(a, b)| a.ty.matches(b.ty))
    }
}

impl fmt::Display for Signature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameter = |parameter: &Parameter<'_>| match parameter.mode {
            Mode::Out => format!("out {}", parameter.ty),
            Mode::InOut => format!("inout {}", parameter.ty),
            _ => parameter.ty.to_string(),
        };
        let parameters: Vec<_> = self.parameters.iter().map(parameter).collect();
        write!(f, "{} {}({})", self.result, self.function.name, parameters.join(", "))
    }
}

/// The definition of a function.
#[derive(Debug)]
pub struct Body<'a> {
    pub parameters: &'a [&'a Variable<'a>],
    pub statements: &'a [Stmt<'a>],
    /// Its calls of functions that are not built in.
    pub calls: &'a [&'a Expr<'a>],
    /// How deeply its statements and expressions nest.
    pub depth: usize,
    pub(super) effects: OnceCell<Effects<'a>>,
}

impl<'a> Body<'a> {
    pub fn new(
        parameters: &'a [&'a Variable<'a>],
        statements: &'a [Stmt<'a>],
        calls: &'a [&'a Expr<'a>],
        depth: usize,
    ) -> Self {
        Self { parameters, statements, calls, depth, effects: OnceCell::new() }
    }
}

/// A compilation unit or, after linking, a whole stage.
#[derive(Debug)]
pub struct Unit<'a> {
    pub stage: Stage,
    pub version: Version,
    pub env: TargetEnv,
    /// The start of its file.
    pub span: Span,
    /// In order of declaration. Of the built-ins, only those that it names.
    pub globals: Vec<&'a Variable<'a>>,
    /// The global constants, which no expression names any longer.
    pub constants: Vec<&'a Variable<'a>>,
    /// Those that it declares.
    pub functions: Vec<&'a Function<'a>>,
    /// Assignments to global variables, which run before `main`.
    pub initializers: &'a Body<'a>,
    /// What `layout(...) in;` and `layout(...) out;` say.
    pub settings: Vec<(Key, u32, Span)>,
    /// The declared `xfb_stride` of each transform-feedback buffer.
    pub feedback_strides: [Option<(u32, Span)>; MAX_FEEDBACK_BUFFERS as usize],
    /// Whether anything is `precise` or `invariant`.
    pub has_exact: bool,
    /// The members of `gl_PerVertex`, if the unit redeclares it as an input or as an output.
    pub per_vertex: Vec<(Storage, Vec<&'a str>)>,
}

impl<'a> Unit<'a> {
    pub fn setting(&self, key: Key) -> Option<u32> {
        self.settings.iter().find(|setting| setting.0 == key).map(|setting| setting.1)
    }

    /// The size of a compute shader's work group, if it is declared.
    pub fn local_size(&self) -> Option<[u32; 3]> {
        self.setting(Key::LocalSizeX).map(|_| Key::LOCAL_SIZE.map(|key| self.setting(key).unwrap_or(1)))
    }

    pub fn signatures(&self) -> impl Iterator<Item = &'a Signature<'a>> {
        self.functions.iter().flat_map(|function| function.signatures.get()).copied()
    }

    pub fn main(&self) -> Option<&'a Body<'a>> {
        self.signatures().filter(|signature| signature.function.name == "main").find_map(|main| main.body.get())
    }

    pub fn global(&self, name: &str) -> Option<&'a Variable<'a>> {
        self.globals.iter().copied().find(|global| global.name == name)
    }

    /// The members of `gl_PerVertex` as an input or as an output, if it is redeclared.
    pub fn per_vertex_members(&self, storage: Storage) -> Option<&[&'a str]> {
        self.per_vertex.iter().find(|declared| declared.0 == storage).map(|declared| &declared.1[..])
    }

    /// A part of `gl_PerVertex` that is used as an input or as an output.
    pub fn used_per_vertex(&self, storage: Storage) -> Option<&'a Variable<'a>> {
        let is_part =
            |global: &Variable<'_>| PER_VERTEX.contains(&global.name) || global.special() == Some(Special::PerVertex);
        self.globals_in(storage).find(|global| global.is_used() && is_part(global))
    }

    pub fn globals_in(&self, storage: Storage) -> impl Iterator<Item = &'a Variable<'a>> + Clone {
        self.globals.iter().copied().filter(move |global| global.storage() == storage)
    }
}
