//! A command streamer: walks a capture's submissions, keeping the state that their packets set.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use glisa::Target;
use glisa::cli::shader_test::Failure;
use glisa::sim::{Dword, Memory};

use super::layouts::{Layouts, Packet};
use super::unsupported;
use super::work::Work;

const PAGE: usize = 4096;
/// Commands of Intel's compute runtime that Mesa does not describe for every target. They prefetch, and set the
/// thread arbitration and the addresses for fences and preemption, none of which a kernel's result depends on.
const UNDESCRIBED: [u32; 4] = [0x6003, 0x6105, 0x6109, 0x610b];
/// The 3D stages, as packets' names and as fields spell them.
const STAGES: [(&str, &str); 5] =
    [("VS", "Vertex"), ("HS", "Hull"), ("DS", "Domain"), ("GS", "Geometry"), ("PS", "Pixel")];

#[derive(Clone)]
pub struct Stream<'a> {
    pub target: Target,
    pub layouts: &'a Layouts,
    pub memory: Memory,
    folder: &'a Path,
    submissions: usize,
    /// Each page as the processor last left it.
    uploaded: HashMap<u64, Vec<u8>>,
    /// The address of the next command, while a batch is running.
    next: Option<u64>,
    latest: HashMap<&'a str, Packet<'a>>,
    /// `3DSTATE_VERTEX_BUFFERS` and the element of it that last set each buffer.
    pub vertex_buffers: HashMap<u64, (Packet<'a>, usize)>,
    /// The step rate of each vertex element that is instanced.
    pub step_rates: HashMap<usize, Option<u32>>,
    /// The address and length in registers of each push range, by stage.
    pub push_ranges: HashMap<&'a str, Vec<(u64, u64)>>,
}

impl<'a> Stream<'a> {
    pub fn new(target: Target, layouts: &'a Layouts, folder: &'a Path) -> Self {
        Self {
            target,
            layouts,
            memory: Memory::zeroed(),
            folder,
            submissions: 0,
            uploaded: HashMap::new(),
            next: None,
            latest: HashMap::new(),
            vertex_buffers: HashMap::new(),
            step_rates: HashMap::new(),
            push_ranges: Default::default(),
        }
    }

    /// The last packet of a kind.
    pub fn packet(&self, name: &str) -> Packet<'a> {
        self.latest.get(name).cloned().unwrap_or_else(|| self.layouts.blank(name))
    }

    /// The last packet of the first of these kinds that has been sent.
    pub fn first_packet(&self, names: &[&str]) -> Packet<'a> {
        names.iter().find_map(|name| self.latest.get(name)).cloned().expect("the driver sets this state")
    }

    /// A structure at an offset from Dynamic State Base Address.
    pub fn dynamic_state(&self, name: &str, offset: u64, extra: usize) -> Packet<'a> {
        self.layouts.state(&self.memory, name, self.base("Dynamic State") + offset, extra)
    }

    pub fn base(&self, heap: &str) -> u64 {
        self.packet("STATE_BASE_ADDRESS").address(&format!("{heap} Base Address"))
    }

    pub fn dwords(&self, address: u64, count: u64) -> impl Iterator<Item = Dword> {
        (0..count).map(move |index| self.memory.read_dword(address + 4 * index))
    }

    /// Runs commands as far as the next draw or dispatch.
    pub fn next_work(&mut self) -> Result<Option<Work>, Failure> {
        while let Some(address) = self.next.or_else(|| self.submit()) {
            let Some(packet) = self.layouts.command(&self.memory, address) else {
                let header = self.memory.read_dword(address).bits;
                if !UNDESCRIBED.contains(&(header >> 16)) {
                    return Err(unsupported(&format!("the command {:#06x}", header >> 16)));
                }
                self.next = Some(address + 4 * (u64::from(header as u8) + 2));
                continue;
            };
            self.next = Some(address + 4 * packet.dwords.len() as u64);
            match packet.layout.name.as_str() {
                "3DPRIMITIVE" | "3DPRIMITIVE_EXTENDED" => return self.draw(&packet).map(Some),
                "GPGPU_WALKER" => return self.dispatch(&packet).map(Some),
                "COMPUTE_WALKER" => return self.walk(&packet).map(Some),
                name if name.starts_with("XY_") => return Err(unsupported("a copy by the blitter")),
                _ => self.apply(packet),
            }
        }
        Ok(None)
    }

    /// Loads the next submission, and returns its batch's address. Nothing ran when it was captured,
    /// so only what the processor has changed is taken from it.
    fn submit(&mut self) -> Option<u64> {
        let file = fs::read(self.folder.join(format!("submit-{}.mem", self.submissions))).ok()?;
        self.submissions += 1;
        let (batch, pages) = file.split_first_chunk()?;
        for record in pages.as_chunks::<{ 8 + PAGE }>().0 {
            let (address, page) = record.split_first_chunk()?;
            let address = u64::from_le_bytes(*address);
            let before = self.uploaded.insert(address, page.to_vec()).unwrap_or_else(|| vec![0; PAGE]);
            for (index, (new, _)) in
                page.chunks(4).zip(before.chunks(4)).enumerate().filter(|(_, (new, old))| new != old)
            {
                self.memory.write(address + 4 * index as u64, new, false);
            }
        }
        Some(u64::from_le_bytes(*batch))
    }

    fn apply(&mut self, packet: Packet<'a>) {
        let name = packet.layout.name.as_str();
        match name {
            "MI_BATCH_BUFFER_END" => self.next = None,
            // The Vulkan driver jumps over state that is set already, and a capture starts with none.
            "MI_BATCH_BUFFER_START" if packet.find("Predication Enable") == Some(1) => {}
            "MI_BATCH_BUFFER_START" => self.next = Some(packet.address("Batch Buffer Start Address")),
            "MI_COPY_MEM_MEM" => {
                let value = self.memory.read_dword(packet.address("Source Memory Address"));
                self.memory.write_dword(packet.address("Destination Memory Address"), value);
            }
            "3DSTATE_VERTEX_BUFFERS" => {
                for index in 0..packet.count("Vertex Buffer Index") {
                    self.vertex_buffers.insert(packet.element("Vertex Buffer Index", index), (packet.clone(), index));
                }
            }
            "3DSTATE_VF_INSTANCING" => {
                let rate = packet.is("Instancing Enable").then(|| packet.get("Instance Data Step Rate"));
                self.step_rates.insert(packet.get("Vertex Element Index") as usize, rate);
            }
            _ if let Some(stage) = name.strip_prefix("3DSTATE_CONSTANT_").filter(|&stage| stage != "ALL") => {
                let ranges =
                    (0..4).map(|index| (packet.element("Buffer", index), packet.element("Read Length", index)));
                self.push_ranges.insert(stage, ranges.collect());
            }
            "3DSTATE_CONSTANT_ALL" => {
                let range = |pair: &[u32]| {
                    let data = Packet { dwords: pair.into(), ..self.layouts.blank("3DSTATE_CONSTANT_ALL_DATA") };
                    (data.address("Pointer To Constant Buffer"), data.address("Constant Buffer Read Length"))
                };
                let ranges: Vec<_> = packet.dwords[2..].chunks(2).map(range).collect();
                for (short, stage) in STAGES {
                    if packet.is(&format!("{stage} Shader Update Enable")) {
                        self.push_ranges.insert(short, ranges.clone());
                    }
                }
            }
            "3DSTATE_WM_DEPTH_STENCIL" if packet.is("Depth State Modify Disable") => {}
            _ => _ = self.latest.insert(name, packet),
        }
    }
}
