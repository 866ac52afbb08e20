//! What every save has around its contents: a label, a format and a checksum.

use sha2::{Digest as _, Sha256};

const CHECKSUM_BYTES: usize = 32;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("it is not a saved {0}")]
    Foreign(&'static str),
    #[error("it was saved by a newer version; update to open it")]
    Newer,
    #[error("it is damaged; restore it from a backup, or get it from a friend's game")]
    Damaged,
}

/// `kind` is what is saved, and `format` a digit.
pub(super) fn encode(kind: &str, format: u8, contents: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = format!("hobnob-{kind} {format}\n").into_bytes();
    contents(&mut bytes);
    bytes.extend(Sha256::digest(&bytes));
    bytes
}

/// The format, which is at most `latest`, and the contents.
pub(super) fn decode<'a>(
    kind: &'static str,
    latest: u8,
    bytes: &'a [u8],
) -> Result<(u8, &'a [u8]), Fault> {
    let rest =
        bytes.strip_prefix(format!("hobnob-{kind} ").as_bytes()).ok_or(Fault::Foreign(kind))?;
    let (rest, checksum) = rest.split_last_chunk::<CHECKSUM_BYTES>().ok_or(Fault::Damaged)?;
    let (format, contents) = match rest {
        [digit @ b'1'..=b'9', b'\n', contents @ ..] if digit - b'0' <= latest => {
            (digit - b'0', contents)
        }
        // It has been copied as text.
        [digit @ b'1'..=b'9', b'\r', ..] if digit - b'0' <= latest => return Err(Fault::Damaged),
        [b'1'..=b'9', ..] => return Err(Fault::Newer),
        _ => return Err(Fault::Damaged),
    };
    if *Sha256::digest(&bytes[..bytes.len() - CHECKSUM_BYTES]) != *checksum {
        return Err(Fault::Damaged);
    }
    Ok((format, contents))
}
