//! What ties machine code to its source. It exists only when [`Options::debug_info`](crate::Options) asks.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::{Location, Target};

/// The most characters of a line that a report quotes.
const QUOTED_CHARACTERS: usize = 160;
/// The most values that a report on pressure names.
const VALUES_SHOWN: usize = 12;

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// The file's name.
    pub file: String,
    /// The line's number, from 1.
    pub number: u32,
    /// The line's text.
    pub text: String,
}

impl From<Location> for SourceLine {
    fn from(location: Location) -> Self {
        Self { file: location.file, number: location.line, text: location.text }
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It goes in comments, so nothing in it may end a line.
        let quoted = format!("{}:{}: {:.QUOTED_CHARACTERS$}", self.file, self.number, self.text.trim());
        f.write_str(&quoted.replace(char::is_control, " "))
    }
}

/// The origin of each instruction of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DebugInfo {
    /// The lines that instructions come from, each once.
    pub lines: Vec<SourceLine>,
    /// One entry for each instruction, in order.
    pub instructions: Vec<InstructionInfo>,
}

/// What is known about one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstructionInfo {
    /// An index into [`DebugInfo::lines`]. Set-up code has none.
    pub line: Option<u32>,
    /// General registers that hold live values after it.
    pub live_registers: u16,
}

impl DebugInfo {
    /// The line that an instruction comes from.
    pub fn line_of(&self, instruction: usize) -> Option<&SourceLine> {
        self.lines.get(self.instructions.get(instruction)?.line? as usize)
    }
}

/// Collects each instruction's place and live registers.
impl FromIterator<(Option<Location>, u16)> for DebugInfo {
    fn from_iter<I: IntoIterator<Item = (Option<Location>, u16)>>(instructions: I) -> Self {
        let mut lines = IndexSet::new();
        let describe = |(location, live_registers): (Option<Location>, u16)| InstructionInfo {
            line: location.map(|location| lines.insert_full(SourceLine::from(location)).0 as u32),
            live_registers,
        };
        let instructions = instructions.into_iter().map(describe).collect();
        Self { lines: lines.into_iter().collect(), instructions }
    }
}

/// The point at which a shader needs more registers than there are, so that it spills or loses a SIMD width.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PressurePeak {
    /// The narrowest width that does not fit.
    pub simd: u8,
    /// The registers needed there at that width.
    pub registers: u32,
    /// Where the peak is.
    pub line: Option<SourceLine>,
    /// The values that are live there, in any order. Reports add up those of one name and line.
    pub live: Vec<LiveValue>,
}

/// A value that is live at a [`PressurePeak`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LiveValue {
    /// The variable that its statement assigns, if that is named on the same line.
    pub variable: Option<String>,
    /// Where it is computed.
    pub line: Option<SourceLine>,
    /// The bytes of register space that it takes at the peak's width.
    pub bytes: u32,
}

impl LiveValue {
    /// A value of this size that is computed at `location`, or else is an input or a constant.
    pub(crate) fn new(location: Option<Location>, bytes: u32) -> Self {
        let variable = location.as_ref().and_then(|at| assigned_variable(&at.text, at.column)).map(String::from);
        Self { variable, line: location.map(SourceLine::from), bytes }
    }
}

/// The variable on the left of the assignment that a column of a line belongs to. Values lose their names in SSA
/// form, and reading them back from the text costs a compilation nothing unless it reports on pressure.
fn assigned_variable(line: &str, column: u32) -> Option<&str> {
    const STATEMENT_ENDS: [char; 3] = [';', '{', '}'];
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let line = line.split("//").next()?;
    let (at, _) = line.char_indices().nth(column.checked_sub(1)? as usize)?;
    // The values that a loop carries are placed at its keyword, and are not its counter.
    if line[at..].split(|c| !is_in_name(c)).next() == Some("for") {
        return None;
    }
    let start = line[..at].rfind(STATEMENT_ENDS).map_or(0, |end| end + 1);
    let end = line[at..].find(STATEMENT_ENDS).map_or(line.len(), |length| at + length);
    let assigns = |&sign: &usize| {
        let before = &line[..sign];
        let compares = before.ends_with(['=', '!', '<', '>']) && !before.ends_with("<<") && !before.ends_with(">>");
        !compares && !line[sign..].starts_with("==")
    };
    let mut signs = line[start..end].match_indices('=').map(|(offset, _)| start + offset).filter(assigns);
    let sign = signs.clone().take_while(|&sign| sign < at).last().or_else(|| signs.next())?;

    // Walk back over the operator, subscripts and fields.
    let mut place = line[start..sign].trim_end_matches(|c| "+-*/%&|^<>".contains(c)).trim_end();
    loop {
        let rest = place.trim_end_matches(is_in_name);
        if place.ends_with(']') {
            let mut depth = 0;
            let opens = |c| {
                depth += i32::from(c == ']') - i32::from(c == '[');
                depth == 0
            };
            place = place[..place.rfind(opens)?].trim_end();
        } else if let Some(owner) = rest.strip_suffix('.') {
            place = owner;
        } else {
            return Some(&place[rest.len()..]).filter(|name| !name.is_empty());
        }
    }
}

impl PressurePeak {
    /// The peak in words, line by line: where it is, then what is live there, largest first.
    pub fn explain(&self, target: Target) -> Vec<String> {
        let (simd, needed, available) = (self.simd, self.registers, target.hardware().grf_count);
        let place = self.line.as_ref().map_or(String::new(), |line| format!(" at {line}"));
        let mut sizes = IndexMap::<String, u64>::new();
        for value in &self.live {
            let owner = match (&value.variable, &value.line) {
                (Some(variable), _) => format!("`{variable}`"),
                (None, Some(line)) => format!("computed at {line}"),
                (None, None) => "inputs and constants".into(),
            };
            *sizes.entry(owner).or_default() += u64::from(value.bytes);
        }
        sizes.sort_by(|_, left, _, right| right.cmp(left));
        let rest: u64 = sizes.values().skip(VALUES_SHOWN).sum();
        let others = (rest > 0).then(|| (format!("{} others", sizes.len() - VALUES_SHOWN), rest));
        let rows = sizes.into_iter().take(VALUES_SHOWN).chain(others);
        let rows = rows.map(|(owner, bytes)| format!("{:7}  {owner}", bytes.div_ceil(target.grf_bytes().into())));
        let heading = format!("SIMD{simd} needs {needed} registers of {available}{place}");
        [heading, "Live there, in registers:".into()].into_iter().chain(rows).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_named_after_the_variable_that_its_statement_assigns() {
        for (marked, name) in [
            ("vec3 light = a @* b;", Some("light")),
            ("float a = x, b = y @+ 1.0, c = z;", Some("b")),
            ("for (int i = 0; i <= 4; i++) state[at[i]].near.xy @+= v;", Some("state")),
            ("/* é */ if (a == b) bits <<= @f(a != b, a >= b);", Some("bits")),
            ("float table[4] = @make();", Some("table")),
            ("x = 1.0; return a @* b; // y = a", None),
            ("if (a @<= b) { x = 1.0; }", None),
            ("@for (int i = 0; i < n; i++)", None),
            ("]] = @a", None),
        ] {
            let column = marked.chars().position(|c| c == '@').unwrap() as u32 + 1;
            assert_eq!(assigned_variable(&marked.replace('@', ""), column), name, "{marked}");
        }
    }
}
