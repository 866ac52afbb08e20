//! Takes out of an image file all that is not its pixels: the author, the place, a thumbnail, a colour profile.
//! Guests must not be sent that, and a decoder must not unpack it.

/// The chunks that make a PNG's pixels.
const PNG_CHUNKS: [&[u8]; 5] = [b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"];
const PNG_SIGNATURE_BYTES: usize = 8;
/// A chunk's length, name and checksum.
const PNG_CHUNK_OVERHEAD: usize = 12;

const START_OF_IMAGE: u8 = 0xd8;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const PROGRESSIVE_FRAME: u8 = 0xc2;
const COMMENT: u8 = 0xfe;
/// Adobe's segment says what the channels mean, and has room for nothing else.
const ADOBE: [u8; 9] = *b"\xff\xee\0\x0eAdobe";

/// A file that is cut short stays so, for the decoder to refuse.
pub fn bare_png(file: &[u8]) -> Vec<u8> {
    let (signature, mut rest) = file.split_at(PNG_SIGNATURE_BYTES.min(file.len()));
    let mut bare = signature.to_vec();
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some(name) = after.get(..4)
    {
        let length = (u32::from_be_bytes(*length) as usize).saturating_add(PNG_CHUNK_OVERHEAD);
        let chunk;
        (chunk, rest) = rest.split_at(length.min(rest.len()));
        if PNG_CHUNKS.contains(&name) {
            bare.extend_from_slice(chunk);
        }
        if name == b"IEND" {
            break;
        }
    }
    bare
}

pub struct Jpeg {
    pub bytes: Vec<u8>,
    /// How often the decoder goes over the whole picture.
    pub scans: u64,
    pub is_progressive: bool,
}

pub fn bare_jpeg(mut rest: &[u8]) -> Jpeg {
    let mut bare = Jpeg { bytes: Vec::new(), scans: 0, is_progressive: false };
    while let Some(start) = next_marker(rest) {
        rest = &rest[start..];
        let marker = rest[1];
        let mut length = match (marker, rest.get(2..4)) {
            (START_OF_IMAGE | END_OF_IMAGE, _) | (_, None) => 2,
            (_, Some(length)) => {
                rest.len().min(2 + usize::from(length[0]) * 256 + usize::from(length[1]))
            }
        };
        if marker == START_OF_SCAN {
            bare.scans += 1;
            length = next_marker(&rest[length..]).map_or(rest.len(), |coded| length + coded);
        }
        bare.is_progressive |= marker == PROGRESSIVE_FRAME;
        let segment;
        (segment, rest) = rest.split_at(length);
        if !matches!(marker, 0xe0..=0xef | COMMENT) || segment.starts_with(&ADOBE) {
            bare.bytes.extend_from_slice(segment);
        }
        if marker == END_OF_IMAGE {
            break;
        }
    }
    bare
}

/// Passes over escaped bytes, restart markers and padding.
fn next_marker(bytes: &[u8]) -> Option<usize> {
    bytes.windows(2).position(|pair| pair[0] == 0xff && !matches!(pair[1], 0 | 0xd0..=0xd7 | 0xff))
}
