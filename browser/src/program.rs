//! Finds Chromium.

use std::{
    env,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

const USUAL_NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chromium-headless-shell",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// The program that `setting` gives by path or by name, or else the first with a usual name.
pub fn find_chromium(setting: Option<&Path>) -> Result<PathBuf, String> {
    match setting {
        Some(name) => locate(name).ok_or_else(|| {
            format!("{} is not a program; give Chromium's path with --chromium or TRAWLNET_CHROMIUM", name.display())
        }),
        None => USUAL_NAMES.iter().find_map(|name| locate(Path::new(name))).ok_or_else(|| {
            "rendering needs Chromium, which is not on PATH; install it (apt install chromium), \
             or give its path with --chromium or TRAWLNET_CHROMIUM"
                .into()
        }),
    }
}

fn locate(name: &Path) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    if name.components().count() > 1 {
        return Some(name.to_owned()).filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}
