//! Reads the files that a map names, within the limits, and knows which of them it uses.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use image::RgbaImage;
use sha2::{Digest, Sha256};

use super::finder::{Finder, Source, tidy};
use super::node::quoted;
use super::tree::{Classes, Tree};
use super::{json, pixels, xml};
use crate::world::Rect;
use crate::world::limits::{self, Allowance};
use crate::world::map::SCRIPT_HEADER;
use crate::world::scenery::Sprite;

const NO_SUCH_FILE: &str = "there is no such file; check the path";

/// What parsing a document takes, for each of its bytes.
const DOCUMENT_WEIGHT: u64 = 4;

/// Whether a problem is only that a file is not there, or is no image.
pub fn is_missing(problem: &str) -> bool {
    problem.ends_with(NO_SUCH_FILE) || problem.ends_with(pixels::UNDECODABLE)
}

/// A file that has been read as what a map said it was.
#[cfg_attr(target_family = "wasm", allow(dead_code, reason = "a page makes no bundle"))]
pub enum Kept {
    Document(Rc<Tree>),
    Image(Vec<u8>),
    Script(Arc<[u8]>),
}

/// An image's path, and the colour that is transparent in it.
type KeyedImage = (PathBuf, Option<[u8; 4]>);

pub struct Files<'a> {
    source: Source<'a>,
    pub finder: Finder<'a>,
    pub classes: Rc<Classes>,
    pub images: Vec<RgbaImage>,
    /// Of each image's pixels, so that saving it another way changes nothing.
    pub image_digests: Vec<[u8; 32]>,
    known_images: BTreeMap<KeyedImage, Result<Sprite, String>>,
    /// In the order of reading. `None` unless a bundle is to be made.
    kept: Option<Vec<(PathBuf, Kept)>>,
    used: BTreeSet<PathBuf>,
    budget: Allowance,
}

impl<'a> Files<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self {
            source,
            finder: Finder::new(source),
            classes: Rc::default(),
            images: Vec::new(),
            image_digests: Vec::new(),
            known_images: BTreeMap::new(),
            kept: None,
            used: BTreeSet::new(),
            budget: limits::decoding_budget(),
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn keep_copies(&mut self) {
        self.kept = Some(Vec::new());
    }

    pub fn note_use(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.used.extend(paths);
    }

    /// The copies of the files in use, each once.
    #[cfg(not(target_family = "wasm"))]
    pub fn used(&self) -> impl Iterator<Item = (&Path, &Kept)> {
        let mut left = self.used.clone();
        let all = self.kept.iter().flatten();
        all.filter(move |(path, _)| left.remove(path)).map(|(path, kept)| (&**path, kept))
    }

    /// Whether it was there to be used, though it may not have been.
    #[cfg(not(target_family = "wasm"))]
    pub fn readable(&self) -> BTreeSet<&Path> {
        self.kept.iter().flatten().map(|(path, _)| &**path).collect()
    }

    fn keep(&mut self, path: &Path, file: Kept) {
        if let Some(kept) = &mut self.kept {
            kept.push((path.into(), file));
        }
    }

    fn read(&mut self, path: &Path, weight: u64) -> Result<Vec<u8>, String> {
        self.budget.spend(1)?;
        let bytes = match self.source {
            Source::Disk => hobnob_net::read_at_most(path, limits::FILE_BYTES + 1),
            Source::Memory(files) => files
                .iter()
                .find(|(name, _)| tidy(Path::new(name)) == tidy(path))
                .map(|(_, bytes)| bytes.to_vec())
                .ok_or(std::io::ErrorKind::NotFound.into()),
            Source::Bundle(contents) => contents.file(path),
        };
        // A damaged file may have been unpacked as far as any.
        self.budget.spend_or_exhaust(match &bytes {
            Ok(bytes) => bytes.len() as u64 * weight,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Err(NO_SUCH_FILE.into());
            }
            Err(_) => limits::FILE_BYTES,
        })?;
        let bytes = bytes.map_err(|error| format!("can't read it: {error}"))?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(format!("the file is past the limit of {} MiB", limits::FILE_BYTES >> 20));
        }
        Ok(bytes)
    }

    /// Reads a map, tileset or template, in whichever syntax its content turns out to be.
    pub fn document(&mut self, path: &Path, tag: &str) -> Result<Rc<Tree>, String> {
        let bytes = self.read(path, DOCUMENT_WEIGHT)?;
        let text = decode_text(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim_matches(['\0', '\x1a']).trim();
        let tree = match text.chars().next() {
            Some('<') => xml::parse(text)?,
            Some('{') => json::parse(text, tag)?,
            _ => {
                return Err(format!("this is not a Tiled {tag}: it is neither XML nor JSON"));
            }
        };
        let found = tree.root().tag();
        if found != tag {
            return Err(format!("this is not a Tiled {tag}: it holds a {}", quoted(found)));
        }
        let tree = Rc::new(tree.with_classes(self.classes.clone()));
        self.keep(path, Kept::Document(tree.clone()));
        Ok(tree)
    }

    /// Only a file that says it is a game, so that a map from elsewhere can't have another of the player's files sent to the room.
    pub fn script(&mut self, path: &Path) -> Result<Arc<[u8]>, String> {
        let text = Arc::<[u8]>::from(self.read(path, DOCUMENT_WEIGHT)?);
        if !encoding_rs::UTF_8.decode(&text).0.starts_with(SCRIPT_HEADER) {
            return Err(format!("it is no game, since its first line is not `{SCRIPT_HEADER}1`"));
        }
        self.keep(path, Kept::Script(text.clone()));
        self.used.insert(path.into());
        Ok(text)
    }

    /// The whole of an image file.
    pub fn image(&mut self, path: &Path, colour_key: Option<[u8; 4]>) -> Result<Sprite, String> {
        let key = (path.to_owned(), colour_key);
        if let Some(known) = self.known_images.get(&key) {
            return known.clone();
        }
        let sprite = self.read(path, 1).and_then(|bytes| {
            self.decode(&bytes, colour_key).inspect(|_| self.keep(path, Kept::Image(bytes)))
        });
        self.known_images.insert(key, sprite.clone());
        sprite
    }

    pub fn decode(&mut self, bytes: &[u8], colour_key: Option<[u8; 4]>) -> Result<Sprite, String> {
        let mut image = pixels::decode(bytes, &mut self.budget)?;
        let (width, height) = image.dimensions();
        if let Some(key) = colour_key {
            image.pixels_mut().filter(|pixel| pixel.0 == key).for_each(|pixel| pixel.0 = [0; 4]);
        }
        self.image_digests.push(Sha256::digest(image.as_raw()).into());
        self.images.push(image);
        let source = Rect::new(0, 0, width as i32, height as i32);
        Ok(Sprite { image: self.images.len() - 1, source })
    }
}

/// Tiled writes UTF-8, but a text editor may have saved the file as UTF-16 or Latin-1 since.
fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes) {
        (_, read_as, true) if read_as == encoding_rs::UTF_8 => {
            encoding_rs::mem::decode_latin1(bytes)
        }
        (text, ..) => text,
    }
}
