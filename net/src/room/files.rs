//! Reads a file up to a limit, and replaces one whole or not at all.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;
/// Two games that save different worlds to one file would otherwise fill the disk.
const MAX_SET_ASIDE: usize = 100;

/// The file that a path means, through any symbolic links. It need not exist yet.
///
/// # Errors
/// If the links go round in a circle.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        match path.read_link() {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("it is a symbolic link that leads to itself"))
}

/// The start of a file, up to so many bytes.
///
/// # Errors
/// If it can't be read, or is no ordinary file.
pub fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other(
            "it is a folder, a pipe or a device, and not an ordinary file",
        ));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Gives a file the first free name of `NAME.old`, `NAME.old2` and so on, and returns that.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let endings =
        std::iter::once("old".into()).chain((2..=MAX_SET_ASIDE).map(|it| format!("old{it}")));
    let free = endings
        .map(|it: String| path.with_added_extension(it))
        .find(|it| it.symlink_metadata().is_err());
    let free =
        free.ok_or_else(|| io::Error::other("too many `.old` files are beside it; remove some"))?;
    std::fs::rename(path, &free)?;
    Ok(free)
}

/// No bytes if there is no such file.
pub(crate) fn read_if_there(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    match read_at_most(path, most) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes,
    }
}

/// With `keeps_old`, the file that was there is set aside, once the new one is safely written.
pub(crate) fn write_whole(path: &Path, bytes: &[u8], keeps_old: bool) -> io::Result<()> {
    let path = follow_links(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    if keeps_old {
        let kept = set_aside(&path)?;
        tracing::warn!(
            "{} held something else, which is now in {}",
            path.display(),
            kept.display()
        );
    }
    file.persist(path)?;
    Ok(())
}

pub(crate) fn invalid(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}

/// The same error, with what failed and on which file.
pub(crate) fn about(act: &str, path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("can't {act} {}: {error}", path.display()))
}
