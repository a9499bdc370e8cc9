//! The target folders of the GPU's builds.
//!
//! Cargo runs one build at a time in a folder, and a new folder builds `core` again. So packages share
//! a folder unless they are first built at the same time, and each keeps to its own from then on.

use crate::error::{Error, IoContext};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

/// A target folder, which is taken until this is dropped.
pub(crate) struct Lane {
    pub(crate) dir: PathBuf,
    _lock: File,
}

impl Lane {
    /// Waits for the folder in `root` that the file `choice` names. Without one, takes the first that is free.
    pub(crate) fn take(root: &Path, choice: &Path) -> Result<Self, Error> {
        let chosen = fs::read_to_string(choice).ok().and_then(|number| number.parse().ok());
        let mut number: usize = chosen.unwrap_or(0);
        loop {
            let dir = root.join(format!("lane-{number}"));
            fs::create_dir_all(&dir).at(&dir)?;
            let lock = File::create(dir.join("lock")).at(&dir)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) if chosen.is_none() => number += 1,
                tried => {
                    tried.or_else(|_| lock.lock()).at(&dir)?;
                    crate::write(choice, number.to_string())?;
                    return Ok(Self { dir, _lock: lock });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Lane;

    #[test]
    fn only_builds_at_one_time_get_two_folders_and_each_keeps_its_own() {
        let root = tempfile::tempdir().unwrap();
        let take = |package| Lane::take(root.path(), &root.path().join(package)).unwrap();
        let (first, second) = (take("first"), take("second"));
        let dirs = [first.dir.clone(), second.dir.clone()];
        assert_ne!(dirs[0], dirs[1]);
        drop((first, second));
        assert_eq!(take("second").dir, dirs[1]);
        assert_eq!(take("third").dir, dirs[0]);
    }
}
