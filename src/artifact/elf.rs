//! The program as an ELF file: a section for each kernel, one for constant data, and the rest as JSON.

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader as _, SectionHeader as _};
use object::write::elf::{FileHeader, SectionHeader, Writer};
use object::{Endianness, LittleEndian};

use super::json::{self, Versioned};
use super::{KERNEL_ALIGNMENT, Program, ReadError};
use crate::Stage;

/// `EM_INTELGT`.
const MACHINE: elf::Machine = elf::Machine(205);
const DESCRIPTION: &str = ".glisa.program";
const CONSTANT_DATA: &str = ".rodata";

fn kernel_section(stage: Stage, simd: u8) -> String {
    format!(".text.{stage}.simd{simd}")
}

impl Program {
    /// The program as an ELF file, which every later release can read.
    pub fn to_elf(&self) -> Vec<u8> {
        let description = serde_json::to_vec(&Versioned::new(self)).expect("a program is plain data");
        let kernels =
            self.kernels().map(|(stage, kernel)| Section::code(kernel_section(stage, kernel.simd), &kernel.code));
        let data = [
            Section::data(CONSTANT_DATA, &self.constant_data),
            Section::other(DESCRIPTION, elf::SHT_PROGBITS, &description),
        ];
        write(0, &kernels.chain(data).collect::<Vec<_>>())
    }

    /// Reads what [`to_elf`](Self::to_elf) wrote.
    pub fn from_elf(file: &[u8]) -> Result<Self, ReadError> {
        let damaged = |why: object::Error| ReadError::Damaged(why.to_string());
        let header = FileHeader64::<LittleEndian>::parse(file).map_err(|_| ReadError::Foreign)?;
        let sections = header.sections(LittleEndian, file).map_err(damaged)?;
        let find = |name: &str| sections.section_by_name(LittleEndian, name.as_bytes()).map(|(_, section)| section);
        let contents = |name: &str| {
            let section = find(name).ok_or_else(|| ReadError::Damaged(format!("there is no section `{name}`")))?;
            section.data(LittleEndian, file).map_err(damaged)
        };
        find(DESCRIPTION).ok_or(ReadError::Foreign)?;
        let mut program = json::read(contents(DESCRIPTION)?)?;
        let names: Vec<_> = program.kernels().map(|(stage, kernel)| (stage, kernel.simd)).collect();
        if !names.is_sorted_by(|earlier, later| earlier < later) {
            return Err(ReadError::Damaged("its kernels are repeated or out of order".into()));
        }
        for (kernel, (stage, simd)) in program.shaders.iter_mut().flat_map(|shader| &mut shader.kernels).zip(names) {
            kernel.code = contents(&kernel_section(stage, simd))?.into();
        }
        program.constant_data = contents(CONSTANT_DATA)?.into();
        Ok(program)
    }
}

/// A section to be written.
pub(super) struct Section<'a> {
    name: String,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    alignment: u64,
    contents: &'a [u8],
}

impl<'a> Section<'a> {
    pub fn code(name: String, contents: &'a [u8]) -> Self {
        let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        Self { name, kind: elf::SHT_PROGBITS, flags, alignment: KERNEL_ALIGNMENT as u64, contents }
    }

    pub fn data(name: &str, contents: &'a [u8]) -> Self {
        Self { flags: elf::SHF_ALLOC, ..Self::code(name.into(), contents) }
    }

    pub fn other(name: &str, kind: elf::SectionType, contents: &'a [u8]) -> Self {
        Self { name: name.into(), kind, flags: elf::SectionFlags(0), alignment: 4, contents }
    }
}

/// A relocatable 64-bit file for an Intel GPU that holds `sections`.
pub(super) fn write(abi_version: u8, sections: &[Section<'_>]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let mut reserve = |section: &'_ Section<'_>| {
        writer.reserve_section_index();
        writer.reserve(section.contents.len() as u64, section.alignment)
    };
    let offsets: Vec<_> = sections.iter().map(&mut reserve).collect();
    let names: Vec<_> = sections.iter().map(|section| writer.add_section_name(section.name.as_bytes())).collect();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab().expect("section names are short");
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version,
        e_type: elf::ET_REL,
        e_machine: MACHINE,
        e_entry: 0,
        e_flags: elf::FileFlags(0),
    };
    writer.write_file_header(&header).expect("a vector grows as needed");
    for (section, &offset) in sections.iter().zip(&offsets) {
        writer.pad_until(offset);
        writer.write(section.contents);
    }
    writer.write_shstrtab();
    writer.write_null_section_header();
    for ((section, sh_offset), name) in sections.iter().zip(offsets).zip(names) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: section.kind,
            sh_flags: section.flags,
            sh_offset,
            sh_size: section.contents.len() as u64,
            sh_addralign: section.alignment,
            ..SectionHeader::default()
        });
    }
    writer.write_shstrtab_section_header();
    file
}
