//! Makes a bundle of the files that a loaded world has turned out to use.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::DeflateEncoder;

use super::bundle::{Bundle, Entry, HEADER, Index};
use super::files::{Files, Kept};
use super::finder::Mention;
use super::loader::Loader;
use super::pixels;
use super::rewrite::{Named, Rewriter};
use crate::world::limits::{BUNDLE_BYTES, BUNDLE_INDEX_BYTES};

/// Copies of a world give the same bytes wherever they lie, so that any of their owners can finish a transfer.
pub fn pack(Loader { files, named_entries, .. }: &Loader, first: &Path) -> Result<Bundle, String> {
    let mut sent = Vec::from_iter(files.used());
    sent.sort_by_key(|(path, _)| *path != first);
    let names = Names::new(files, sent.iter().map(|(path, _)| *path));
    let (mut index, mut data, mut sizes) = (Index::default(), Vec::new(), Vec::new());
    for &(path, kept) in &sent {
        let start = data.len();
        let (kind, size) = match kept {
            Kept::Image(file) => {
                data.extend(pixels::bare(file));
                ("image", data.len() - start)
            }
            Kept::Script(text) => {
                let mut packer = DeflateEncoder::new(&text[..], Compression::default());
                packer.read_to_end(&mut data).map_err(|error| error.to_string())?;
                ("game.lua", text.len())
            }
            Kept::Document(tree) => {
                let file = |name: &str| names.of_file(&Mention::new(path, name));
                let xml =
                    Rewriter::rewrite(tree.root(), &file, &|it| names.number(it), named_entries);
                let mut packer = DeflateEncoder::new(xml.as_bytes(), Compression::default());
                packer.read_to_end(&mut data).map_err(|error| error.to_string())?;
                (tree.root().tag(), xml.len())
            }
        };
        // Players see a map's name, which is that of its file unless it has another.
        let name = path.file_name().filter(|_| kind == "map").map(|name| name.to_string_lossy());
        index.files.push(Entry {
            name: name.unwrap_or(kind.into()).into(),
            bytes: start..data.len(),
            deflated: kind != "image",
            mentions: BTreeMap::new(),
        });
        sizes.push((path.into(), size));
    }
    for (mention, path) in files.finder.found() {
        if let (Some(&by), Some(number), Some(place)) =
            (names.by_path.get(&*mention.by), names.number(&mention.name), names.place(path))
        {
            index.files[by].mentions.insert(number, place);
        }
    }
    let index = serde_json::to_vec(&index).map_err(|error| error.to_string())?;
    let bytes = [HEADER, &index, b"\n", &data].concat();
    if index.len() >= BUNDLE_INDEX_BYTES {
        return Err("it has too many files; gather its images into a few sheets".into());
    }
    if bytes.len() > BUNDLE_BYTES {
        return Err(format!("its files are past the limit of {} MiB", BUNDLE_BYTES >> 20));
    }
    Ok(Bundle { bytes: bytes.into(), files: sizes })
}

/// What stands for each name of a file, and where in the index the file is.
struct Names<'a> {
    files: &'a Files<'a>,
    /// All that were looked for, in order.
    names: Vec<&'a str>,
    readable: BTreeSet<&'a Path>,
    by_path: BTreeMap<&'a Path, usize>,
    by_identity: BTreeMap<PathBuf, usize>,
}

impl<'a> Names<'a> {
    fn new(files: &'a Files<'a>, sent: impl Iterator<Item = &'a Path>) -> Self {
        let names = BTreeSet::from_iter(files.finder.found().keys().map(|mention| &*mention.name));
        let by_path = BTreeMap::from_iter(sent.zip(0..));
        let by_identity = by_path.iter().map(|(path, &place)| (files.finder.identity(path), place));
        Self {
            files,
            names: Vec::from_iter(names),
            readable: files.readable(),
            by_identity: by_identity.collect(),
            by_path,
        }
    }

    /// Numbers sort as their names do, since exits become doors in that order.
    fn number(&self, name: &str) -> Option<String> {
        let digits = self.names.len().max(1).ilog10() as usize + 1;
        self.names.binary_search(&name).ok().map(|number| format!("{number:0digits$}"))
    }

    fn place(&self, path: &Path) -> Option<usize> {
        self.by_path
            .get(path)
            .or_else(|| self.by_identity.get(&self.files.finder.identity(path)))
            .copied()
    }

    fn of_file(&self, mention: &Mention) -> Named {
        let path = self.files.finder.found().get(mention);
        let is_needed =
            path.is_some_and(|it| self.place(it).is_some() || !self.readable.contains(&**it));
        self.number(&mention.name).filter(|_| is_needed).map_or(Named::Unused, Named::As)
    }
}
