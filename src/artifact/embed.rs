//! The program as source code for a loader: `no_std` Rust, or a freestanding C header.

use std::fmt::{self, Formatter};

use strum::VariantArray;

use super::constants::{self, Kind, ROWS, UNUSED, Value};
use super::{FORMAT_VERSION, KERNEL_ALIGNMENT, Program};

impl Program {
    /// The program as Rust items that need only `core`, to use as a module or with `include!`.
    pub fn to_rust(&self) -> String {
        fmt::from_fn(|f| self.write_rust(f)).to_string()
    }

    /// The program as a header for C11 or C++11. Each name in it starts with `prefix`, made into an identifier.
    pub fn to_c(&self, prefix: &str) -> String {
        let mut prefix = constants::identifier(prefix);
        if !prefix.starts_with(|c: char| c.is_ascii_alphabetic()) || prefix == "GLISA" {
            prefix = constants::identifier(&format!("shader {prefix}"));
        }
        fmt::from_fn(|f| self.write_c(f, &prefix)).to_string()
    }

    fn write_rust(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "// A program for {}, compiled by glisa. Its docs/abi.md says how to launch it.\n", self.target)?;
        writeln!(f, "#[allow(unused_imports, unreachable_pub)]\npub use self::generated::*;\n")?;
        writeln!(
            f,
            "#[allow(dead_code, missing_docs, unreachable_pub, clippy::pedantic)]\n#[rustfmt::skip]\nmod generated {{"
        )?;
        writeln!(f, "    #[derive(Clone, Copy, Debug)]\n    #[repr(C, align({KERNEL_ALIGNMENT}))]")?;
        writeln!(f, "    pub struct Aligned<const N: usize>(pub [u8; N]);\n")?;
        for row in ROWS {
            let fields = join(row.fields.iter().map(|field| format!("pub {field}: u32")));
            writeln!(
                f,
                "    #[derive(Clone, Copy, Debug, PartialEq, Eq)]\n    pub struct {} {{ {fields} }}\n",
                row.rust_name
            )?;
        }
        Kind::VARIANTS.iter().try_for_each(|&kind| writeln!(f, "    pub const KIND_{kind}: u32 = {};", kind as u32))?;
        writeln!(f, "    pub const UNUSED: u32 = {UNUSED:#x};")?;
        for group in constants::of(self) {
            writeln!(f, "\n    // {}", group.heading)?;
            for (name, value) in group.constants {
                match value {
                    Value::Number(number) => writeln!(f, "    pub const {name}: u32 = {number};")?,
                    Value::Bytes(bytes) => {
                        writeln!(f, "    pub static {name}: Aligned<{}> = Aligned([", bytes.len())?;
                        write_bytes(f, "        ", &bytes)?;
                        writeln!(f, "    ]);")?;
                    }
                    Value::Table(row, rows) => {
                        writeln!(f, "    pub const {name}: &[{}] = &[", row.rust_name)?;
                        for values in rows {
                            let fields =
                                row.fields.iter().zip(values).map(|(field, value)| format!("{field}: {value}"));
                            writeln!(f, "        {} {{ {} }},", row.rust_name, join(fields))?;
                        }
                        writeln!(f, "    ];")?;
                    }
                }
            }
        }
        writeln!(f, "}}")
    }

    fn write_c(&self, f: &mut Formatter<'_>, prefix: &str) -> fmt::Result {
        writeln!(f, "/* A program for {}, compiled by glisa. Its docs/abi.md says how to launch it. */", self.target)?;
        // Two programs whose prefixes are the same must clash loudly, so the guard depends on the contents too.
        let digest = self.to_elf().iter().fold(0u32, |digest, &byte| digest.wrapping_mul(31).wrapping_add(byte.into()));
        writeln!(f, "#ifndef {prefix}_INCLUDED_{digest:08X}\n#define {prefix}_INCLUDED_{digest:08X}\n")?;
        write_c_types(f)?;
        for group in constants::of(self) {
            writeln!(f, "\n/* {} */", group.heading)?;
            for (name, value) in group.constants {
                // C has no empty arrays, so an empty one gets an element that its count leaves out.
                match value {
                    Value::Number(number) => writeln!(f, "#define {prefix}_{name} {number}u")?,
                    Value::Bytes(bytes) => {
                        writeln!(f, "GLISA_ALIGNED GLISA_DATA uint8_t {prefix}_{name}[] = {{")?;
                        write_bytes(f, "    ", if bytes.is_empty() { &[0] } else { &bytes })?;
                        writeln!(f, "}};")?;
                    }
                    Value::Table(row, mut rows) => {
                        writeln!(f, "GLISA_DATA struct glisa_{} {prefix}_{name}[] = {{", row.c_name)?;
                        rows.resize(rows.len().max(1), vec![0; row.fields.len()]);
                        rows.iter().try_for_each(|values| {
                            writeln!(f, "    {{{}}},", join(values.iter().map(u32::to_string)))
                        })?;
                        writeln!(f, "}};")?;
                    }
                }
            }
        }
        writeln!(f, "\n#endif")
    }
}

/// What all headers share.
fn write_c_types(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "#ifndef GLISA_TYPES_{FORMAT_VERSION}\n#define GLISA_TYPES_{FORMAT_VERSION}\n#include <stdint.h>")?;
    writeln!(f, "#ifdef __cplusplus\n#define GLISA_ALIGNED alignas({KERNEL_ALIGNMENT})")?;
    writeln!(f, "#else\n#define GLISA_ALIGNED _Alignas({KERNEL_ALIGNMENT})\n#endif")?;
    writeln!(f, "#ifdef __GNUC__\n#define GLISA_DATA __attribute__((unused)) static const")?;
    writeln!(f, "#else\n#define GLISA_DATA static const\n#endif")?;
    for row in ROWS {
        writeln!(f, "struct glisa_{} {{ uint32_t {}; }};", row.c_name, row.fields.join(", "))?;
    }
    Kind::VARIANTS.iter().try_for_each(|&kind| writeln!(f, "#define GLISA_KIND_{kind} {}u", kind as u32))?;
    writeln!(f, "#define GLISA_UNUSED {UNUSED:#x}u\n#endif")
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

fn write_bytes(f: &mut Formatter<'_>, indent: &str, bytes: &[u8]) -> fmt::Result {
    for row in bytes.chunks(16) {
        f.write_str(indent)?;
        row.iter().try_for_each(|byte| write!(f, "{byte:#04x},"))?;
        f.write_str("\n")?;
    }
    Ok(())
}
