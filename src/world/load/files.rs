//! Reads the files that a map names, within the limits, and knows which of them it uses.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use image::{ImageDecoder, ImageReader, RgbaImage};
use sha2::{Digest, Sha256};

use super::finder::{Finder, Source, tidy};
use super::node::quoted;
use super::tree::{Classes, Tree};
use super::{json, xml};
use crate::world::Rect;
use crate::world::limits::{self, Allowance};
use crate::world::scenery::Sprite;

const NO_SUCH_FILE: &str = "there is no such file; check the path";

/// Whether a problem is only that a file is not there.
pub fn is_missing(problem: &str) -> bool {
    problem.ends_with(NO_SUCH_FILE)
}

/// A file that has been read as what a map said it was.
#[cfg_attr(target_family = "wasm", allow(dead_code, reason = "a page makes no bundle"))]
pub struct Kept {
    pub bytes: Vec<u8>,
    pub is_image: bool,
}

pub struct Files<'a> {
    source: Source<'a>,
    pub finder: Finder<'a>,
    pub classes: Rc<Classes>,
    pub images: Vec<RgbaImage>,
    /// Of each image's pixels, so that saving it another way changes nothing.
    pub image_digests: Vec<[u8; 32]>,
    known_images: BTreeMap<(PathBuf, Option<[u8; 4]>), Sprite>,
    /// In the order of reading. `None` unless a bundle is to be made.
    kept: Option<Vec<(PathBuf, Kept)>>,
    used: BTreeSet<PathBuf>,
    bytes: Allowance,
    pixels: Allowance,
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
            bytes: Allowance::new(limits::WORLD_BYTES, "bytes in all files"),
            pixels: Allowance::new(limits::IMAGE_PIXELS, "pixels in all images"),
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

    fn keep(&mut self, path: &Path, bytes: Vec<u8>, is_image: bool) {
        if let Some(kept) = &mut self.kept {
            kept.push((path.into(), Kept { bytes, is_image }));
        }
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let bytes = match self.source {
            Source::Disk => crate::disk::read(path, limits::FILE_BYTES),
            Source::Memory(files) => files
                .iter()
                .find(|(name, _)| tidy(Path::new(name)) == tidy(path))
                .map(|(_, bytes)| bytes.to_vec())
                .ok_or(std::io::ErrorKind::NotFound.into()),
            Source::Bundle(contents) => contents.file(path),
        };
        let bytes = bytes.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => NO_SUCH_FILE.into(),
            _ => format!("can't read it: {error}"),
        })?;
        if bytes.len() as u64 > limits::FILE_BYTES {
            return Err(format!("the file is past the limit of {} MiB", limits::FILE_BYTES >> 20));
        }
        self.bytes.spend(bytes.len() as u64)?;
        Ok(bytes)
    }

    /// Reads a map, tileset or template, in whichever syntax its content turns out to be.
    pub fn document(&mut self, path: &Path, tag: &str) -> Result<Tree, String> {
        let bytes = self.read(path)?;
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
        // Any JSON at all reads as an empty document, and must not be sent as one.
        let root = tree.root();
        if text.starts_with('<') || root.get("type") == Some(tag) || root.get("tilewidth").is_some()
        {
            self.keep(path, bytes, false);
        }
        Ok(tree.with_classes(self.classes.clone()))
    }

    /// The whole of an image file.
    pub fn image(&mut self, path: &Path, colour_key: Option<[u8; 4]>) -> Result<Sprite, String> {
        let key = (path.to_owned(), colour_key);
        if let Some(&known) = self.known_images.get(&key) {
            return Ok(known);
        }
        let bytes = self.read(path)?;
        let sprite = self.decode(&bytes, colour_key)?;
        self.keep(path, bytes, true);
        self.known_images.insert(key, sprite);
        Ok(sprite)
    }

    pub fn decode(&mut self, bytes: &[u8], colour_key: Option<[u8; 4]>) -> Result<Sprite, String> {
        let unreadable = |error| format!("can't decode it ({error}); save it as a PNG");
        let mut reader = ImageReader::new(Cursor::new(bytes));
        reader.set_format(image::guess_format(bytes).map_err(unreadable)?);
        // A small image can hold a colour profile, or a frame, that unpacks to any size.
        let mut memory = image::Limits::default();
        memory.max_alloc = Some(4 * limits::IMAGE_PIXELS);
        reader.limits(memory);
        let decoder = reader.into_decoder().map_err(unreadable)?;
        let ((width, height), most) = (decoder.dimensions(), limits::IMAGE_SIDE);
        if width.min(height) == 0 || width.max(height) > most {
            return Err(format!(
                "it is {width} by {height} pixels; the limit is 1 to {most} a side"
            ));
        }
        self.pixels.spend(u64::from(width * height))?;
        let mut image =
            image::DynamicImage::from_decoder(decoder).map_err(unreadable)?.into_rgba8();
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
