//! Whether two declarations of one global agree. Each fault is given as the words that complete "they differ in".

use crate::source::Version;
use crate::tree::{Field, Flags, Key, Length, Packing, Qualifiers, Storage, StructType, Type, Usage, Variable};

pub(super) type Verdict = Result<(), String>;

pub(super) fn require(holds: bool, what: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(what()) }
}

/// Whether two types are the same, once arrays with no declared length take the other's. If so, `a` gets those.
pub(super) fn unify<'a>(a: Type<'a>, b: Type<'a>) -> bool {
    match (a, b) {
        (Type::Array(a), Type::Array(b)) => {
            let length = match (a.length.get(), b.length.get()) {
                (Length::Implicit(a), Length::Implicit(b)) => Length::Implicit(a.max(b)),
                (Length::Implicit(needed), Length::Fixed(length))
                | (Length::Fixed(length), Length::Implicit(needed))
                    if needed <= length =>
                {
                    Length::Fixed(length)
                }
                (Length::Implicit(_), Length::Runtime) | (Length::Runtime, Length::Implicit(_)) => Length::Runtime,
                (a, b) if a == b => a,
                _ => return false,
            };
            a.length.set(length);
            unify(a.element, b.element)
        }
        (Type::Struct(a), Type::Struct(b)) if a.is_block => a.name == b.name && unify_members(a, b),
        _ => a.matches(b),
    }
}

fn unify_members<'a>(a: &StructType<'a>, b: &StructType<'a>) -> bool {
    a.fields.len() == b.fields.len()
        && a.fields.iter().zip(b.fields).all(|(a, b)| a.name == b.name && unify(a.ty, b.ty))
}

pub(super) fn type_difference(a: Type<'_>, b: Type<'_>) -> String {
    let describe = |ty: Type<'_>| match ty.length() {
        Some(Length::Implicit(needed @ 1..)) => format!("`{ty}` indexed up to {}", needed - 1),
        _ => format!("`{ty}`"),
    };
    match (describe(a), describe(b)) {
        (a, b) if a == b => format!("the members of {a}"),
        (a, b) => format!("type: {a} and {b}"),
    }
}

/// The interpolation that flags ask for, with the default spelled out.
pub(super) fn interpolation(flags: Flags) -> Flags {
    flags & Flags::INTERPOLATION.difference(Flags::SMOOTH).difference(Flags::PERVERTEX)
}

pub(super) fn same_flags(a: Flags, b: Flags, among: Flags) -> Verdict {
    let different = (a ^ b) & among;
    require(different.is_empty(), || format!("the qualifier `{}`", different.spelling().replace(' ', "` or `")))
}

/// Compares two declarations of a variable or block, and makes `known` say all that either does.
pub(super) fn reconcile<'a>(
    known: &Variable<'a>,
    other: &Variable<'a>,
    version: Version,
    arena: &'a bumpalo::Bump,
) -> Verdict {
    let (ours, theirs) = (known.qualifiers.get(), other.qualifiers.get());
    require(ours.storage == theirs.storage, || "storage qualifier".into())?;
    let difference = || type_difference(known.ty, other.ty);
    require(unify(known.ty, other.ty), difference)?;
    if let Some((a, b)) = known.ty.block().zip(other.ty.block()) {
        require(known.name.is_empty() == other.name.is_empty(), || "whether they have an instance name".into())?;
        let names_matter = !matches!(ours.storage, Storage::Uniform | Storage::Buffer);
        require(known.name == other.name || !names_matter, || "instance name".into())?;
        let packing = |qualifiers: Qualifiers<'_>| qualifiers.layout.packing().unwrap_or(Packing::Shared);
        require(packing(ours) == packing(theirs), || "packing".into())?;
        a.fields.iter().zip(b.fields).try_for_each(|(a, b)| members_agree(a, b, version))?;
    } else if known.role.is_none() {
        let precision = if version.is_es() && (version.number > 100 || (known.is_used() && other.is_used())) {
            Flags::PRECISION
        } else {
            Flags::empty()
        };
        let memory = Flags::MEMORY | Flags::CONST | Flags::INVARIANT | Flags::AUXILIARY;
        same_flags(ours.flags, theirs.flags, memory | precision)?;
        same_flags(interpolation(ours.flags), interpolation(theirs.flags), Flags::all())?;
    }
    if let Some((a, b)) = known.value.get().zip(other.value.get()) {
        require(a.constant() == b.constant(), || "initial value".into())?;
    }
    if known.role.is_some() {
        redeclarations_agree(known, other)?;
    }
    for &(key, _) in theirs.layout.0 {
        let (a, b) = (ours.layout.get(key), theirs.layout.get(key));
        require(a.is_none() || a == b || key == Key::RowMajor, || format!("`{key}`"))?;
    }
    let mut layout = ours.layout;
    if theirs.layout.0.iter().any(|&(key, _)| !ours.layout.has(key)) {
        layout.0 = arena.alloc_slice_copy(&[theirs.layout.0, ours.layout.0].concat());
    }
    known.qualifiers.set(Qualifiers { layout, flags: ours.flags | theirs.flags, ..ours });
    known.value.set(known.value.get().or(other.value.get()));
    Ok(())
}

fn members_agree(a: &Field<'_>, b: &Field<'_>, version: Version) -> Verdict {
    let (ours, theirs) = (a.qualifiers, b.qualifiers);
    let precision = if version.is_es() { Flags::PRECISION } else { Flags::empty() };
    let keys = [Key::Offset, Key::Align, Key::Location, Key::Component, Key::XfbOffset];
    let has_matrix = a.ty.contains(crate::tree::Contents::MATRIX);
    same_flags(ours.flags, theirs.flags, Flags::MEMORY | Flags::AUXILIARY | precision)
        .and_then(|()| same_flags(interpolation(ours.flags), interpolation(theirs.flags), Flags::all()))
        .and_then(|()| {
            require(!has_matrix || ours.layout.is_row_major() == theirs.layout.is_row_major(), || "`row_major`".into())
        })
        .and_then(|()| {
            keys.iter()
                .try_for_each(|&key| require(ours.layout.get(key) == theirs.layout.get(key), || format!("`{key}`")))
        })
        .map_err(|what| format!("{what} of the member `{}`", a.name))
}

/// Once one unit gives a layout to `gl_FragCoord` or `gl_FragDepth`, each that uses it must give the same.
fn redeclarations_agree(a: &Variable<'_>, b: &Variable<'_>) -> Verdict {
    let cares = |variable: &Variable<'_>| variable.is(Usage::REDECLARED) || variable.is_used();
    let keys = [Key::OriginUpperLeft, Key::PixelCenterInteger, Key::Depth];
    let layout = |variable: &Variable<'_>| keys.map(|key| variable.layout().get(key));
    let redeclared = |variable: &Variable<'_>| variable.name == "gl_FragCoord" && variable.is(Usage::REDECLARED);
    let agrees = !(cares(a) && cares(b)) || (layout(a) == layout(b) && redeclared(a) == redeclared(b));
    require(agrees, || "how they redeclare it".into())
}
