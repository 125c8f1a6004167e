//! The sets of `.shader_test` files.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use glisa::cli::shader_test::{self, Failure, Record, Settings, ShaderTest};
use glisa::sim::{Config, Profile};
use glisa::{Compiler, Options, Source};

use crate::peers;

pub struct Test {
    /// The path below its suite's folder.
    pub name: String,
    pub path: PathBuf,
}

impl Test {
    fn bytes(&self) -> Vec<u8> {
        fs::read(&self.path).expect("the test can be read")
    }

    pub fn parse(&self) -> Result<ShaderTest, Failure> {
        ShaderTest::parse(&Source::new(&self.name, self.bytes()))
    }

    pub fn is_for_vulkan(&self) -> bool {
        self.path.starts_with(own_folder("vulkan"))
    }

    /// A name for what is made from the test. Our own tests may be edited, so their text counts too.
    pub fn cache_key(&self) -> String {
        if !self.path.starts_with(own_folder("")) {
            return self.name.clone();
        }
        let mut hasher = DefaultHasher::new();
        self.bytes().hash(&mut hasher);
        format!("{}/{:x}", self.name, hasher.finish())
    }

    /// Compiles the test with glisa, and runs it.
    pub fn run(&self, options: &Options, simulator: Config) -> Result<Profile, Failure> {
        let (test, settings) = (self.parse()?, Settings { simulator, ..Settings::default() });
        let mut record = Record::default();
        Compiler::scope(|compiler| shader_test::run(compiler, &test, options, settings, &mut record))?;
        Ok(record.profile)
    }
}

/// The tests whose names contain `GLISA_ONLY`, or all of them.
fn chosen(root: &Path, names: Vec<String>) -> Vec<Test> {
    let part = env::var("GLISA_ONLY").unwrap_or_default();
    names.into_iter().filter(|name| name.contains(&part)).map(|name| Test { path: root.join(&name), name }).collect()
}

fn names_below(root: &Path) -> Vec<String> {
    let name = |path: PathBuf| path.strip_prefix(root).expect("it was found there").to_string_lossy().into_owned();
    peers::files(root, "shader_test").into_iter().map(name).collect()
}

fn own_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/witness").join(name)
}

/// One of the lists of piglit's tests.
pub fn piglit(list: &str) -> Vec<Test> {
    let list = fs::read_to_string(peers::shared().join(format!("piglit/{list}.txt"))).expect("the list can be read");
    chosen(&peers::path("piglit"), peers::sample(list.lines().map(String::from).collect()))
}

/// Real applications' shaders, with expected pixels.
pub fn render() -> Vec<Test> {
    let root = peers::shared().join("render");
    chosen(&root, peers::sample(names_below(&root)))
}

/// Our own small tests, which between them use every kind of instruction and message.
pub fn own() -> Vec<Test> {
    ["shaders", "vulkan"].map(own_folder).iter().flat_map(|root| chosen(root, names_below(root))).collect()
}

/// Our own compute tests that spend their time in loops.
pub fn loops() -> Vec<Test> {
    chosen(&own_folder("loops"), names_below(&own_folder("loops")))
}
