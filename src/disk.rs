//! Reads a file that someone else made, which may be huge, or no file at all.

use std::io::{self, Read};
use std::path::Path;

/// Reads up to one byte past `limit`, so that the caller can tell that it was passed.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other(
            "it is a folder, a pipe or a device, and not an ordinary file",
        ));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
