//! The chips that each target covers, by code name and PCI device id.

use crate::Target;

/// Chips that share a code name.
struct Family {
    target: Target,
    /// The usual short name comes first.
    names: &'static [&'static str],
    products: &'static str,
    device_ids: &'static [u16],
}

const INTEL_VENDOR: &str = "8086:";

#[rustfmt::skip]
const FAMILIES: &[Family] = &[
    Family {
        target: Target::Tgl,
        names: &["tgl", "tgllp", "tigerlake", "gfx12", "gen12", "xelp"],
        products: "Tiger Lake: 11th generation Core, mobile",
        device_ids: &[0x9a40, 0x9a49, 0x9a59, 0x9a60, 0x9a68, 0x9a70, 0x9a78, 0x9ac0, 0x9ac9, 0x9ad9, 0x9af8],
    },
    Family {
        target: Target::Tgl,
        names: &["rkl", "rocketlake"],
        products: "Rocket Lake: 11th generation Core, desktop",
        device_ids: &[0x4c8a, 0x4c8b, 0x4c8c, 0x4c90, 0x4c9a],
    },
    Family {
        target: Target::Tgl,
        names: &["adl", "alderlake", "adls", "adlp", "adln"],
        products: "Alder Lake: 12th generation Core, N-series",
        device_ids: &[
            0x4626, 0x4628, 0x462a, 0x4680, 0x4682, 0x4688, 0x468a, 0x468b, 0x4690, 0x4692, 0x4693, 0x46a0, 0x46a1,
            0x46a2, 0x46a3, 0x46a6, 0x46a8, 0x46aa, 0x46b0, 0x46b1, 0x46b2, 0x46b3, 0x46c0, 0x46c1, 0x46c2, 0x46c3,
            0x46d0, 0x46d1, 0x46d2, 0x46d3, 0x46d4,
        ],
    },
    Family {
        target: Target::Tgl,
        names: &["rpl", "raptorlake", "rpls", "rplp"],
        products: "Raptor Lake: 13th and 14th generation Core",
        device_ids: &[
            0xa720, 0xa721, 0xa780, 0xa781, 0xa782, 0xa783, 0xa788, 0xa789, 0xa78a, 0xa78b, 0xa7a0, 0xa7a1, 0xa7a8,
            0xa7a9, 0xa7aa, 0xa7ab, 0xa7ac, 0xa7ad,
        ],
    },
    Family {
        target: Target::Tgl,
        names: &["dg1", "sg1"],
        products: "DG1: Iris Xe MAX, Server GPU",
        device_ids: &[0x4905, 0x4906, 0x4907, 0x4908, 0x4909],
    },
    Family {
        target: Target::Dg2,
        names: &["dg2", "acm", "alchemist", "xehpg"],
        products: "Alchemist: Arc A-series, Flex",
        device_ids: &[
            0x5690, 0x5691, 0x5692, 0x5693, 0x5694, 0x5695, 0x5696, 0x5697, 0x56a0, 0x56a1, 0x56a2, 0x56a3, 0x56a4,
            0x56a5, 0x56a6, 0x56b0, 0x56b1, 0x56b2, 0x56b3, 0x56ba, 0x56bb, 0x56bc, 0x56bd, 0x56be, 0x56bf, 0x56c0,
            0x56c1, 0x56c2,
        ],
    },
    Family {
        target: Target::Bmg,
        names: &["bmg", "battlemage", "xe2"],
        products: "Battlemage: Arc B-series",
        device_ids: &[
            0xe202, 0xe209, 0xe20b, 0xe20c, 0xe20d, 0xe210, 0xe211, 0xe212, 0xe215, 0xe216, 0xe220, 0xe221, 0xe222,
            0xe223,
        ],
    },
    Family {
        target: Target::Bmg,
        names: &["lnl", "lunarlake"],
        products: "Lunar Lake: Core Ultra 200V",
        device_ids: &[0x6420, 0x64a0, 0x64b0],
    },
];

/// The target for a code name in any spelling, or for a PCI id such as `0x9a49` or `8086:9a49`.
pub(super) fn parse(text: &str) -> Result<Target, String> {
    let name = text.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let id = u16::from_str_radix(name.trim_start_matches(INTEL_VENDOR).trim_start_matches("0x"), 16).ok();
    let covers = |family: &&Family| {
        family.names.contains(&name.as_str()) || id.is_some_and(|id| family.device_ids.contains(&id))
    };
    FAMILIES.iter().find(covers).map(|family| family.target).ok_or_else(|| {
        let known: Vec<_> = FAMILIES.iter().map(|family| family.names[0]).collect();
        format!("this GPU is not supported; glisa compiles for {}", known.join(", "))
    })
}

pub(super) fn table() -> String {
    let row = |target: &dyn std::fmt::Display, name: &str, products: &str, ids: &str| {
        format!("{target:<8}{name:<11}{products:<45}{ids}\n")
    };
    let rows = FAMILIES.iter().map(|family| {
        let mut prefixes: Vec<_> = family.device_ids.iter().map(|id| format!("0x{:02x}..", id >> 8)).collect();
        prefixes.dedup();
        row(&family.target, family.names[0], family.products, &prefixes.join(" "))
    });
    std::iter::once(row(&"target", "code name", "products", "PCI ids")).chain(rows).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_ids_are_taken_in_their_usual_spellings() {
        for text in ["tgl", "ADL-P", "Raptor Lake", "0x9A49", "46a6", "8086:4905"] {
            assert_eq!(parse(text), Ok(Target::Tgl), "{text}");
        }
        assert!(["skl", "0x1912", "10de:9a49", ""].into_iter().all(|text| parse(text).is_err()));
    }
}
