//! The programmable stages of the pipeline.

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
