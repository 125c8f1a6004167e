//! Two programs, as constants that a bare-metal loader can use.

#![no_std]
#![deny(warnings, missing_docs)]

/// Multiplies the numbers in a buffer by a uniform.
pub mod scale {
    include!(concat!(env!("OUT_DIR"), "/scale.comp.rs"));
}

/// Draws tinted, textured triangles.
pub mod triangle {
    include!(concat!(env!("OUT_DIR"), "/triangle.rs"));
}
