//! The qualifiers before a declaration: their order and repeats, and qualifying a variable again.

use bumpalo::collections::Vec as List;

use super::Analyzer;
use super::layout::LayoutItem;
use super::scope::Entity;
use crate::Stage;
use crate::builtin::Feature;
use crate::glsl::ast::{Name, Qualifier, QualifierKind, Word};
use crate::source::Span;
use crate::tree::{Flags, Key, Storage};

/// A list of qualifiers, before it is known what they may qualify.
#[derive(Clone, Copy, Default)]
pub(super) struct Specifiers<'a> {
    /// The storage qualifier, or the direction of a parameter.
    pub keyword: Option<Word>,
    pub flags: Flags,
    pub layout: &'a [LayoutItem<'a>],
    /// Set by `subroutine`, to the types that it names.
    pub subroutine: Option<&'a [Name]>,
    /// The first qualifier.
    pub span: Span,
}

impl Specifiers<'_> {
    pub fn get(&self, key: Key) -> Option<u32> {
        self.layout.iter().rev().find(|item| item.key == key).map(|item| item.value)
    }
}

/// The flag of a qualifier; none for a storage qualifier.
pub(super) fn flag(word: Word) -> Flags {
    match word {
        Word::Const => Flags::CONST,
        Word::Centroid => Flags::CENTROID,
        Word::Sample => Flags::SAMPLE,
        Word::Patch => Flags::PATCH,
        Word::Flat => Flags::FLAT,
        Word::Smooth => Flags::SMOOTH,
        Word::NoPerspective => Flags::NOPERSPECTIVE,
        Word::PerVertex => Flags::PERVERTEX,
        Word::Invariant => Flags::INVARIANT,
        Word::Precise => Flags::PRECISE,
        Word::Coherent => Flags::COHERENT,
        Word::Volatile => Flags::VOLATILE,
        Word::Restrict => Flags::RESTRICT,
        Word::ReadOnly => Flags::READONLY,
        Word::WriteOnly => Flags::WRITEONLY,
        Word::NonUniform => Flags::NONUNIFORM,
        Word::LowP => Flags::LOWP,
        Word::MediumP => Flags::MEDIUMP,
        Word::HighP => Flags::HIGHP,
        Word::In | Word::Out | Word::InOut | Word::Attribute | Word::Varying => Flags::empty(),
        Word::Uniform | Word::Buffer | Word::Shared => Flags::empty(),
    }
}

/// The order that versions before GLSL 4.20 demand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Precise,
    Invariant,
    Interpolation,
    Auxiliary,
    Storage,
    Precision,
}

impl Position {
    fn of(flag: Flags) -> Option<Self> {
        let positions = [
            (Flags::PRECISE, Self::Precise),
            (Flags::INVARIANT, Self::Invariant),
            (Flags::INTERPOLATION, Self::Interpolation),
            (Flags::AUXILIARY | Flags::CONST, Self::Auxiliary),
            (Flags::PRECISION, Self::Precision),
        ];
        let found = positions.into_iter().find(|(group, _)| group.intersects(flag)).map(|(_, position)| position);
        if flag.is_empty() { Some(Self::Storage) } else { found }
    }
}

impl<'a> Analyzer<'a, '_> {
    #[inline]
    pub(super) fn specifiers(&mut self, qualifiers: &[Qualifier<'a>]) -> Specifiers<'a> {
        let Some(first) = qualifiers.first() else { return Specifiers::default() };
        let mut all = Specifiers { span: first.span, ..Specifiers::default() };
        let mut layout = List::new_in(self.arena);
        let (mut reached, any_order) = (Position::Precise, self.has(Feature::Pack420) || self.is_at_least(420, 310));
        for &Qualifier { kind, span } in qualifiers {
            let is_in_order = match kind {
                QualifierKind::Word(word) => {
                    self.add_word(&mut all, word, span);
                    let position = Position::of(flag(word)).unwrap_or(reached);
                    std::mem::replace(&mut reached, position) <= position
                }
                QualifierKind::Layout(items) => {
                    let is_first = layout.is_empty();
                    self.layout_items(items, &mut layout);
                    is_first && reached < Position::Auxiliary
                }
                QualifierKind::Subroutine(types) => {
                    if all.subroutine.replace(types).is_some() {
                        self.error(span, "`subroutine` is repeated");
                    }
                    true
                }
            };
            if !is_in_order && !any_order {
                self.expect(Feature::Pack420, span, "this order of qualifiers");
            }
        }
        self.unit.has_exact |= all.flags.intersects(Flags::EXACT);
        Specifiers { layout: layout.into_bump_slice(), ..all }
    }

    fn add_word(&mut self, all: &mut Specifiers<'a>, word: Word, span: Span) {
        let flag = flag(word);
        let groups = [Flags::INTERPOLATION, Flags::AUXILIARY, Flags::PRECISION];
        let rivals =
            all.flags & groups.into_iter().find(|group| group.intersects(flag)).unwrap_or(flag - Flags::MEMORY);
        if (all.keyword, word) == (Some(Word::Varying), Word::Out) && self.has(Feature::GpuShader4) {
            all.keyword = None;
        }
        let rival = if flag.is_empty() {
            all.keyword.replace(word).map(|old| old.to_string())
        } else {
            (!rivals.is_empty()).then(|| rivals.spelling())
        };
        if let Some(rival) = rival {
            self.error(span, format!("`{word}` cannot be added to `{rival}`"));
        }
        all.flags |= flag;
    }

    /// Reports each flag that is not `allowed` on `what`.
    #[inline]
    pub(super) fn allow_flags(&mut self, flags: Flags, allowed: Flags, span: Span, what: impl std::fmt::Display) {
        if !allowed.contains(flags) {
            self.error(span, format!("{what} cannot be `{}`", (flags - allowed).spelling()));
        }
    }

    /// Reports every qualifier on `what` but the `allowed` flags.
    pub(super) fn allow_only(&mut self, specifiers: &Specifiers<'a>, allowed: Flags, what: &str) {
        self.allow_flags(specifiers.flags, allowed, specifiers.span, what);
        if let Some(keyword) = specifiers.keyword {
            self.error(specifiers.span, format!("{what} cannot be `{keyword}`"));
        } else if specifiers.subroutine.is_some() {
            self.error(specifiers.span, format!("{what} cannot be `subroutine`"));
        } else if let Some(item) = specifiers.layout.first() {
            self.error(item.span, format!("{what} takes no layout"));
        }
    }

    /// Where something with these qualifiers lives.
    pub(super) fn storage(&mut self, specifiers: &Specifiers<'a>) -> Storage {
        let is_global = self.scopes.is_global();
        let plain = if is_global { Storage::Global } else { Storage::Local };
        let Some(keyword) = specifiers.keyword else { return plain };
        let (span, stage) = (specifiers.span, self.stage_name());
        let storage = match (keyword, self.stage) {
            _ if !is_global => Err(format!("a local variable cannot be `{keyword}`")),
            (Word::Uniform, _) => Ok(Storage::Uniform),
            (Word::Buffer, _) => Ok(Storage::Buffer),
            (Word::In, _) | (Word::Attribute, Stage::Vertex) | (Word::Varying, Stage::Fragment) => Ok(Storage::In),
            (Word::Out, _) | (Word::Varying, Stage::Vertex) => Ok(Storage::Out),
            (Word::Varying, Stage::Geometry) if self.has(Feature::Compatibility) => {
                self.pedantic(span, "a geometry shader has no `varying` variables, so this is taken as `out`");
                Ok(Storage::Out)
            }
            (Word::Shared, Stage::Compute) => Ok(Storage::Shared),
            (Word::InOut, _) => Err("only a parameter can be `inout`".into()),
            _ => Err(format!("a {stage} shader has no `{keyword}` variables")),
        };
        storage.map_err(|message| self.error(span, message)).unwrap_or(plain)
    }

    /// `invariant a, b;` and `precise a, b;`.
    pub(super) fn requalify(&mut self, qualifiers: &[Qualifier<'a>], names: &[Name]) {
        let specifiers = self.specifiers(qualifiers);
        self.allow_only(&specifiers, Flags::EXACT, "a variable that is qualified again");
        let flags = specifiers.flags & Flags::EXACT;
        for &name in names {
            let (text, span) = (self.text(name.symbol), name.span);
            let (variable, is_member) = match self.scopes.get(name.symbol).or_else(|| self.find_builtin(name)) {
                Some(Entity::Variable(variable)) => (variable, false),
                // Making the whole block exact is more than was asked, and so is allowed.
                Some(Entity::Member(block, _)) => (block, true),
                _ => {
                    self.report_unknown(name, super::lint::Wanted::Variable);
                    continue;
                }
            };
            if flags.contains(Flags::INVARIANT) && !self.scopes.is_global() {
                self.error(span, "`invariant` cannot stand in a function");
            } else if !self.scopes.is_global() && self.scopes.get_innermost(name.symbol).is_none() {
                self.pedantic(span, format!("`{text}` can be qualified only in the scope that declares it"));
            } else if flags.contains(Flags::INVARIANT) && !self.can_be_invariant(variable.storage()) {
                self.error(span, format!("`{text}` does not pass between stages, so it cannot be `invariant`"));
            } else if variable.is_used() && !is_member {
                self.pedantic(span, format!("`{text}` must be qualified before it is used"));
            }
            self.check_builtin_invariance(variable, flags, span);
            variable.add_flags(flags);
        }
    }

    pub(super) fn can_be_invariant(&self, storage: Storage) -> bool {
        match (storage, self.stage) {
            (Storage::Out, Stage::Fragment) => self.has(Feature::Glsl130OrEs),
            (Storage::In, Stage::Fragment) => !self.has(Feature::Es300),
            (Storage::In, stage) => !matches!(stage, Stage::Vertex | Stage::Compute),
            _ => storage == Storage::Out,
        }
    }
}
