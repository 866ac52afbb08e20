//! Makes a bundle of the files that a loaded world has turned out to use.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::DeflateEncoder;

use super::bundle::{Bundle, Entry, HEADER, Index};
use super::files::{Files, Kept};
use crate::world::limits::{BUNDLE_BYTES, BUNDLE_INDEX_BYTES};

/// Copies of a world give the same bytes wherever they lie, so that any of their owners can finish a transfer.
pub fn pack(files: &Files, first: &Path) -> Result<Bundle, String> {
    let (mut index, mut data) = (Index::default(), Vec::new());
    let mut sent = Vec::from_iter(files.used());
    sent.sort_by_key(|(path, _)| *path != first);
    let by_path =
        BTreeMap::from_iter(sent.iter().zip(0..).map(|((path, _), place)| (*path, place)));
    let by_identity: BTreeMap<PathBuf, usize> =
        by_path.iter().map(|(path, &place)| (files.finder.identity(path), place)).collect();
    for (path, Kept { bytes, is_image }) in &sent {
        let start = data.len();
        match is_image {
            true => data.extend_from_slice(bytes),
            false => {
                drop(DeflateEncoder::new(&bytes[..], Compression::default()).read_to_end(&mut data))
            }
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        let mentions = BTreeMap::new();
        index.files.push(Entry { name, bytes: start..data.len(), deflated: !is_image, mentions });
    }
    for (mention, path) in files.finder.found() {
        let place = by_path.get(&**path).or_else(|| by_identity.get(&files.finder.identity(path)));
        if let Some((&by, &place)) = by_path.get(&*mention.by).zip(place) {
            index.files[by].mentions.insert(mention.name.clone(), place);
        }
    }
    index.classes = (*files.classes).clone();
    let index = serde_json::to_vec(&index).map_err(|error| error.to_string())?;
    let bytes = [HEADER, &index, b"\n", &data].concat();
    if index.len() >= BUNDLE_INDEX_BYTES {
        return Err("it has too many files; gather its images into a few sheets".into());
    }
    if bytes.len() > BUNDLE_BYTES {
        return Err(format!("its files are past the limit of {} MiB", BUNDLE_BYTES >> 20));
    }
    let files = sent.iter().map(|(path, kept)| (path.into(), kept.bytes.len())).collect();
    Ok(Bundle { bytes: bytes.into(), files })
}
