//! The rules for what a shader shares with the world: inputs, outputs and uniforms.

use super::Analyzer;
use super::qualifier::Specifiers;
use crate::Stage;
use crate::builtin::variable::{MAX_BUFFER_BINDINGS, MAX_COUNTER_BUFFER_SIZE, MAX_IMAGE_UNITS, MAX_TEXTURE_UNITS};
use crate::builtin::{Feature, Opaque, OpaqueKind, Scalar};
use crate::glsl::ast::Word;
use crate::source::Span;
use crate::tree::{Contents, Flags, Key, Layout, Qualifiers, Storage, Type};

const COUNTER_BYTES: u32 = 4;

impl<'a> Analyzer<'a, '_> {
    /// The default stream and transform-feedback buffer, for an output.
    pub(super) fn inherited_by_output(&self, storage: Storage) -> impl Iterator<Item = (Key, u32)> {
        self.defaults.of(storage).filter(move |_| storage == Storage::Out)
    }

    /// Whether these are the inputs of the first stage or the outputs of the last.
    pub(super) fn is_pipeline_end(&self, storage: Storage) -> bool {
        matches!((self.stage, storage), (Stage::Vertex, Storage::In) | (Stage::Fragment, Storage::Out))
    }

    /// Checks an input or output that is not in a block.
    pub(super) fn check_stage_variable(
        &mut self,
        specifiers: &Specifiers<'a>,
        qualifiers: Qualifiers<'a>,
        ty: Type<'a>,
        span: Span,
    ) {
        if let Some(keyword @ (Word::Attribute | Word::Varying)) = specifiers.keyword {
            if specifiers.flags.intersects(Flags::INTERPOLATION) && !self.has(Feature::GpuShader4) {
                self.pedantic(span, format!("`{keyword}` takes no interpolation qualifier"));
            } else if specifiers.get(Key::Location).is_some() && !self.has(Feature::SeparateShaders) {
                self.pedantic(span, format!("`{keyword}` takes no layout"));
            }
            if ty.contains(Contents::STRUCT) {
                self.pedantic(span, format!("a structure cannot be `{keyword}`"));
            }
        }
        let for_builtins = [Key::OriginUpperLeft, Key::PixelCenterInteger, Key::Depth];
        if let Some(item) = specifiers.layout.iter().find(|item| for_builtins.contains(&item.key)) {
            self.error(item.span, format!("`{}` applies only to `gl_FragCoord` or `gl_FragDepth`", item.name));
        }
        match (qualifiers.layout.get(Key::Index), qualifiers.layout.has(Key::Location)) {
            (Some(2..), _) => _ = self.error(span, "the `index` of an output must be 0 or 1"),
            (Some(_), false) => _ = self.error(span, "`index` needs a `location`"),
            _ => {}
        }
        let element = self.vertex_element(qualifiers, ty, span);
        self.check_stage_data(qualifiers, element, span);
    }

    /// The type of one vertex's part of an input or output.
    pub(super) fn vertex_element(&mut self, qualifiers: Qualifiers<'a>, ty: Type<'a>, span: Span) -> Type<'a> {
        match ty {
            _ if !qualifiers.is_per_vertex(self.stage) => ty,
            Type::Array(array) => array.element,
            _ => {
                self.error(span, "this must be an array, with an element for each vertex");
                ty
            }
        }
    }

    /// Checks an input or output, or a member of a block of them.
    pub(super) fn check_stage_data(&mut self, qualifiers: Qualifiers<'a>, ty: Type<'a>, span: Span) {
        let Qualifiers { storage, flags, layout } = qualifiers;
        let (stage, direction) = (self.stage_name(), if storage == Storage::In { "input" } else { "output" });
        let what = format_args!("a {stage} {direction}");
        if self.stage == Stage::Compute {
            self.error(span, "a compute shader has no inputs or outputs of its own");
            return;
        }
        self.allow_flags(flags, self.stage_flags(storage), span, what);
        let forbidden = match (self.stage, storage) {
            (Stage::Vertex, Storage::In) if self.is_es() || !self.has(Feature::Glsl150) => {
                Contents::STRUCT | Contents::ARRAY
            }
            (Stage::Vertex, Storage::In) => Contents::STRUCT,
            (Stage::Fragment, Storage::Out) => Contents::STRUCT | Contents::MATRIX | Contents::WIDE,
            _ if self.has(Feature::Glsl150) => Contents::empty(),
            _ => Contents::STRUCT,
        };
        if ty.contains(forbidden | Contents::BOOL) {
            self.error(span, format!("{what} cannot be a `{ty}`"));
        } else if self.is_es() && ty.depth() > 1 {
            self.pedantic(span, format!("in GLSL ES, {what} cannot nest arrays or structures"));
        } else if ty.contains(Contents::INTEGER) && !self.has(Feature::Glsl130) {
            self.require(Feature::Glsl130, span, format_args!("an integer as {what}"));
        } else if self.is_pipeline_end(storage) {
            if ty.innermost().leaf_shape().scalar == Scalar::F64 {
                self.expect(Feature::DoubleAttributes, span, format_args!("a `{ty}` as {what}"));
            }
        } else if ty.contains(Contents::INTEGER | Contents::WIDE) && !flags.intersects(Flags::FLAT | Flags::PERVERTEX) {
            if self.stage == Stage::Fragment {
                self.error(span, format!("a `{ty}` cannot be interpolated, so it must be `flat`"));
            } else if self.is_es() && self.version.number == 300 {
                self.pedantic(span, format!("in GLSL ES 3.00, {what} that is a `{ty}` must be `flat`"));
            }
        }
        if layout.has(Key::XfbOffset) && ty.is_unsized() {
            self.error(span, "an array with an `xfb_offset` needs a length");
        }
        if let Some(component) = layout.get(Key::Component) {
            self.check_component(component, layout, ty, span);
        }
    }

    /// The flags that an input or output of this stage can have.
    pub(super) fn stage_flags(&self, storage: Storage) -> Flags {
        let mut allowed = Flags::PRECISION | Flags::PRECISE | Flags::NONUNIFORM;
        allowed.set(Flags::INTERPOLATION | Flags::CENTROID | Flags::SAMPLE, !self.is_pipeline_end(storage));
        allowed.set(Flags::PERVERTEX, (self.stage, storage) == (Stage::Fragment, Storage::In));
        allowed.set(Flags::INVARIANT, self.can_be_invariant(storage));
        allowed.set(
            Flags::PATCH,
            matches!((self.stage, storage), (Stage::TessControl, Storage::Out) | (Stage::TessEval, Storage::In)),
        );
        allowed
    }

    fn check_component(&mut self, component: u32, layout: Layout<'a>, ty: Type<'a>, span: Span) {
        let why = match ty.innermost().shape().filter(|shape| !shape.is_matrix()) {
            _ if !layout.has(Key::Location) => "needs a `location`",
            None => "applies only to scalars, vectors and arrays of them",
            Some(shape) if shape.scalar.is_wide() && component % 2 == 1 => "must be even for a 64-bit type",
            Some(shape) if component + (u32::from(shape.rows) << u32::from(shape.scalar.is_wide())) > 4 => {
                "leaves no room in the location for this type"
            }
            Some(_) => return,
        };
        self.error(span, format!("`component` {why}"));
    }

    /// Checks a uniform that is not in a block, and gives an atomic counter its offset.
    pub(super) fn check_uniform(&mut self, qualifiers: &mut Qualifiers<'a>, ty: Type<'a>, span: Span) {
        let memory = if ty.contains(Contents::IMAGE) { Flags::MEMORY } else { Flags::empty() };
        let allowed = Flags::PRECISION | Flags::PRECISE | Flags::NONUNIFORM | memory;
        self.allow_flags(qualifiers.flags, allowed, span, format_args!("a uniform `{ty}`"));
        if self.context.options.target_env == Some(crate::TargetEnv::Vulkan)
            && ty.contains(Contents::DATA | Contents::COUNTER)
        {
            self.pedantic(span, format!("in Vulkan, a `{ty}` cannot be a uniform outside a block"));
        }
        let Type::Opaque(opaque) = ty.innermost() else {
            if ty.contains(Contents::COUNTER) {
                self.error(span, "a structure cannot hold an atomic counter");
            }
            return;
        };
        match opaque.kind {
            OpaqueKind::AtomicCounter => self.place_counter(qualifiers, ty, span),
            OpaqueKind::Image => {
                self.check_format(*qualifiers, opaque, span);
                self.check_binding(qualifiers.layout, ty, MAX_IMAGE_UNITS, span);
            }
            OpaqueKind::SubpassInput if self.stage != Stage::Fragment => {
                self.error(span, "only a fragment shader has subpass inputs");
            }
            OpaqueKind::SubpassInput if !qualifiers.layout.has(Key::InputAttachmentIndex) => {
                self.error(span, "a subpass input needs an `input_attachment_index`");
            }
            _ => self.check_binding(qualifiers.layout, ty, MAX_TEXTURE_UNITS, span),
        }
    }

    /// Checks that OpenGL, which has so many `bindings` of this kind, has one for each element.
    pub(super) fn check_binding(&mut self, layout: Layout<'a>, ty: Type<'a>, bindings: u32, span: Span) {
        let end = layout.get(Key::Binding).unwrap_or(0).saturating_add(ty.flat_length().unwrap_or(1));
        if end > bindings && self.context.options.target_env == Some(crate::TargetEnv::OpenGl) {
            self.error(span, format!("OpenGL has only {bindings} bindings of this kind"));
        }
    }

    fn check_format(&mut self, qualifiers: Qualifiers<'a>, image: Opaque, span: Span) {
        let access = qualifiers.flags & Flags::ACCESS;
        match qualifiers.layout.format() {
            Some(format) if format.scalar() != image.sampled => {
                self.error(span, format!("the format `{}` does not suit `{image}`", format.name()));
            }
            Some(format) if !self.has(Feature::ImageFormats) && !format.is_in_es() => {
                self.expect(Feature::ImageFormats, span, format_args!("the format `{}`", format.name()));
            }
            Some(format) if self.is_es() && access.is_empty() && !format.is_one_word() => {
                self.pedantic(
                    span,
                    format!("in GLSL ES, an `{}` image must be `readonly` or `writeonly`", format.name()),
                );
            }
            None if self.is_es() || !access.contains(Flags::WRITEONLY) => {
                self.expect(Feature::FormattedLoads, span, "an image with no format");
            }
            _ => {}
        }
    }

    fn place_counter(&mut self, qualifiers: &mut Qualifiers<'a>, ty: Type<'a>, span: Span) {
        let binding = qualifiers.layout.get(Key::Binding).unwrap_or(0);
        let next = self.defaults.counter_offsets.entry(binding).or_default();
        let offset = qualifiers.layout.get(Key::Offset).unwrap_or(*next);
        *next = offset.saturating_add(ty.flat_length().unwrap_or(1).saturating_mul(COUNTER_BYTES));
        if *next > MAX_COUNTER_BUFFER_SIZE {
            self.error(span, format!("a buffer of counters has at most {MAX_COUNTER_BUFFER_SIZE} bytes"));
        } else if binding >= MAX_BUFFER_BINDINGS {
            self.error(span, format!("there are only {MAX_BUFFER_BINDINGS} bindings for counters"));
        } else if !offset.is_multiple_of(COUNTER_BYTES) {
            self.error(span, format!("the offset of a counter must be a multiple of {COUNTER_BYTES}"));
        } else if ty.is_unsized() {
            self.error(span, "an array of counters needs a length");
        } else if !qualifiers.layout.has(Key::Binding) {
            self.pedantic(span, "an atomic counter needs a `binding`");
        }
        qualifiers.layout = self.make_layout([(Key::Binding, binding), (Key::Offset, offset)], &[]);
    }

    /// Applies `#pragma STDGL invariant(all)`.
    pub(super) fn apply_invariant_all(&mut self, all_invariant: Option<Span>) {
        if let Some(span) = all_invariant.filter(|_| self.has(Feature::Glsl120OrEs)) {
            if self.stage == Stage::Fragment && self.has(Feature::Es300) {
                self.pedantic(span, "in GLSL ES, a fragment shader cannot make all its outputs invariant");
            }
            self.unit.has_exact = true;
            self.unit.globals_in(Storage::Out).for_each(|output| output.add_flags(Flags::INVARIANT));
        }
    }
}
