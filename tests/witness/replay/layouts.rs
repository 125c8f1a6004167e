//! Packets and state structures, read by field name through Mesa's description of the hardware.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use glisa::sim::Memory;
use roxmltree::{Document, Node};

struct Field {
    start: u32,
    width: u32,
    /// Whether the value stays where it is in its dword, as addresses do.
    in_place: bool,
    /// Bits from one element to the next, in a repeated field.
    stride: u32,
}

/// One kind of packet or structure. A nested structure's fields count as its own.
pub struct Layout {
    pub name: String,
    /// In dwords, or 0 if it varies.
    length: usize,
    bias: usize,
    fields: HashMap<String, Field>,
    /// The bits of a packet's first dword that identify it, and their values.
    opcode: Option<(u32, u32)>,
}

pub struct Layouts(HashMap<String, Layout>);

fn number(node: Node<'_, '_>, name: &str) -> u32 {
    node.attribute(name).and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// A `genxml` file's text, after that of the older ones that it imports.
fn with_imports(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).expect("Mesa's source is there");
    let document = Document::parse(&text).expect("the file is XML");
    let imports =
        document.descendants().filter(|node| node.has_tag_name("import")).filter_map(|node| node.attribute("name"));
    let older: Vec<_> = imports.flat_map(|name| with_imports(&path.with_file_name(name))).collect();
    [older, vec![text]].concat()
}

impl Layout {
    fn add_fields(&mut self, all: &HashMap<&str, Node<'_, '_>>, parent: Node<'_, '_>, base: u32, stride: u32) {
        for node in parent.children() {
            let base = base + 32 * number(node, "dword");
            if node.has_tag_name("group") {
                self.add_fields(all, node, base + number(node, "offset_bits"), number(node, "size"));
            }
            let Some((high, low)) = node.attribute("bits").and_then(|bits| bits.split_once(':')) else { continue };
            let [high, low]: [u32; 2] = [high, low].map(|bit| bit.parse().expect("bits are numbers"));
            let (start, width, ty) = (base + low, high - low + 1, node.attribute("type").unwrap_or_default());
            if let Some(&nested) = all.get(ty) {
                self.add_fields(all, nested, start, stride);
            }
            if parent.has_tag_name("instruction") && (16..32).contains(&start) && node.has_attribute("default") {
                let (mask, value) = self.opcode.get_or_insert_default();
                (*mask, *value) = (*mask | ((1 << width) - 1) << start, *value | number(node, "default") << start);
            }
            let field = Field { start, width, in_place: matches!(ty, "address" | "offset"), stride };
            self.fields.insert(node.attribute("name").unwrap_or_default().into(), field);
        }
    }
}

impl Layouts {
    pub fn load(path: &Path) -> Self {
        let texts = with_imports(path);
        let documents: Vec<_> = texts.iter().map(|text| Document::parse(text).expect("the file is XML")).collect();
        let mut all = HashMap::new();
        for node in documents.iter().flat_map(Document::descendants) {
            let name = node.attribute("name").unwrap_or_default();
            let renders = node.attribute("engine").is_none_or(|engines| engines.contains("render"));
            match node.tag_name().name() {
                "exclude" => _ = all.remove(name),
                "struct" | "instruction" if renders => _ = all.insert(name, node),
                _ => {}
            }
        }
        let layout = |(&name, &node): (&&str, _)| {
            let (length, bias) = (number(node, "length") as usize, number(node, "bias") as usize);
            let mut layout = Layout { name: name.into(), length, bias, fields: HashMap::new(), opcode: None };
            layout.add_fields(&all, node, 0, 0);
            (name.into(), layout)
        };
        Self(all.iter().map(layout).collect())
    }

    /// The structure of this name at an address, with room for `extra` dwords of repeated fields.
    pub fn state(&self, memory: &Memory, name: &str, address: u64, extra: usize) -> Packet<'_> {
        let layout = &self.0[name];
        Packet::read(layout, memory, address, layout.length + extra)
    }

    /// A packet that has not been sent: all zeros.
    pub fn blank(&self, name: &str) -> Packet<'_> {
        Packet { layout: &self.0[name], dwords: Vec::new() }
    }

    /// The command at an address.
    pub fn command(&self, memory: &Memory, address: u64) -> Option<Packet<'_>> {
        let header = memory.read_dword(address).bits;
        let matching =
            self.0.values().filter(|layout| layout.opcode.is_some_and(|(mask, value)| header & mask == value));
        let layout = matching
            .max_by_key(|layout| (layout.opcode.map(|(mask, _)| mask.count_ones()), std::cmp::Reverse(&layout.name)))?;
        let counted =
            layout.fields.get("DWord Length").map(|field| (header & ((1 << field.width) - 1)) as usize + layout.bias);
        Some(Packet::read(layout, memory, address, counted.unwrap_or(layout.length)))
    }
}

#[derive(Clone)]
pub struct Packet<'a> {
    pub layout: &'a Layout,
    pub dwords: Vec<u32>,
}

impl<'a> Packet<'a> {
    fn read(layout: &'a Layout, memory: &Memory, address: u64, length: usize) -> Self {
        Self { layout, dwords: (0..length as u64).map(|index| memory.read_dword(address + 4 * index).bits).collect() }
    }

    fn field(&self, name: &str) -> &Field {
        self.layout.fields.get(name).unwrap_or_else(|| panic!("{} has no field `{name}`", self.layout.name))
    }

    /// An element of a repeated field, cut to 48 bits.
    pub fn element(&self, name: &str, index: usize) -> u64 {
        let field = self.field(name);
        let start = (field.start + index as u32 * field.stride) as usize;
        let dword = |n: usize| u128::from(self.dwords.get(start / 32 + n).copied().unwrap_or(0));
        let value = (dword(0) | dword(1) << 32 | dword(2) << 64) >> (start % 32) & ((1 << field.width) - 1);
        (value << if field.in_place { start % 32 } else { 0 }) as u64 & ((1 << 48) - 1)
    }

    /// How many elements of a repeated field the packet has room for.
    pub fn count(&self, name: &str) -> usize {
        let field = self.field(name);
        (32 * self.dwords.len() as u32).saturating_sub(field.start).div_ceil(field.stride) as usize
    }

    /// A field that only some generations have.
    pub fn find(&self, name: &str) -> Option<u32> {
        self.layout.fields.contains_key(name).then(|| self.get(name))
    }

    /// A switch that is always on in the generations that lack it.
    pub fn is_on(&self, name: &str) -> bool {
        self.find(name) != Some(0)
    }

    pub fn address(&self, name: &str) -> u64 {
        self.element(name, 0)
    }

    pub fn get(&self, name: &str) -> u32 {
        self.address(name) as u32
    }

    pub fn byte(&self, name: &str) -> u8 {
        self.get(name) as u8
    }

    pub fn is(&self, name: &str) -> bool {
        self.get(name) != 0
    }

    pub fn float(&self, name: &str) -> f32 {
        f32::from_bits(self.get(name))
    }
}
