//! Finds and reads the files that a map names, from disk or from memory, within the limits.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Component, Path, PathBuf};

use image::{ImageDecoder, ImageReader, RgbaImage};
use sha2::{Digest, Sha256};

use super::node::{Node, quoted};
use super::tree::Tree;
use super::{cells, json, within::Within, xml};
use crate::world::Rect;
use crate::world::limits::{self, Allowance};
use crate::world::scenery::Sprite;

/// Where files come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Disk,
    Memory(&'a [(&'a str, &'a [u8])]),
}

pub struct Files<'a> {
    source: Source<'a>,
    pub images: Vec<RgbaImage>,
    /// Of each image's pixels, so that saving it another way changes nothing.
    pub image_digests: Vec<[u8; 32]>,
    known_images: BTreeMap<(PathBuf, Option<[u8; 4]>), Sprite>,
    bytes: Allowance,
    pixels: Allowance,
}

/// The path of `name`, which the file at `beside` mentions. Like Tiled, this resolves `..` by the
/// text of the path alone.
pub fn resolve(beside: &Path, name: &str) -> PathBuf {
    tidy(&beside.with_file_name("").join(name.replace('\\', "/")))
}

fn tidy(path: &Path) -> PathBuf {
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

impl<'a> Files<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self {
            source,
            images: Vec::new(),
            image_digests: Vec::new(),
            known_images: BTreeMap::new(),
            bytes: Allowance::new(limits::WORLD_BYTES, "bytes in all files"),
            pixels: Allowance::new(limits::IMAGE_PIXELS, "pixels in all images"),
        }
    }

    /// The same for every path that leads to one file.
    pub fn identity(&self, path: &Path) -> PathBuf {
        match self.source {
            Source::Disk => path.canonicalize().unwrap_or_else(|_| tidy(path)),
            Source::Memory(_) => tidy(path),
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
        };
        let bytes = bytes.map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => "there is no such file; check the path".into(),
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
        Ok(tree)
    }

    /// The whole of the image that an `image` node names or holds, if it does either.
    pub fn image(&mut self, node: Node, beside: &Path) -> Result<Option<Sprite>, String> {
        let colour_key = node.colour("trans")?;
        if let Some(data) = node.child("data") {
            return self
                .decode(&cells::base64(data.text())?, colour_key)
                .within("its image")
                .map(Some);
        }
        let Some(name) = node.get("source") else {
            return Ok(None);
        };
        let key = (resolve(beside, name), colour_key);
        if !self.known_images.contains_key(&key) {
            let sprite = self.read(&key.0).and_then(|bytes| self.decode(&bytes, colour_key));
            self.known_images
                .insert(key.clone(), sprite.within(format!("image {}", quoted(name)))?);
        }
        Ok(self.known_images.get(&key).copied())
    }

    fn decode(&mut self, bytes: &[u8], colour_key: Option<[u8; 4]>) -> Result<Sprite, String> {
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
