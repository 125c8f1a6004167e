//! The sections of a `.shader_test` file.

use super::{Command, Failure, fail};
use crate::{Options, Profile, Source, Stage, Unit, Version};

const PASSTHROUGH: &str = "\
#if __VERSION__ >= 130
in vec4 piglit_vertex;
#else
attribute vec4 piglit_vertex;
#endif
void main() { gl_Position = piglit_vertex; }
";

/// Text from a test, and the number of its first line.
#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    first_line: u32,
    text: String,
}

impl Section {
    /// The numbered lines, less comments and blanks.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        let lines = self.text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        (self.first_line..).zip(lines).filter(|(_, line)| !line.is_empty())
    }
}

/// A test, cut into its sections. The script is parsed only on demand.
#[derive(Clone, Debug)]
pub struct ShaderTest {
    /// The shaders.
    pub units: Vec<Unit>,
    /// The version that `[require]` asks for, which a shader with no `#version` takes.
    pub version: Option<Version>,
    /// The width and height of the window.
    pub size: [u32; 2],
    is_separable: bool,
    pub(super) vertex_data: Section,
    script: Section,
}

impl ShaderTest {
    /// Finds the sections of a file.
    pub fn parse(file: &Source) -> Result<Self, Failure> {
        let mut test = Self {
            units: Vec::new(),
            version: None,
            size: [250, 250],
            is_separable: false,
            vertex_data: Section::default(),
            script: Section::default(),
        };
        for (heading, section) in sections(&file.text()) {
            let unit = |stage, text: String| Unit {
                stage: Some(stage),
                source: Source { first_line: section.first_line, ..Source::new(&file.name, text) },
            };
            let stage = match heading {
                "require" => {
                    section.lines().for_each(|(_, line)| test.require(line));
                    continue;
                }
                "test" | "vertex data" => {
                    *(if heading == "test" { &mut test.script } else { &mut test.vertex_data }) = section;
                    continue;
                }
                "vertex shader passthrough" => {
                    test.units.push(unit(Stage::Vertex, PASSTHROUGH.into()));
                    continue;
                }
                "vertex shader" => Stage::Vertex,
                "tessellation control shader" => Stage::TessControl,
                "tessellation evaluation shader" => Stage::TessEval,
                "geometry shader" => Stage::Geometry,
                "fragment shader" => Stage::Fragment,
                "compute shader" => Stage::Compute,
                _ => return Err(Failure::Unsupported(format!("the section `[{heading}]`"))),
            };
            test.units.push(unit(stage, section.text));
        }
        if test.units.is_empty() {
            fail!("there is no shader section, such as `[fragment shader]`");
        }
        Ok(test)
    }

    /// Takes note of a requirement. Extensions and limits are left for the compiler to refuse.
    fn require(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        match (words.next(), words.next_back()) {
            (Some("SIZE"), Some(height)) => {
                if let (Some(Ok(width)), Ok(height)) = (words.next().map(str::parse), height.parse()) {
                    self.size = [width, height];
                }
            }
            (Some("SEPARABLE"), Some("ENABLED")) => self.is_separable = true,
            (Some("GLSL"), Some(number)) => {
                let number = number.parse::<f32>().map_or(0, |number| (number * 100.0).round() as u16);
                let profile = (line.contains(" ES") && number != 100).then_some(Profile::Es);
                self.version = Version::select(number, profile).ok();
            }
            _ => {}
        }
    }

    /// `options`, with this test's default version and way of linking.
    pub fn options(&self, options: &Options) -> Options {
        let mut options = options.clone();
        options.front.separable |= self.is_separable;
        options.front.default_version = self.version.unwrap_or(options.front.default_version);
        options
    }

    /// The script, with the line of each command.
    pub fn commands(&self) -> Result<Vec<(u32, Command)>, Failure> {
        let parse = |(line, text): (u32, &str)| Ok((line, text.parse().map_err(|why: Failure| why.at_line(line))?));
        self.script.lines().map(parse).collect()
    }
}

/// Each heading, and the text below it. A GLSL attribute such as `[[unroll]]` is not a heading.
fn sections(text: &str) -> Vec<(&str, Section)> {
    let mut headings = Vec::new();
    for (start, _) in text.match_indices('[').filter(|&(at, _)| at == 0 || text.as_bytes()[at - 1] == b'\n') {
        let line = text[start..].split_inclusive('\n').next().unwrap_or_default();
        let name = line[1..].split_once(']').map(|(name, _)| name);
        let is_heading = |name: &&str| {
            matches!(*name, "require" | "test")
                || ["shader", "program", "data", "passthrough", "spirv"]
                    .iter()
                    .any(|end| name.contains(' ') && name.ends_with(end))
        };
        headings.extend(name.filter(is_heading).map(|name| (name, start, start + line.len())));
    }
    let ends = headings.iter().skip(1).map(|&(_, start, _)| start).chain([text.len()]);
    let (mut line, mut counted) = (1, 0);
    let section = |(&(name, _, body), end): (&(_, _, usize), usize)| {
        line += text.as_bytes()[counted..body].iter().filter(|&&byte| byte == b'\n').count() as u32;
        counted = body;
        (name, Section { first_line: line, text: text[body..end].into() })
    };
    headings.iter().zip(ends).map(section).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_keep_their_line_numbers_whatever_the_line_ends() {
        let text = "\u{feff}# A test\r\n[require]\r\nGLSL ES >= 3.00\r\nSIZE 4 8\r\n[compute shader]\r\n[[unroll]]\r\n[test]\r\n\r\nclear";
        let test = ShaderTest::parse(&Source::new("t", text)).unwrap();
        assert_eq!((test.version, test.size), (Some(Version::new(300, Profile::Es)), [4, 8]));
        assert_eq!((test.units[0].source.first_line, &*test.units[0].source.text()), (6, "[[unroll]]\n"));
        assert!(matches!(test.commands().unwrap()[..], [(9, Command::Clear)]));
    }
}
