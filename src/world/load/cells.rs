//! Decodes a tile layer's cells, from any encoding, never unpacking more than the layer can hold.

use std::io::Read;

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::node::{Node, quoted, tile_id};
use super::within::Within;
use crate::world::Rect;
use crate::world::limits::Allowance;

/// Tiled sizes an infinite map by the squares of this many tiles that hold anything.
const CHUNK_SIDE: i32 = 16;

/// Tile numbers, row by row, over an area counted in tiles.
#[derive(Default)]
pub struct Cells {
    pub area: Rect,
    pub ids: Vec<u32>,
}

/// How a layer's cells are written, in all its chunks.
#[derive(Clone, Copy)]
struct Format<'a> {
    encoding: Option<&'a str>,
    compression: Option<&'a str>,
}

impl Cells {
    pub fn read(layer: Node, infinite: bool, room: &mut Allowance) -> Result<Self, String> {
        let data = layer.child("data").ok_or("it has no data; save the map again from Tiled")?;
        let format =
            Format { encoding: data.get("encoding"), compression: data.get("compression") };
        if !infinite {
            return Self::read_block(layer, format, data.text(), room);
        }
        let mut blocks = Vec::new();
        if !data.text().trim().is_empty() {
            blocks.push(Self::read_block(layer, format, data.text(), room)?);
        }
        for chunk in data.all("chunk") {
            blocks.push(Self::read_block(chunk, format, chunk.text(), room).within("a chunk")?);
        }
        let filled = || blocks.iter().flat_map(Self::filled);
        let square = |x: i32, y: i32| {
            let [x, y] = [x, y].map(|along| along - along.rem_euclid(CHUNK_SIDE));
            Rect::new(x, y, CHUNK_SIDE, CHUNK_SIDE)
        };
        let area = filled().fold(Rect::default(), |area, (x, y, _)| area.union(square(x, y)));
        room.spend(area.area().saturating_sub(blocks.iter().map(|block| block.area.area()).sum()))?;
        let mut ids = vec![0; area.area() as usize];
        for (x, y, id) in filled() {
            ids[((y - area.y) * area.width + x - area.x) as usize] = id;
        }
        Ok(Self { area, ids })
    }

    pub fn filled(&self) -> impl Iterator<Item = (i32, i32, u32)> {
        let Rect { x, y, width, .. } = self.area;
        let filled = (0..).zip(&self.ids).filter(|&(_, &id)| id != 0);
        filled.map(move |(index, &id)| (x + index % width, y + index / width, id))
    }

    /// The tile number at a column and row, or 0.
    pub fn at(&self, x: i32, y: i32) -> u32 {
        let Rect { x: left, y: top, width, .. } = self.area;
        if self.area.contains(x, y) { self.ids[((y - top) * width + x - left) as usize] } else { 0 }
    }

    fn read_block(
        block: Node,
        format: Format,
        text: &str,
        room: &mut Allowance,
    ) -> Result<Self, String> {
        let (width, height) = (block.positive("width")?, block.positive("height")?);
        let (x, y) = (block.whole("x")?.unwrap_or(0), block.whole("y")?.unwrap_or(0));
        let area = Rect::new(x, y, width, height);
        room.spend(area.area())?;
        let wanted = area.area() as usize;
        let ids: Vec<u32> = match format.encoding.unwrap_or("csv") {
            "csv" => text
                .split(|letter: char| letter == ',' || letter.is_whitespace())
                .filter(|id| !id.is_empty())
                .take(wanted + 1)
                .map(tile_id)
                .collect::<Result<_, _>>()?,
            "base64" => {
                let bytes = unpack(base64(text)?, format.compression, (wanted + 1) * 4)?;
                bytes.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id)).collect()
            }
            other => {
                return Err(format!("the encoding {} is unknown; use CSV", quoted(other)));
            }
        };
        if ids.len() != wanted {
            let found =
                if ids.len() < wanted { format!("only {}", ids.len()) } else { "more".into() };
            return Err(format!(
                "{width} by {height} tiles need {wanted} cells, but its data has {found}; \
                 save the map again from Tiled"
            ));
        }
        Ok(Self { area, ids })
    }
}

pub fn base64(text: &str) -> Result<Vec<u8>, String> {
    let digits: String = text.split_ascii_whitespace().collect();
    data_encoding::BASE64_NOPAD
        .decode(digits.trim_end_matches('=').as_bytes())
        .map_err(|error| format!("its base64 data is damaged ({error})"))
}

/// Stops once it has `most` bytes, so that a bomb costs no more than an honest layer.
fn unpack(packed: Vec<u8>, compression: Option<&str>, most: usize) -> Result<Vec<u8>, String> {
    let drain = |reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        let read = reader.take(most as u64).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|error| error.to_string())
    };
    let unpacked = match compression {
        None => return Ok(packed),
        Some("gzip") => drain(&mut flate2::read::GzDecoder::new(&packed[..])),
        Some("zlib") => drain(&mut flate2::read::ZlibDecoder::new(&packed[..])),
        Some("zstd") => unpack_zstd(&packed, most),
        Some(other) => {
            return Err(format!("the compression {} is unknown; use zlib", quoted(other)));
        }
    };
    unpacked.map_err(|error| format!("its compressed data is damaged ({error})"))
}

/// The streaming decoder would first fill whatever window the data asks for.
fn unpack_zstd(mut packed: &[u8], most: usize) -> Result<Vec<u8>, String> {
    let mut decoder = FrameDecoder::new();
    let finished = decoder
        .init(&mut packed)
        .and_then(|()| decoder.decode_blocks(&mut packed, BlockDecodingStrategy::UptoBytes(most)))
        .map_err(|error| error.to_string())?;
    decoder.collect().filter(|_| finished).ok_or("it holds more cells than the layer".into())
}
