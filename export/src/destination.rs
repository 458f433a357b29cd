//! Where an output goes. A file grows as `FILE.partial`, so `FILE` is always whole.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use crate::{OutputError, format::Writer};

pub enum Destination {
    Stdout,
    File(PartialFile),
}

pub struct PartialFile {
    path: PathBuf,
    partial: PathBuf,
    /// Locked, so that two commands never write into one another.
    file: File,
    has_begun: bool,
}

/// Where a finished output is.
pub enum Placed {
    Stdout,
    File(PathBuf),
    /// An earlier file has the name, and this output was not allowed to replace it.
    Beside {
        earlier: PathBuf,
        partial: PathBuf,
    },
}

impl Destination {
    pub fn claim(path: &Path) -> Result<Self, OutputError> {
        let name = || path.display().to_string();
        if path.is_dir() {
            return Err(OutputError::Io(name(), io::ErrorKind::IsADirectory.into()));
        }
        let partial = path.with_added_extension("partial");
        let file =
            File::options().create(true).append(true).open(&partial).map_err(|error| OutputError::Io(name(), error))?;
        // Some network file systems have no locks, which is no reason to refuse them.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(OutputError::InUse(name()));
        }
        Ok(Self::File(PartialFile { path: path.to_owned(), partial, file, has_begun: false }))
    }

    pub fn begin(&mut self) -> io::Result<Writer> {
        let Self::File(output) = self else { return Ok(Box::new(io::stdout())) };
        output.has_begun = true;
        output.file.set_len(0)?;
        Ok(Box::new(output.file.try_clone()?))
    }

    pub fn finish(&self, may_replace: bool) -> io::Result<Placed> {
        let Self::File(PartialFile { path, partial, file, .. }) = self else { return Ok(Placed::Stdout) };
        if let Ok(earlier) = path.metadata() {
            if !may_replace {
                return Ok(Placed::Beside { earlier: path.clone(), partial: partial.clone() });
            }
            file.set_permissions(earlier.permissions())?;
        }
        file.sync_all()?;
        fs::rename(partial, path)?;
        Ok(Placed::File(path.clone()))
    }

    pub fn failed(&self, error: io::Error) -> OutputError {
        match self {
            Self::Stdout => OutputError::Io("to standard output".into(), error),
            Self::File(output) => OutputError::Io(output.path.display().to_string(), error),
        }
    }
}

/// A command that was refused leaves no empty file behind.
impl Drop for PartialFile {
    fn drop(&mut self) {
        if !self.has_begun && self.file.metadata().is_ok_and(|file| file.len() == 0) {
            fs::remove_file(&self.partial).ok();
        }
    }
}
