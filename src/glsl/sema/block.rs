//! Interface blocks, and the types of buffer references.

use std::cell::OnceCell;

use super::Analyzer;
use super::layout::Site;
use super::qualifier::Specifiers;
use super::scope::Entity;
use super::types::without_brackets;
use crate::builtin::Feature;
use crate::builtin::variable::MAX_BUFFER_BINDINGS;
use crate::glsl::ast::{self, InterfaceBlock, Name, Qualifier, Word};
use crate::source::Span;
use crate::tree::{Contents, Field, Flags, Key, Length, Packing, Qualifiers, ReferenceType, Storage, StructType, Type};

/// What a member takes from its block unless it says otherwise.
const INHERITED: [Key; 5] = [Key::Packing, Key::RowMajor, Key::Align, Key::Stream, Key::XfbBuffer];

impl<'a> Analyzer<'a, '_> {
    pub(super) fn declare_block(&mut self, block: &InterfaceBlock<'a>) {
        let (text, span) = (self.text(block.name.symbol), block.name.span);
        let specifiers = self.specifiers(block.qualifiers);
        let Some(qualifiers) = self.block_qualifiers(&specifiers, span) else { return };
        let storage = qualifiers.storage;
        // A reference may point at its own type.
        let reference = qualifiers.layout.has(Key::BufferReference).then(|| self.reference_type(block.name));
        let (names, fields) = self.block_members(block, qualifiers);
        let structure = StructType::new(self.arena, text, fields, true);
        if let Some(reference) = reference {
            if reference.target.set((structure, qualifiers)).is_err() {
                self.error(span, format!("`{text}` is already defined"));
            }
            if block.instance.is_none() {
                return;
            }
        }

        let dimensions = block.instance.map_or(&[][..], |instance| instance.dimensions);
        let mut ty = self.with_dimensions(Type::Struct(structure), dimensions);
        if let Some(initializer) = block.instance.and_then(|instance| instance.initializer) {
            self.error(initializer.span, "a block has no initializer");
        }
        if !self.check_size(ty, span) || !self.check_lengths(ty, qualifiers, span) {
            ty = Type::Error;
        } else if matches!(storage, Storage::In | Storage::Out) {
            let element = self.vertex_element(qualifiers, ty, span);
            self.check_value_size(ty, span);
            if let Some(field) =
                fields.iter().find(|field| field.qualifiers.layout.has(Key::Location) && element.is_array())
            {
                self.error(field.span, "a member of an array of blocks cannot have a `location`");
            }
        } else {
            self.check_binding(qualifiers.layout, ty, MAX_BUFFER_BINDINGS, span);
        }
        if text == "gl_PerVertex" {
            return self.redeclare_per_vertex(block, &names, fields, ty, qualifiers);
        }

        self.declare_block_name(block.name, qualifiers);
        let (name, span) = block.instance.map_or(("", span), |it| (self.text(it.name.symbol), it.name.span));
        let variable = &*self.context.variable(name, span, ty, qualifiers);
        match block.instance {
            Some(instance) => {
                names.iter().for_each(|&name| self.check_name(name));
                self.declare(instance.name, Entity::Variable(variable));
            }
            None => {
                names.iter().enumerate().for_each(|(index, &name)| self.declare(name, Entity::Member(variable, index)))
            }
        }
        self.add_global(variable);
    }

    /// Each of the four interfaces has block names of its own.
    fn declare_block_name(&mut self, name: Name, qualifiers: Qualifiers<'a>) {
        if let Some(old) = self.block_names.insert((qualifiers.storage, name.symbol), name.span) {
            self.error(name.span, format!("there is already a block called `{}`", self.text(name.symbol)))
                .note(old, "it is here");
        }
        // The name of a reference's block stands for its type.
        if !qualifiers.layout.has(Key::BufferReference) {
            self.declare(name, Entity::Block);
        }
    }

    /// Checks that each array of uniform blocks has got a length, if only from an index.
    pub(super) fn check_block_arrays(&mut self) {
        for blocks in self.unit.globals_in(Storage::Uniform) {
            if blocks.ty.length() == Some(Length::Implicit(0)) && blocks.ty.block().is_some() {
                self.context.diagnostics.pedantic(blocks.span, "an array of uniform blocks needs a length");
            }
        }
    }

    /// The qualifiers of a block with the defaults filled in, if they can make a block.
    fn block_qualifiers(&mut self, specifiers: &Specifiers<'a>, span: Span) -> Option<Qualifiers<'a>> {
        let storage = self.storage(specifiers);
        let (feature, flags) = match specifiers.keyword {
            _ if !self.scopes.is_global() => return None,
            Some(Word::Uniform) => (Feature::UniformBlocks, self.uniform_block_flags()),
            Some(Word::Buffer) => (Feature::StorageBuffers, Flags::MEMORY),
            Some(Word::In | Word::Out) if !self.is_pipeline_end(storage) => {
                (Feature::IoBlocks, self.stage_flags(storage))
            }
            Some(keyword) => {
                self.error(span, format!("a {} shader has no `{keyword}` blocks", self.stage_name()));
                return None;
            }
            None => {
                self.error(span, "a block must be `uniform`, `buffer`, `in` or `out`");
                return None;
            }
        };
        self.require(feature, span, format_args!("a block that is `{storage}`"));
        self.allow_flags(specifiers.flags, flags - Flags::PRECISION, span, "this block");
        self.check_layout(specifiers.layout, Site::Block, storage);
        self.check_packing(specifiers, storage);
        self.record_strides(specifiers.layout, specifiers.get(Key::XfbBuffer));
        let is_push = specifiers.get(Key::PushConstant).is_some();
        if is_push && specifiers.get(Key::Binding).or(specifiers.get(Key::Set)).is_some() {
            self.error(span, "push constants have no `set` or `binding`");
        } else if is_push && self.unit.globals.iter().any(|old| old.layout().has(Key::PushConstant)) {
            self.error(span, "a stage has only one block of push constants");
        }
        // OpenGL leaves the default layout to us, so it is Vulkan's, and the choice between the two moves nothing.
        let packing = match storage {
            Storage::Uniform if !is_push => Some(Packing::Std140),
            Storage::Uniform | Storage::Buffer => Some(Packing::Std430),
            _ => None,
        };
        let defaults = self.defaults.of(storage).filter(|&(key, _)| !is_push || key != Key::Packing);
        let inherited = packing.map(|packing| (Key::Packing, packing as u32)).into_iter().chain(defaults);
        Some(Qualifiers { storage, flags: specifiers.flags, layout: self.make_layout(inherited, specifiers.layout) })
    }

    /// Vulkan lets a uniform block say that it is `readonly`.
    fn uniform_block_flags(&self) -> Flags {
        if self.has(Feature::Vulkan) { Flags::READONLY } else { Flags::empty() }
    }

    fn block_members(&mut self, block: &InterfaceBlock<'a>, outer: Qualifiers<'a>) -> (Vec<Name>, &'a [Field<'a>]) {
        let storage = outer.storage;
        let members =
            self.members(block.members, |this, line, specifiers| this.check_member_line(line, specifiers, outer));
        let inherited =
            self.make_layout(outer.layout.0.iter().copied().filter(|item| INHERITED.contains(&item.0)), &[]);
        let count = members.len();
        let fields = members.iter().enumerate().map(|(index, &(_, specifiers, field))| {
            let mut flags = field.qualifiers.flags | outer.flags;
            for group in [Flags::INTERPOLATION, Flags::CENTROID | Flags::SAMPLE] {
                if specifiers.flags.intersects(group) {
                    flags -= group - specifiers.flags;
                }
            }
            let layout = match specifiers.layout {
                [] => inherited,
                own => self.make_layout(inherited.0.iter().copied(), own),
            };
            let field = Field { qualifiers: Qualifiers { storage, flags, layout }, ..field };
            self.check_member(field, outer, index + 1 == count);
            field
        });
        let fields = &*members.bump().alloc_slice_fill_iter(fields);
        let has_location = |field: &&Field<'_>| field.qualifiers.layout.has(Key::Location);
        if !outer.layout.has(Key::Location)
            && fields.iter().any(|field| has_location(&field))
            && let Some(field) = fields.iter().find(|field| !has_location(field))
        {
            self.error(field.span, "unless the block has a `location`, all its members or none must have one");
        }
        (members.iter().map(|member| member.0).collect(), fields)
    }

    fn check_member_line(&mut self, line: &ast::Variables<'a>, specifiers: &Specifiers<'a>, block: Qualifiers<'a>) {
        let (storage, span) = (block.storage, specifiers.span);
        if matches!(without_brackets(line.ty).kind, ast::ExprKind::Struct(_)) {
            self.error(line.ty.span, "a structure cannot be defined inside a block");
        }
        let is_block_keyword =
            |keyword| !matches!(keyword, Word::Attribute | Word::Varying) && self.storage(specifiers) == storage;
        if !specifiers.keyword.is_none_or(is_block_keyword) || specifiers.subroutine.is_some() {
            self.error(span, format!("a member of this block can only be `{storage}`"));
        }
        self.check_layout(specifiers.layout, Site::Member, storage);
        for key in [Key::Stream, Key::XfbBuffer] {
            if specifiers.get(key).is_some_and(|own| own != block.layout.get(key).unwrap_or(0)) {
                self.error(span, format!("a member must have the same `{key}` as its block"));
            }
        }
        self.record_strides(specifiers.layout, block.layout.get(Key::XfbBuffer));
    }

    fn check_member(&mut self, field: Field<'a>, block: Qualifiers<'a>, is_last: bool) {
        let Field { ty, span, qualifiers, .. } = field;
        if ty.contains(Contents::OPAQUE | Contents::SUBROUTINE) {
            self.error(span, format!("a block cannot hold a `{ty}`"));
        }
        if let Type::Array(array) = ty
            && ty.is_unsized()
        {
            if array.element.is_unsized() {
                self.error(span, "only the first length of an array can be left out");
            } else if block.storage == Storage::Buffer && is_last {
                array.length.set(Length::Runtime);
            } else if self.is_es() {
                self.error(span, "in GLSL ES, only the last member of a buffer can leave out its length");
            }
        }
        let anywhere = Flags::PRECISION | Flags::PRECISE;
        match block.storage {
            Storage::Uniform => self.allow_flags(
                qualifiers.flags,
                anywhere | self.uniform_block_flags(),
                span,
                "a member of a uniform block",
            ),
            Storage::Buffer => {
                self.allow_flags(qualifiers.flags, anywhere | Flags::MEMORY, span, "a member of a buffer")
            }
            _ => {
                let location = block.layout.get(Key::Location).map(|location| (Key::Location, location));
                let layout = self.make_layout(location.into_iter().chain(qualifiers.layout.0.iter().copied()), &[]);
                self.check_stage_data(Qualifiers { layout, ..qualifiers }, ty, span);
            }
        }
        let is_placed = qualifiers.layout.has(Key::Offset) || qualifiers.layout.has(Key::Align);
        if is_placed && matches!(block.layout.packing(), Some(Packing::Shared | Packing::Packed)) {
            self.error(span, "`offset` and `align` need `std140` or `std430`");
        }
    }

    /// `layout(buffer_reference) buffer Name;`.
    pub(super) fn declare_reference(&mut self, qualifiers: &[Qualifier<'a>], name: Name) {
        let specifiers = self.specifiers(qualifiers);
        let storage = self.storage(&specifiers);
        self.check_layout(specifiers.layout, Site::Block, storage);
        if specifiers.get(Key::BufferReference).is_none() {
            self.error(name.span, "expected the members of the block");
        }
        self.reference_type(name);
    }

    fn reference_type(&mut self, name: Name) -> &'a ReferenceType<'a> {
        if let Some(Entity::Type(Type::Reference(declared))) = self.scopes.get(name.symbol) {
            return declared;
        }
        let reference = &*self.arena.alloc(ReferenceType { name: self.text(name.symbol), target: OnceCell::new() });
        self.declare(name, Entity::Type(Type::Reference(reference)));
        reference
    }
}
