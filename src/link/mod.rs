//! Linking of compilation units and stages.
