//! Replays compute tests through Mesa's Vulkan driver, which reaches the messages that OpenGL cannot.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::LazyLock;

use glisa::cli::shader_test::{Command, Failure};
use glisa::sim::{Config, Format, Surface};
use tempfile::TempDir;

use super::stream::Stream;
use super::{Replayed, Replayer, build_host, unsupported};
use crate::peers::{self, peer};
use crate::suites::Test;

static HOST: LazyLock<PathBuf> = LazyLock::new(|| build_host("vulkan", "libvulkan.so.1"));

impl Replayer {
    /// Replays a test that makes its buffers in the order of their bindings, and dispatches once.
    pub(super) fn replay_vulkan(&self, test: &Test, config: Config) -> Result<Replayed, Failure> {
        let (parsed, folder) = (test.parse()?, TempDir::new().unwrap());
        let commands: Vec<Command> = parsed.commands()?.into_iter().map(|(_, command)| command).collect();
        let buffers = self.capture(&parsed.units[0].source.text(), &commands, folder.path())?;
        let mut stream = Stream::new(self.target, &self.layouts, folder.path());
        let work = stream.next_work()?.ok_or_else(|| unsupported("a dispatch for which Mesa sent no work"))?;
        let (memory, mut replayed) = (&mut stream.memory, Replayed::default());
        for command in &commands {
            let at = |binding, offset: &u32| buffers[binding].base_address + u64::from(*offset);
            match command {
                Command::Store { binding, offset, bytes, .. } => memory.write(at(binding, offset), bytes, false),
                Command::StoreAddress { binding, offset, target } => {
                    memory.write(at(binding, offset), &at(target, &0).to_le_bytes(), false)
                }
                Command::Compute(_) => replayed.profile += work.run(memory, self.target, &config, None)?,
                Command::ProbeBuffer(_, probe) => probe.check(memory, &buffers[&probe.binding])?,
                _ => {}
            }
        }
        replayed.forms.add_code(self.target, &work.stages()[0].shader.kernels[0].code, "a replay");
        Ok(replayed)
    }

    /// Saves the driver's submissions in a folder, and gives the buffer at each binding.
    fn capture(&self, shader: &str, commands: &[Command], folder: &Path) -> Result<BTreeMap<u32, Surface>, Failure> {
        let (source, module) = (folder.join("shader.comp"), folder.join("shader.spv"));
        fs::write(&source, shader).unwrap();
        peer(&[&"run", &"glslang", &"-V", &"--target-env", &"vulkan1.3", &source, &"-o", &module])
            .map_err(Failure::Failed)?;
        let (mut groups, mut sizes) = ([1; 3], Vec::new());
        for command in commands {
            match *command {
                Command::Compute(counts) => groups = counts,
                Command::Buffer { size, .. } => sizes.push(size),
                _ => {}
            }
        }
        let mut host = process::Command::new(peers::shared().join("peers/peer"));
        host.env("STUB_GPU_CAPTURE", folder).args(["run", "--gpu", &self.target.to_string()]).args([&*HOST, &module]);
        let output = host.args(groups.iter().chain(&sizes).map(u32::to_string)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let buffer = |(address, size): (&str, u32)| {
            Surface::buffer(Format::RAW, address.parse::<u64>().unwrap() << 16 >> 16, size)
        };
        Ok((0..).zip(String::from_utf8_lossy(&output.stdout).lines().zip(sizes).map(buffer)).collect())
    }
}
