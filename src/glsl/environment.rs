//! Tells Vulkan GLSL from OpenGL's, for a caller who has not said which it is.
//!
//! This comes before parsing, since words such as `texture2D` and `sampler` are types only in Vulkan.

use super::lexer::{Kind, Token};
use super::preprocess::Preprocessed;
use crate::builtin::{Opaque, OpaqueKind};
use crate::source::TargetEnv;

/// Vulkan if the unit uses an extension, a layout qualifier, a type of uniform or a variable that only Vulkan has.
pub fn detect(unit: &Preprocessed<'_>) -> TargetEnv {
    let (names, version) = (&unit.names, unit.dialect.version);
    if version.number < if version.is_es() { 310 } else { 140 } {
        return TargetEnv::OpenGl;
    }
    let [layout, uniform, vertex, instance] =
        ["layout", "uniform", "gl_VertexIndex", "gl_InstanceIndex"].map(|it| names.find(it));
    let mut is_telling = vec![false; names.count().max(1)];
    [layout, uniform, vertex, instance].into_iter().flatten().for_each(|symbol| is_telling[symbol.index()] = true);
    let text = |token: &Token| if token.kind == Kind::Name { names.text(token.symbol) } else { "" };
    let is_vulkan = |(index, token): (usize, &Token)| {
        let (symbol, rest) = (Some(token.symbol), &unit.tokens[index + 1..]);
        match token.kind {
            Kind::Name if symbol == layout => {
                let mut pairs =
                    rest.array_windows().take_while(|[it, _]| it.kind != Kind::RightParen && text(it) != "layout");
                pairs.any(|[before, name]| {
                    matches!(before.kind, Kind::LeftParen | Kind::Comma) && is_vulkan_layout(text(name))
                })
            }
            // A precision may come between, and a name follows a type.
            Kind::Name if symbol == uniform => {
                rest.array_windows().take(2).any(|[ty, name]| name.kind == Kind::Name && is_vulkan_type(text(ty)))
            }
            Kind::Name => symbol == vertex || symbol == instance,
            _ => false,
        }
    };
    let has_extension = unit.dialect.extensions.iter().any(|extension| extension.is_vulkan_only());
    if has_extension
        || unit.tokens.iter().enumerate().filter(|(_, token)| is_telling[token.symbol.index()]).any(is_vulkan)
    {
        TargetEnv::Vulkan
    } else {
        TargetEnv::OpenGl
    }
}

fn is_vulkan_layout(name: &str) -> bool {
    matches!(name, "set" | "push_constant" | "constant_id" | "local_size_x_id" | "local_size_y_id" | "local_size_z_id")
}

fn is_vulkan_type(name: &str) -> bool {
    Opaque::from_name(name)
        .is_some_and(|it| matches!(it.kind, OpaqueKind::Texture | OpaqueKind::Sampler | OpaqueKind::SubpassInput))
}
