//! The options of the front end.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How source is read, checked and lowered.
#[derive(Clone, Debug, PartialEq)]
pub struct FrontOptions {
    /// `-D` and `-U`, applied in order.
    pub macros: Vec<MacroOption>,
    /// Overrides any `#version`.
    pub forced_version: Option<Version>,
    /// The version of a shader with no `#version`.
    pub default_version: Version,
    /// The API whose rules apply. `None` means Vulkan for a shader that uses something only Vulkan GLSL has, and
    /// OpenGL for any other.
    pub target_env: Option<TargetEnv>,
    /// Makes errors of what the specification forbids but drivers commonly accept.
    pub pedantic: bool,
    /// What becomes of warnings.
    pub warnings: Warnings,
    /// Values of specialization constants by `constant_id`, each spelled as a GLSL literal, signed or not.
    pub spec_constants: Vec<(u32, String)>,
    /// The most iterations of a loop that is unrolled fully. `None` leaves it to the cost model.
    pub max_unroll: Option<u32>,
    /// Whether to optimize at all.
    pub optimize: bool,
    /// Treats every computation as `precise`.
    pub exact: bool,
    /// The vertices in each patch that is drawn, from 1 to 32. `None` means as many as the tessellation control shader
    /// gives out, or three if there is none.
    pub patch_vertices: Option<u8>,
    /// A bit for each user clip plane that `gl_ClipVertex`, or else `gl_Position`, is clipped against.
    pub clip_planes: u8,
    /// How many render targets `gl_FragColor` is written to, from 1 to 8.
    pub draw_buffers: u8,
    /// Links a separable OpenGL program, which needs no vertex shader but must redeclare `gl_PerVertex`.
    pub separable: bool,
}

impl Default for FrontOptions {
    fn default() -> Self {
        Self {
            macros: Vec::new(),
            forced_version: None,
            default_version: Version::new(110, Profile::Compatibility),
            target_env: None,
            pedantic: false,
            warnings: Warnings::Report,
            spec_constants: Vec::new(),
            max_unroll: None,
            optimize: true,
            exact: false,
            patch_vertices: None,
            clip_planes: 0,
            draw_buffers: 1,
            separable: false,
        }
    }
}

/// A change to the predefined macros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroOption {
    /// As `#define name value`. The name may have a parameter list.
    Define {
        /// The macro's name.
        name: String,
        /// Its replacement text.
        value: String,
    },
    /// As `#undef name`.
    Undefine(String),
}

/// What becomes of warnings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Warnings {
    /// They are dropped.
    Ignore,
    /// They are reported.
    #[default]
    Report,
    /// They are errors.
    Deny,
}

/// The API that a shader is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TargetEnv {
    /// OpenGL or OpenGL ES.
    OpenGl,
    /// Vulkan.
    Vulkan,
}

/// A profile of GLSL. Desktop versions before 1.40 count as compatibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    /// Desktop, without the fixed-function built-ins.
    Core,
    /// Desktop, with them.
    Compatibility,
    /// OpenGL ES.
    Es,
}

/// A version of GLSL. It parses from glslc's spelling, such as `450`, `330core` or `310es`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    /// As in `#version`: 110 to 460, or 100 to 320 for ES.
    pub number: u16,
    /// The profile.
    pub profile: Profile,
}

impl Version {
    const DESKTOP: [u16; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
    const ES: [u16; 4] = [100, 300, 310, 320];

    /// A version, unchecked.
    pub const fn new(number: u16, profile: Profile) -> Self {
        Self { number, profile }
    }

    /// Whether this is GLSL ES.
    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }

    /// The version that `#version number profile` selects, or why there is none.
    pub fn select(number: u16, profile: Option<Profile>) -> Result<Self, String> {
        let profile = match (number, profile) {
            (100, None) => Profile::Es,
            (100, Some(_)) => return Err("version 100 takes no profile".into()),
            (_, Some(Profile::Es)) if Self::ES.contains(&number) => Profile::Es,
            (_, Some(Profile::Es)) => return Err(format!("there is no GLSL ES version {number}")),
            _ if Self::ES.contains(&number) => return Err(format!("version {number} must be followed by `es`")),
            _ if !Self::DESKTOP.contains(&number) => return Err(format!("there is no GLSL version {number}")),
            (..150, Some(_)) => return Err("versions before 150 take no profile".into()),
            (..140, None) => Profile::Compatibility,
            (_, profile) => profile.unwrap_or(Profile::Core),
        };
        Ok(Self { number, profile })
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, profile) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let number = number.parse().map_err(|_| format!("`{text}` is not a version such as 450 or 310es"))?;
        let profile = match profile.trim() {
            "" => None,
            "es" if number == 100 => None,
            name => Some(name.parse().map_err(|_| format!("`{name}` is not core, compatibility or es"))?),
        };
        Self::select(number, profile)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let language = if self.is_es() { "GLSL ES" } else { "GLSL" };
        write!(f, "{language} {}.{:02}", self.number / 100, self.number % 100)
    }
}
