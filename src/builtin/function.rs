//! The signatures of built-in functions, made on demand from patterns.

use smallvec::SmallVec;

use super::texture::TextureName;
use super::{BasicType, Feature, Features, Intrinsic, Opaque, Scalar, Shape, Stages, table};

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    In,
    Out,
    InOut,
    /// By value, and the argument must be a constant expression.
    Constant,
    /// The function acts on the argument's own storage, so its type must match exactly.
    Place,
}

/// A parameter of a built-in function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formal {
    pub ty: BasicType,
    pub mode: Mode,
    /// The length, if it is an array.
    pub length: Option<u8>,
}

impl Formal {
    pub(super) fn input(ty: BasicType) -> Self {
        Self { ty, mode: Mode::In, length: None }
    }
}

/// One signature of a built-in function.
#[derive(Clone, Debug)]
pub struct Overload {
    pub intrinsic: Intrinsic,
    pub result: BasicType,
    pub formals: SmallVec<Formal, 6>,
    pub needs: Features,
    pub stages: Stages,
}

/// A type in a family of signatures. Each signature of a family has one scalar type and one size.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    /// A scalar or a vector, of the family's scalar unless one is given.
    Any(Option<Scalar>),
    /// As `Any`, but never a scalar.
    Vector(Option<Scalar>),
    /// The family's scalar, with this many components.
    Sized(u8),
    Matrix,
    Square,
    Transposed,
    Column,
    Row,
    Fixed(BasicType),
}

/// A family of signatures.
#[derive(Debug)]
pub(super) struct Family {
    pub intrinsic: Intrinsic,
    pub scalars: &'static [Scalar],
    pub result: Pattern,
    pub formals: &'static [(Mode, Pattern)],
    pub needs: Features,
    pub stages: Stages,
}

impl Family {
    /// The columns and rows that the arguments give to the patterns.
    fn size(&self, arguments: &[BasicType]) -> (u8, u8) {
        let (mut columns, mut rows) = (None, None);
        for (&(_, pattern), argument) in self.formals.iter().zip(arguments) {
            let &BasicType::Numeric(shape) = argument else { continue };
            match pattern {
                Pattern::Any(_) => rows = rows.or(Some(shape.rows)),
                Pattern::Vector(_) | Pattern::Column => rows = rows.or(Some(shape.rows.max(2))),
                Pattern::Row => columns = Some(shape.rows.max(2)),
                Pattern::Matrix | Pattern::Square => return (shape.columns.max(2), shape.rows.max(2)),
                _ => {}
            }
        }
        (columns.unwrap_or(2), rows.unwrap_or(2))
    }

    fn instance(&self, scalar: Scalar, (columns, rows): (u8, u8)) -> Overload {
        let ty = |pattern| {
            BasicType::Numeric(match pattern {
                Pattern::Any(fixed) | Pattern::Vector(fixed) => Shape::vector(fixed.unwrap_or(scalar), rows),
                Pattern::Sized(rows) => Shape::vector(scalar, rows),
                Pattern::Matrix => Shape::matrix(scalar, columns, rows),
                Pattern::Square => Shape::matrix(scalar, rows, rows),
                Pattern::Transposed => Shape::matrix(scalar, rows, columns),
                Pattern::Column => Shape::vector(scalar, rows),
                Pattern::Row => Shape::vector(scalar, columns),
                Pattern::Fixed(ty) => return ty,
            })
        };
        Overload {
            intrinsic: self.intrinsic,
            result: ty(self.result),
            formals: self
                .formals
                .iter()
                .map(|&(mode, pattern)| Formal { ty: ty(pattern), mode, length: None })
                .collect(),
            needs: self.needs.with(scalar.feature()),
            stages: self.stages,
        }
    }
}

/// The built-in functions of one name.
#[derive(Clone, Copy, Debug)]
pub struct Builtin(Signatures);

#[derive(Clone, Copy, Debug)]
enum Signatures {
    Families(&'static [Family]),
    Texture(TextureName),
}

impl Builtin {
    pub fn find(name: &str) -> Option<Self> {
        let families = table::families(name).map(Signatures::Families);
        families.or_else(|| TextureName::find(name).map(Signatures::Texture)).map(Self)
    }

    /// The names of the functions other than those for textures and images, for suggestions.
    pub fn names() -> impl Iterator<Item = &'static str> {
        table::NAMES.iter().chain(TextureName::COMMON).copied()
    }

    /// A feature that the name needs, if a shader with `features` has no function of this name at all.
    pub fn missing_feature(self, features: Features) -> Option<Feature> {
        match self.0 {
            Signatures::Families(families) => {
                let missing = families.iter().map(|family| features.first_missing(family.needs));
                missing.reduce(|first, next| next.and(first))?
            }
            Signatures::Texture(name) => features.first_missing(name.needs),
        }
    }

    /// Visits the signatures that arguments of these sizes might fit, whether or not a shader with `features` may
    /// use them, until `visit` gives a result. The 32-bit types come first.
    pub fn find_overload<T>(
        self,
        arguments: &[BasicType],
        features: Features,
        mut visit: impl FnMut(Overload) -> Option<T>,
    ) -> Option<T> {
        match self.0 {
            Signatures::Families(families) => families.iter().find_map(|family| {
                let size = family.size(arguments);
                family.scalars.iter().find_map(|&scalar| visit(family.instance(scalar, size)))
            }),
            Signatures::Texture(name) => {
                let handle: Option<Opaque> = match arguments.first() {
                    Some(&BasicType::Opaque(opaque)) => Some(opaque),
                    _ => None,
                };
                name.overloads(handle, features).into_iter().find_map(visit)
            }
        }
    }
}
