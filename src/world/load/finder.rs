//! Works out which file a name in a map means.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::bundle::Contents;
use crate::world::limits::{FOLDER_ENTRIES, FOLDERS};

/// How many of the last parts of a path from another machine are looked for beside the map.
const TAIL_PARTS: usize = 4;

/// How many folders above a map the root of its web site may be.
const SITE_LEVELS: usize = 8;

/// Where files come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Disk,
    Memory(&'a [(&'a str, &'a [u8])]),
    Bundle(&'a Contents<'a>),
}

/// A name, and the file that mentions it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub by: PathBuf,
    pub name: String,
}

impl Mention {
    pub fn new(by: &Path, name: &str) -> Self {
        Self { by: by.into(), name: name.into() }
    }

    /// Like Tiled, this resolves `..` by the text of the path alone.
    pub fn literal(&self) -> PathBuf {
        let name = match self.name.strip_prefix("file:") {
            Some(url) => plain(&percent_decode_str(url).decode_utf8_lossy()),
            None => plain(&self.name),
        };
        tidy(&self.by.with_file_name("").join(name))
    }
}

/// Of the ways to write a Windows drive or network share, the one with forward slashes.
fn plain(name: &str) -> String {
    let name = name.replace('\\', "/");
    let is_drive = |rest: &&str| rest.get(1..2) == Some(":");
    if let Some(share) = name.strip_prefix("//?/UNC/").or(name.strip_prefix("////")) {
        return format!("//{share}");
    }
    let drive = name.strip_prefix("//?/").or(name.strip_prefix("///")).filter(is_drive);
    drive.or(name.strip_prefix("//").filter(|rest| rest.starts_with('/'))).unwrap_or(&name).into()
}

pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

fn folded(name: &Path) -> String {
    name.to_string_lossy().nfc().collect::<String>().to_lowercase()
}

pub struct Finder<'a> {
    source: Source<'a>,
    found: BTreeMap<Mention, PathBuf>,
    /// What is in each folder, by its name in lower case.
    listings: BTreeMap<PathBuf, BTreeMap<String, PathBuf>>,
}

impl<'a> Finder<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, found: BTreeMap::new(), listings: BTreeMap::new() }
    }

    /// Every name that has been looked for.
    #[cfg(not(target_family = "wasm"))]
    pub fn found(&self) -> &BTreeMap<Mention, PathBuf> {
        &self.found
    }

    /// The same for every path that leads to one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        match self.source {
            Source::Disk => path.canonicalize().unwrap_or_else(|_| tidy(path)),
            Source::Memory(_) => tidy(path),
            Source::Bundle(_) => path.into(),
        }
    }

    /// The file's path, and whether it has just been found elsewhere than the name says.
    pub fn find(&mut self, mention: &Mention) -> (PathBuf, bool) {
        if let Source::Bundle(contents) = self.source {
            return (contents.follow(&mention.by, &mention.name), false);
        }
        if let Some(known) = self.found.get(mention) {
            return (known.clone(), false);
        }
        let literal = self.under_site_root(mention).unwrap_or_else(|| mention.literal());
        let path = self.in_any_case(&literal).or_else(|| self.beside(mention));
        let path = path.unwrap_or_else(|| literal.clone());
        self.found.insert(mention.clone(), path.clone());
        (path.clone(), path != literal)
    }

    /// A map that was published on the web may name a file from the root of its site, which is some folder above it.
    fn under_site_root(&mut self, mention: &Mention) -> Option<PathBuf> {
        let name = mention.name.strip_prefix('/').filter(|name| !name.starts_with('/'))?;
        if self.exists(&mention.literal()) {
            return None;
        }
        let whole = self.identity(&mention.by);
        let mut roots = whole.ancestors().skip(1).take(SITE_LEVELS);
        roots.find_map(|root| Some(tidy(&root.join(name))).filter(|path| self.exists(path)))
    }

    /// A drive or a share that is not here was most likely copied along with the map.
    fn beside(&mut self, Mention { by, name }: &Mention) -> Option<PathBuf> {
        let name = plain(name.trim_start_matches("file:"));
        if !name.starts_with("//") && name.get(1..3) != Some(":/") {
            return None;
        }
        let tails = name.rmatch_indices('/').take(TAIL_PARTS).map(|(at, _)| &name[at + 1..]);
        let tails = Vec::from_iter(tails.filter(|tail| !tail.is_empty() && !tail.starts_with('/')));
        tails.into_iter().rev().find_map(|tail| self.in_any_case(&Mention::new(by, tail).literal()))
    }

    fn in_any_case(&mut self, path: &Path) -> Option<PathBuf> {
        if self.exists(path) {
            return Some(path.into());
        }
        path.components().try_fold(PathBuf::new(), |folder, part| match folder.join(part) {
            exact if self.exists(&exact) || !matches!(part, Component::Normal(_)) => Some(exact),
            _ => Some(folder.join(self.list(&folder)?.get(&folded(part.as_ref()))?)),
        })
    }

    fn exists(&self, path: &Path) -> bool {
        match self.source {
            Source::Disk => path.exists(),
            Source::Memory(files) => files.iter().any(|it| tidy(it.0.as_ref()).starts_with(path)),
            Source::Bundle(_) => false,
        }
    }

    /// The names in a folder, by their lower case.
    pub fn list(&mut self, folder: &Path) -> Option<&BTreeMap<String, PathBuf>> {
        if !self.listings.contains_key(folder) && self.listings.len() < FOLDERS {
            let mut names: Vec<PathBuf> = match self.source {
                Source::Disk => {
                    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten();
                    entries.take(FOLDER_ENTRIES).flatten().map(|it| it.file_name().into()).collect()
                }
                Source::Memory(files) => {
                    let inside =
                        |path: PathBuf| Some(path.strip_prefix(folder).ok()?.iter().next()?.into());
                    files.iter().filter_map(|it| inside(tidy(it.0.as_ref()))).collect()
                }
                Source::Bundle(_) => Vec::new(),
            };
            names.sort();
            self.listings
                .insert(folder.into(), names.into_iter().map(|it| (folded(&it), it)).collect());
        }
        self.listings.get(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_windows_share_or_drive_means_the_same() {
        let path = |name| Mention::new("maps/a.tmx".as_ref(), name).literal();
        for share in [
            r"\\nas\my art\a.png",
            r"\\?\UNC\nas\my art\a.png",
            "file://nas/my%20art/a.png",
            "file:////nas/my art/a.png",
        ] {
            assert_eq!(path(share), Path::new("//nas/my art/a.png"), "{share}");
        }
        for drive in [r"C:\a.png", r"\\?\C:\a.png", "///C:/a.png"] {
            assert_eq!(plain(drive), "C:/a.png");
        }
    }
}
