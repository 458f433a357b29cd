//! Gives each file a path of its own. Of two that wish for the same, the later is marked with a hash of its URL.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    manifest,
    part::{MARK_BYTES, Part, fold},
    wish::Wish,
};

/// Under Windows's 260, with room for the output's own name.
const MAX_PATH_BYTES: usize = 240;

/// Holds a hash for each file, and two for each folder.
pub struct Names {
    /// Of files and folders, folded.
    taken: HashSet<u64>,
    /// As they are spelled.
    folders: HashSet<u64>,
}

impl Names {
    pub fn new() -> Self {
        Self { taken: HashSet::from_iter([key(manifest::NAME)]), folders: HashSet::default() }
    }

    /// A relative path, with `/` between its parts.
    pub fn grant(&mut self, wish: &Wish) -> String {
        // The file and the last folder may yet be marked, and a folder `_-MARK/` may have to follow.
        let room = MAX_PATH_BYTES - wish.file.spelled(0).len() - 3 * MARK_BYTES - "_/".len();
        let mut path = String::new();
        for folder in &wish.folders {
            if path.len() + folder.spelled(0).len() >= room {
                path = self.take(&path, &Part::new("", None, &wish.place), true) + "/";
                break;
            }
            path = self.take(&path, folder, true) + "/";
        }
        self.take(&path, &wish.file, false)
    }

    fn take(&mut self, folder: &str, part: &Part, is_folder: bool) -> String {
        let mut paths = (0..).map(|attempt| format!("{folder}{}", part.spelled(attempt)));
        let is_ours = |path: &String| match is_folder {
            true => {
                let spelling = xxh3_64(path.as_bytes());
                self.folders.contains(&spelling) || self.taken.insert(key(path)) && self.folders.insert(spelling)
            }
            false => self.taken.insert(key(path)),
        };
        paths.find(is_ours).expect("attempts never run out")
    }
}

fn key(path: &str) -> u64 {
    xxh3_64(fold(path).as_bytes())
}

#[cfg(test)]
mod tests;
