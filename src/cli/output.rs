//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Error;
use super::batch::Console;

/// Whether `path` is `-`, which stands for stdin or stdout.
pub(super) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

impl Console {
    /// Writes a file, making its directory if need be, or adds to stdout for `-`.
    pub fn save(&mut self, path: &Path, contents: &[u8]) -> Result<(), Error> {
        if is_standard_stream(path) {
            self.stdout.extend(contents);
            return Ok(());
        }
        write(path, contents).map_err(|why| Error::file("write", path, why))
    }
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(link) if link.is_symlink() && path.is_file() => replace(&path.canonicalize()?, contents),
        // A rename would put a plain file in the place of a device or a pipe.
        Ok(other) if !other.is_file() => fs::write(path, contents),
        _ => replace(path, contents),
    }
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    // Creating the file here gives it the usual permissions, where a temporary file's are private.
    let create = || tempfile::Builder::new().make_in(directory, |path| File::create_new(path));
    let mut file = create().or_else(|_| fs::create_dir_all(directory).and_then(|()| create()))?;
    file.as_file_mut().write_all(contents)?;
    file.persist(path)?;
    Ok(())
}

/// Refuses to write over an input.
pub(super) fn protect<'a>(output: Option<&Path>, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let Some(existing) = output.filter(|output| output.is_file()).and_then(|output| output.canonicalize().ok()) else {
        return Ok(());
    };
    match inputs.into_iter().find(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        Some(input) => Err(Error::Usage(format!("`{}` is an input, and would be overwritten", input.display()))),
        None => Ok(()),
    }
}

/// Refuses a shader's name for something that is not a shader: the option's own value was surely left out.
pub(super) fn refuse_shader_name(option: &str, output: Option<&Path>) -> Result<(), Error> {
    match output.filter(|output| super::inputs::is_shader(output)) {
        Some(path) => {
            Err(Error::Usage(format!("{option} would write to `{}`, which is named like a shader", path.display())))
        }
        None => Ok(()),
    }
}
