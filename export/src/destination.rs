//! Where an output goes. A file or folder grows as `NAME.partial`, so `NAME` is always whole.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Seek},
    path::{Path, PathBuf},
};

use crate::{OutputError, files::manifest};

pub struct Destination {
    path: PathBuf,
    partial: PathBuf,
    /// The partial file, or the partial folder's manifest. Locked, so that two commands never write into one another.
    file: File,
    is_folder: bool,
    has_begun: bool,
}

/// Where a finished output is.
#[derive(Debug, PartialEq)]
pub enum Placed {
    Stdout,
    /// Or a folder.
    File(PathBuf),
    /// An earlier file has the name, and this output was not allowed to replace it.
    Beside {
        earlier: PathBuf,
        partial: PathBuf,
    },
}

impl Destination {
    pub fn claim_file(path: &Path) -> Result<Self, OutputError> {
        let path = &followed(path)?;
        if path.is_dir() {
            return Err(failed(path)(io::ErrorKind::IsADirectory.into()));
        } else if path.exists() && !path.is_file() {
            return Err(failed(path)(io::Error::other("it is no plain file; for a pipe, use standard output")));
        }
        let partial = path.with_added_extension("partial");
        let file = lock(&partial, path)?;
        Ok(Self { path: path.to_owned(), partial, file, is_folder: false, has_begun: false })
    }

    pub fn claim_folder(named: &Path) -> Result<Self, OutputError> {
        // Without its last slash, which would hide that it is a link.
        let path = followed(&PathBuf::from_iter(named.components()))?;
        if path.file_name().is_none() || is_mount_point(&path) {
            return Err(OutputError::FixedFolder(named.display().to_string()));
        }
        require_only_exported(&path)?;
        let partial = path.with_added_extension("partial");
        let manifest = partial.join(manifest::NAME);
        if partial.is_symlink() || manifest.is_symlink() {
            return Err(failed(&partial)(io::Error::other("a link is in the way; remove it")));
        }
        if !partial.is_dir() {
            fs::create_dir(&partial).map_err(failed(named))?;
        }
        let file = lock(&manifest, named)?;
        let destination = Self { path, partial, file, is_folder: true, has_begun: false };
        require_only_exported(&destination.partial).map(|()| destination)
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Empties the partial file or folder, and gives its path, with the file or the folder's manifest.
    pub fn begin(&mut self) -> io::Result<(File, &Path)> {
        self.has_begun = true;
        if self.is_folder {
            for entry in fs::read_dir(&self.partial)? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    fs::remove_dir_all(entry.path())?;
                } else if entry.file_name() != manifest::NAME {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        self.file.set_len(0)?;
        self.file.rewind()?;
        Ok((self.file.try_clone()?, &self.partial))
    }

    pub fn finish(self, may_replace: bool) -> Result<Placed, OutputError> {
        if !may_replace && self.path.exists() {
            return Ok(Placed::Beside { earlier: self.path.clone(), partial: self.partial.clone() });
        }
        if self.is_folder {
            // A crawl is long enough for someone to have put a file there since the claim.
            require_only_exported(&self.path)?;
        }
        self.take_name().map_err(failed(&self.path))?;
        Ok(Placed::File(self.path.clone()))
    }

    fn take_name(&self) -> io::Result<()> {
        self.file.sync_all()?;
        let Ok(earlier) = self.path.metadata() else { return fs::rename(&self.partial, &self.path) };
        fs::set_permissions(&self.partial, earlier.permissions())?;
        if !self.is_folder {
            return fs::rename(&self.partial, &self.path);
        }
        // A rename replaces no folder that holds anything, so the earlier one moves to where it will be deleted.
        let bin = tempfile::tempdir_in(folder_of(&self.path))?;
        let aside = bin.path().join("earlier");
        fs::rename(&self.path, &aside)?;
        fs::rename(&self.partial, &self.path).or_else(|error| fs::rename(&aside, &self.path).and(Err(error)))
    }
}

/// A command that was refused leaves nothing empty behind.
impl Drop for Destination {
    fn drop(&mut self) {
        if self.has_begun || !self.file.metadata().is_ok_and(|file| file.len() == 0) {
            return;
        }
        match self.is_folder {
            true => {
                fs::remove_file(self.partial.join(manifest::NAME)).and_then(|()| fs::remove_dir(&self.partial)).ok()
            }
            false => fs::remove_file(&self.partial).ok(),
        };
    }
}

/// A rename would replace the link, and leave what it points at stale.
fn followed(path: &Path) -> Result<PathBuf, OutputError> {
    if path.is_symlink() { path.canonicalize().map_err(failed(path)) } else { Ok(path.into()) }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|&parent| parent != "").unwrap_or(Path::new("."))
}

fn lock(path: &Path, output: &Path) -> Result<File, OutputError> {
    let file = File::options().create(true).write(true).truncate(false).open(path).map_err(failed(output))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(OutputError::InUse(output.display().to_string())),
        // Some network file systems have no locks, which is no reason to refuse them.
        _ => Ok(file),
    }
}

/// A folder may be deleted only if nothing in it is someone's own.
fn require_only_exported(folder: &Path) -> Result<(), OutputError> {
    match manifest::unlisted_file(folder) {
        Ok(Some(file)) => Err(OutputError::ForeignFile { folder: folder.display().to_string(), file }),
        Err(error) if folder.exists() => Err(failed(folder)(error)),
        _ => Ok(()),
    }
}

#[cfg(unix)]
fn is_mount_point(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    path.is_dir() && matches!([path, folder_of(path)].map(Path::metadata), [Ok(a), Ok(b)] if a.dev() != b.dev())
}

#[cfg(not(unix))]
fn is_mount_point(_: &Path) -> bool {
    false
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> OutputError {
    |error| OutputError::Io(path.display().to_string(), error)
}
