//! Built-in variables, which are made when a unit first names them, and their redeclarations.

use super::Analyzer;
use super::scope::Entity;
use crate::Stage;
use crate::builtin::variable::{self, Count, Declaration, Element, PER_VERTEX, Role};
use crate::builtin::{BinaryOp, Bits, Feature, Scalar, Shape};
use crate::glsl::ast::{InterfaceBlock, Name};
use crate::glsl::extension::requirement;
use crate::source::{Span, TargetEnv};
use crate::tree::{Expr, ExprKind, Field, Flags, Key, Length, Qualifiers, Storage, StructType, Type, Usage, Variable};

/// The built-in variables and structures that a unit has named.
#[derive(Default)]
pub(super) struct Builtins<'a> {
    variables: Vec<&'a Variable<'a>>,
    structures: Vec<&'a StructType<'a>>,
}

fn storage_of(role: Role) -> Storage {
    match role {
        Role::In(_) => Storage::In,
        Role::Out(_) => Storage::Out,
        Role::Uniform => Storage::Uniform,
    }
}

/// The colours of the fixed pipeline, which can be declared again to choose their interpolation.
fn is_color(name: &str) -> bool {
    name.ends_with("Color") && name != "gl_FragColor" && name != "gl_TextureEnvColor"
}

impl<'a> Analyzer<'a, '_> {
    /// The built-in variable or constant of this name, if the shader has one.
    pub(super) fn find_builtin(&mut self, name: Name) -> Option<Entity<'a>> {
        let (text, span) = (Some(self.text(name.symbol)).filter(|text| text.starts_with("gl_"))?, name.span);
        let entity = if let Some(variable) = self.builtin_variable(text, span) {
            Entity::Variable(variable)
        } else if text == "gl_WorkGroupSize" && self.stage == Stage::Compute {
            let (size, is_specialized) = self.use_local_size(span);
            Entity::Constant(self.builtin_constant(Scalar::U32, &size, is_specialized, span))
        } else {
            let (values, _) = variable::constant(text).filter(|&(_, feature)| self.has(feature))?;
            Entity::Constant(self.builtin_constant(Scalar::I32, values, false, span))
        };
        self.scopes.remember(name.symbol, entity);
        Some(entity)
    }

    fn builtin_constant(&self, scalar: Scalar, values: &[u32], is_specialized: bool, span: Span) -> &'a Expr<'a> {
        let kind =
            ExprKind::Constant(self.arena.alloc_slice_fill_iter(values.iter().map(|&value| Bits::narrow(value))));
        self.arena.alloc(Expr {
            kind,
            ty: Type::Numeric(Shape::vector(scalar, values.len() as u8)),
            span,
            is_specialized,
        })
    }

    fn builtin_declaration(&self, name: &str) -> Option<Declaration> {
        let is_opengl_only = matches!(name, "gl_VertexID" | "gl_InstanceID");
        if is_opengl_only && self.context.options.target_env == Some(TargetEnv::Vulkan) {
            return None;
        }
        variable::named(name).find(|declaration| declaration.stages.has(self.stage) && self.has(declaration.feature))
    }

    fn made_builtin(&self, name: &str) -> Option<&'a Variable<'a>> {
        self.builtins.variables.iter().copied().find(|variable| variable.name == name)
    }

    fn builtin_variable(&mut self, name: &str, span: Span) -> Option<&'a Variable<'a>> {
        if let Some(made) = self.made_builtin(name) {
            return Some(made);
        }
        let declaration = self.builtin_declaration(name).filter(|declaration| !self.is_left_out(declaration))?;
        let ty = self.builtin_type(&declaration);
        let mut qualifiers = Qualifiers { storage: storage_of(declaration.role), ..Qualifiers::default() };
        qualifiers.flags.set(Flags::PATCH, name.starts_with("gl_TessLevel") || name.starts_with("gl_BoundingBox"));
        Some(self.add_builtin(&declaration, ty, qualifiers, span))
    }

    fn add_builtin(
        &mut self,
        declaration: &Declaration,
        ty: Type<'a>,
        qualifiers: Qualifiers<'a>,
        span: Span,
    ) -> &'a Variable<'a> {
        let variable = self.context.variable(declaration.name, span, ty, qualifiers);
        variable.role = Some(declaration.role);
        self.builtins.variables.push(variable);
        self.add_global(variable);
        variable
    }

    /// Whether a redeclaration of `gl_PerVertex` has taken this output away.
    fn is_left_out(&self, declaration: &Declaration) -> bool {
        let leaves_out = |(storage, members): &(Storage, Vec<&str>)| {
            *storage == Storage::Out && !members.contains(&declaration.name)
        };
        self.unit.per_vertex.iter().any(leaves_out) && PER_VERTEX.contains(&declaration.name)
    }

    fn builtin_type(&mut self, declaration: &Declaration) -> Type<'a> {
        let element = match declaration.element {
            Element::Numeric(shape) => Type::Numeric(shape),
            Element::Struct(name, fields) => self.builtin_struct(name, fields),
            Element::PerVertex => {
                let qualifiers = Qualifiers { storage: storage_of(declaration.role), ..Qualifiers::default() };
                let members: Vec<_> = PER_VERTEX.iter().filter_map(|name| self.per_vertex_member(name)).collect();
                let arena = self.arena;
                let field =
                    |it: &Declaration| Field { name: it.name, span: Span::NONE, ty: self.builtin_type(it), qualifiers };
                Type::Struct(StructType::new(
                    arena,
                    "gl_PerVertex",
                    arena.alloc_slice_fill_iter(members.iter().map(field)),
                    true,
                ))
            }
        };
        match declaration.count {
            Count::One => element,
            Count::Array(length) => element.array(self.arena, Length::Fixed(length)),
            Count::UpTo(_) => element.array(self.arena, Length::Implicit(0)),
        }
    }

    fn per_vertex_member(&self, name: &str) -> Option<Declaration> {
        let is_output = |it: &Declaration| matches!(it.role, Role::Out(_)) && self.has(it.feature);
        variable::named(name).find(is_output).filter(|_| PER_VERTEX.contains(&name))
    }

    fn builtin_struct(&mut self, name: &'static str, fields: &[(&'static str, Shape)]) -> Type<'a> {
        let made = self.builtins.structures.iter().copied().find(|structure| structure.name == name);
        Type::Struct(made.unwrap_or_else(|| {
            let field = |&(name, shape)| Field {
                name,
                span: Span::NONE,
                ty: Type::Numeric(shape),
                qualifiers: Qualifiers::default(),
            };
            let fields = self.arena.alloc_slice_fill_iter(fields.iter().map(field));
            *self.builtins.structures.push_mut(StructType::new(self.arena, name, fields, false))
        }))
    }

    pub(super) fn builtin_struct_named(&mut self, name: &str) -> Option<Type<'a>> {
        name.strip_prefix("gl_")?;
        let (name, fields) = variable::declarations().find_map(|declaration| match declaration.element {
            Element::Struct(its_name, fields) if its_name == name && self.has(declaration.feature) => {
                Some((its_name, fields))
            }
            _ => None,
        })?;
        Some(self.builtin_struct(name, fields))
    }

    /// If `name` is built into other shaders, says why this one lacks it, and gives true.
    #[cold]
    pub(super) fn explain_missing_builtin(&mut self, name: Name) -> bool {
        let text = self.text(name.symbol);
        let here = variable::named(text).find(|declaration| declaration.stages.has(self.stage));
        let why = match here.map(|it| it.feature).or(variable::constant(text).map(|(_, feature)| feature)) {
            Some(feature) if !self.has(feature) => requirement(feature, self.version),
            _ if here.is_some_and(|it| self.is_left_out(&it)) => {
                "is not among the members declared for `gl_PerVertex`".into()
            }
            Some(_) => format!("is not in Vulkan GLSL, which has `{}ndex`", text.trim_end_matches('D')),
            None if variable::named(text).next().is_some() => format!("is not in a {} shader", self.stage_name()),
            None => return false,
        };
        self.error(name.span, format!("`{text}` {why}"));
        true
    }

    /// Checks that an array called `name` can have `length` elements, and says whether it can.
    pub(super) fn check_builtin_length(&mut self, name: &str, length: u32, span: Span) -> bool {
        let declaration =
            name.strip_prefix("gl_").and_then(|_| self.builtin_declaration(name).or(self.per_vertex_member(name)));
        match declaration.map(|declaration| declaration.count) {
            Some(Count::UpTo(most)) if length > most => {
                self.error(span, format!("`{name}` has at most {most} elements"));
                false
            }
            _ => true,
        }
    }

    /// `ftransform()`.
    pub(super) fn fixed_transform(&mut self, span: Span) -> &'a Expr<'a> {
        let [matrix, vertex] = ["gl_ModelViewProjectionMatrix", "gl_Vertex"].map(|name| {
            let variable = self.builtin_variable(name, span).inspect(|variable| variable.note(Usage::READ));
            variable.map_or(self.invalid(span), |variable| self.variable(variable, span))
        });
        self.binary(BinaryOp::Mul, matrix, vertex, span)
    }

    pub(super) fn check_builtin_invariance(&mut self, variable: &Variable<'a>, flags: Flags, span: Span) {
        if variable.name == "gl_FrontFacing" && flags.contains(Flags::INVARIANT) && self.is_es() {
            self.pedantic(span, "`gl_FrontFacing` cannot be `invariant`");
        }
    }

    /// A global declaration of a name that begins with `gl_`.
    pub(super) fn redeclare_builtin(&mut self, name: Name, ty: Type<'a>, qualifiers: Qualifiers<'a>) {
        let (text, span) = (self.text(name.symbol), name.span);
        let Some(Entity::Variable(variable)) = self.find_builtin(name) else {
            if !self.explain_missing_builtin(name) {
                self.check_name(name);
            }
            return;
        };
        let is_in_block = PER_VERTEX.contains(&text) && self.unit.per_vertex.iter().any(|it| it.0 == Storage::Out);
        let layout = |qualifiers: Qualifiers<'a>| {
            [Key::OriginUpperLeft, Key::PixelCenterInteger, Key::Depth].map(|key| qualifiers.layout.get(key))
        };
        let is_changed = layout(qualifiers) != layout(variable.qualifiers.get());
        let feature = match text {
            "gl_FragCoord" => Some(Feature::FragCoordConventions),
            "gl_FragDepth" => Some(Feature::ConservativeDepth),
            "gl_Position" | "gl_PointSize" => Some(Feature::SeparateShaders),
            _ if is_color(text) => Some(Feature::Glsl130),
            _ => matches!(variable.ty.length(), Some(Length::Implicit(_))).then_some(Feature::Always),
        };
        let first_use_matters = !variable.ty.is_array() && !variable.is(Usage::REDECLARED) && !is_color(text);
        match feature {
            _ if is_in_block => _ = self.error(span, format!("`{text}` is already declared in `gl_PerVertex`")),
            _ if is_changed && variable.is(Usage::REDECLARED) => {
                _ = self.error(span, format!("`{text}` already has another layout"))
            }
            _ if first_use_matters && variable.is_used() => {
                _ = self.pedantic(span, format!("`{text}` must be declared before it is used"))
            }
            Some(feature) => self.expect(feature, span, format_args!("declaring `{text}`")),
            None => _ = self.pedantic(span, format!("`{text}` is built in, and cannot be declared")),
        }
        let misplaced = |&(key, _): &(Key, u32)| match key {
            Key::OriginUpperLeft | Key::PixelCenterInteger => text != "gl_FragCoord",
            Key::Depth => text != "gl_FragDepth",
            _ => !matches!(key, Key::Stream | Key::XfbBuffer | Key::XfbOffset | Key::XfbStride),
        };
        if let Some((key, _)) = qualifiers.layout.0.iter().find(|item| misplaced(item)) {
            self.error(span, format!("`{key}` does not apply to `{text}`"));
        }
        self.merge_redeclaration(variable, ty, qualifiers, span);
    }

    fn merge_redeclaration(&mut self, variable: &Variable<'a>, ty: Type<'a>, qualifiers: Qualifiers<'a>, span: Span) {
        let (name, storage) = (variable.name, variable.storage());
        if qualifiers.storage != storage || !self.check_redeclared_type(name, variable.ty, ty, span) {
            self.error(span, format!("`{name}` is built in as `{storage} {}`", variable.ty));
            return;
        }
        self.allow_flags(qualifiers.flags, self.stage_flags(storage), span, format_args!("`{name}`"));
        ty.length().inspect(|&length| self.fix_length(variable, length, span));
        variable.qualifiers.set(Qualifiers { flags: qualifiers.flags | variable.flags(), ..qualifiers });
        variable.note(Usage::REDECLARED);
    }

    /// Whether `new` is the type `old`, but for a length that it may choose.
    fn check_redeclared_type(&mut self, name: &str, old: Type<'a>, new: Type<'a>, span: Span) -> bool {
        match (old, new) {
            (Type::Array(old), Type::Array(new)) if old.element == new.element => {
                self.check_builtin_length(name, new.length.get().known(), span);
                !matches!((old.length.get(), new.length.get()), (Length::Fixed(a), Length::Fixed(b)) if a != b)
            }
            _ => old == new || new.is_error(),
        }
    }

    /// A block called `gl_PerVertex`.
    pub(super) fn redeclare_per_vertex(
        &mut self,
        block: &InterfaceBlock<'a>,
        names: &[Name],
        fields: &[Field<'a>],
        ty: Type<'a>,
        qualifiers: Qualifiers<'a>,
    ) {
        let (storage, span) = (qualifiers.storage, block.name.span);
        let instance = match (self.stage, storage) {
            (Stage::TessControl | Stage::TessEval | Stage::Geometry, Storage::In) => Some("gl_in"),
            (Stage::TessControl, Storage::Out) => Some("gl_out"),
            (Stage::Vertex | Stage::TessEval | Stage::Geometry, Storage::Out) => None,
            _ => {
                self.error(span, format!("a {} shader has no `{storage} gl_PerVertex`", self.stage_name()));
                return;
            }
        };
        let is_part = |it: &&&Variable<'a>| {
            it.storage() == storage && instance.map_or(PER_VERTEX.contains(&it.name), |name| it.name == name)
        };
        let message = if block.instance.map(|it| self.text(it.name.symbol)) != instance || ty.dimensions().count() > 1 {
            Some(instance.map_or("it has no instance name".into(), |name| format!("its instance is `{name}[]`")))
        } else if self.unit.per_vertex.iter().any(|old| old.0 == storage) {
            Some("it is already declared".into())
        } else {
            self.builtins
                .variables
                .iter()
                .find(is_part)
                .map(|used| format!("`{}` has been used or declared", used.name))
        };
        if let Some(message) = message {
            self.error(span, format!("`gl_PerVertex` cannot be declared so: {message}"));
            return;
        }
        for (field, &name) in fields.iter().zip(names) {
            let Some(declaration) = self.per_vertex_member(field.name) else {
                self.error(field.span, format!("`{}` is not a member of `gl_PerVertex` here", field.name));
                continue;
            };
            let built_in = self.builtin_type(&declaration);
            if !self.check_redeclared_type(field.name, built_in, field.ty, field.span) {
                self.error(field.span, format!("`{}` is built in as `{built_in}`", field.name));
            } else if instance.is_none() {
                let variable = self.add_builtin(&declaration, field.ty, field.qualifiers, field.span);
                variable.note(Usage::REDECLARED);
                self.scopes.remember(name.symbol, Entity::Variable(variable));
            }
        }
        if let Some(declaration) = instance.and_then(|name| self.builtin_declaration(name)) {
            self.add_builtin(&declaration, ty, qualifiers, span).note(Usage::REDECLARED);
        }
        self.unit.per_vertex.push((storage, fields.iter().map(|field| field.name).collect()));
    }
}
