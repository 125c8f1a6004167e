//! The programmable stages of the pipeline.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// A shader stage. The order is that of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Runs once for each vertex.
    Vertex,
    /// Runs once for each output vertex of a patch.
    TessControl,
    /// Runs once for each point that the tessellator makes.
    TessEval,
    /// Runs once for each primitive.
    Geometry,
    /// Runs once for each pixel or sample.
    Fragment,
    /// Runs in work groups, outside the graphics pipeline.
    Compute,
}

impl Stage {
    /// The stage's usual suffix, such as `frag`.
    pub const fn suffix(self) -> &'static str {
        match self {
            Self::Vertex => "vert",
            Self::TessControl => "tesc",
            Self::TessEval => "tese",
            Self::Geometry => "geom",
            Self::Fragment => "frag",
            Self::Compute => "comp",
        }
    }

    /// The stage that a suffix or a name stands for, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "vert" | "vs" | "vsh" | "glslv" | "vertex" => Self::Vertex,
            "tesc" | "tcs" | "tesscontrol" | "tess_control" => Self::TessControl,
            "tese" | "tes" | "tesseval" | "tess_eval" => Self::TessEval,
            "geom" | "gs" | "gsh" | "glslg" | "geometry" => Self::Geometry,
            "frag" | "fs" | "fsh" | "glslf" | "fragment" => Self::Fragment,
            "comp" | "cs" | "csh" | "compute" => Self::Compute,
            _ => return None,
        })
    }

    /// The stage that a file's suffix names, as in `a.frag`, `a.FS` or `a.frag.glsl`.
    pub fn from_path(path: &Path) -> Option<Self> {
        Self::split_path(path).map(|(_, stage)| stage)
    }

    /// A path without its stage suffix, and that stage.
    pub(crate) fn split_path(path: &Path) -> Option<(std::path::PathBuf, Self)> {
        let is_generic = path.extension()?.eq_ignore_ascii_case("glsl");
        let path = if is_generic { &path.with_extension("") } else { path };
        Some((path.with_extension(""), Self::from_name(path.extension()?.to_str()?)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes_name_stages_in_any_case() {
        let split = |path: &str| Stage::split_path(path.as_ref());
        assert_eq!(split("a/b.c.FRAG.Glsl"), Some(("a/b.c".into(), Stage::Fragment)));
        assert_eq!(split("b.vsh"), Some(("b".into(), Stage::Vertex)));
        assert_eq!([split("frag.glsl"), split("comp"), split("a.frag.bak")], [None, None, None]);
    }
}
