//! Decodes an image. What that will take is paid from the world's budget before it is allocated.

use std::fmt::Display;
use std::io::Cursor;

use image::{ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use super::metadata::{bare_jpeg, bare_png};
use crate::world::limits::{Allowance, IMAGE_PIXELS, IMAGE_SIDE};

/// Ends the problem with any image that is damaged or in another format.
pub const UNDECODABLE: &str = "save it as a PNG";

/// What setting up a decoder costs, however small the image.
const DECODER_BYTES: u64 = 4096;
/// A GIF's frame is decoded apart from its picture, and may be this much larger.
const GIF_FRAME_LEEWAY: u64 = 1 << 20;
/// A JPEG of several scans keeps all its coefficients: two bytes in each of three channels.
const COEFFICIENT_BYTES: u64 = 6;
/// So many scans take about as long as decoding one more byte for each pixel.
const SCANS_PER_BYTE: u64 = 4;

pub fn decode(file: &[u8], budget: &mut Allowance) -> Result<RgbaImage, String> {
    budget.spend_or_exhaust(DECODER_BYTES)?;
    match image::guess_format(file).map_err(undecodable)? {
        ImageFormat::Png => decode_png(&bare_png(file), budget),
        ImageFormat::Jpeg => {
            let jpeg = bare_jpeg(file);
            let has_passes = jpeg.is_progressive || jpeg.scans > 1;
            let extra =
                if has_passes { COEFFICIENT_BYTES + jpeg.scans / SCANS_PER_BYTE } else { 0 };
            decode_other(&jpeg.bytes, ImageFormat::Jpeg, budget, |pixels| pixels * extra)
        }
        ImageFormat::Gif => {
            decode_other(file, ImageFormat::Gif, budget, |pixels| 4 * pixels + GIF_FRAME_LEEWAY)
        }
        format => decode_other(file, format, budget, |_| 0),
    }
}

/// A file with the same pixels and nothing else. It is empty if this one can't be decoded.
#[cfg(not(target_family = "wasm"))]
pub fn bare(file: &[u8]) -> Vec<u8> {
    match image::guess_format(file) {
        Ok(ImageFormat::Png) => bare_png(file),
        Ok(ImageFormat::Jpeg) => bare_jpeg(file).bytes,
        _ => {
            let mut png = Cursor::new(Vec::new());
            let image = decode(file, &mut crate::world::limits::decoding_budget()).ok();
            image.map(|image| image.write_to(&mut png, ImageFormat::Png));
            png.into_inner()
        }
    }
}

/// The `image` crate would hold a 16-bit picture whole, and then a copy of it.
fn decode_png(file: &[u8], budget: &mut Allowance) -> Result<RgbaImage, String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let size = decoder.read_header_info().map_err(undecodable)?.size();
    let mut canvas = Canvas::new(size, budget, |_| 0)?;
    let mut reader = decoder.read_info().map_err(undecodable)?;
    let channels = reader.output_color_type().0.samples();
    reader.next_frame(canvas.packed(channels)).map_err(undecodable)?;
    Ok(canvas.into_rgba(channels))
}

/// `extra` gives the bytes that the decoder needs for so many pixels, beside the pixels themselves.
fn decode_other(
    file: &[u8],
    format: ImageFormat,
    budget: &mut Allowance,
    extra: impl Fn(u64) -> u64,
) -> Result<RgbaImage, String> {
    let reader = ImageReader::with_format(Cursor::new(file), format);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let (width, height) = decoder.dimensions();
    let mut canvas = Canvas::new((width, height), budget, &extra)?;
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(extra(u64::from(width) * u64::from(height)));
    decoder.set_limits(limits).map_err(undecodable)?;
    // Each of these formats has a byte for a channel.
    let channels = decoder.color_type().channel_count().into();
    decoder.read_image(canvas.packed(channels)).map_err(undecodable)?;
    Ok(canvas.into_rgba(channels))
}

fn undecodable(error: impl Display) -> String {
    format!("can't decode it ({error}); {UNDECODABLE}")
}

/// An image that is decoded into in its own channels, and then widened where it lies.
struct Canvas(RgbaImage);

impl Canvas {
    fn new(
        (width, height): (u32, u32),
        budget: &mut Allowance,
        extra: impl Fn(u64) -> u64,
    ) -> Result<Self, String> {
        let pixels = u64::from(width) * u64::from(height);
        if !(1..=IMAGE_PIXELS).contains(&pixels) || width.max(height) > IMAGE_SIDE {
            return Err(format!(
                "it is {width} by {height} pixels; the limit is 1 to {IMAGE_PIXELS} in all, and \
                 {IMAGE_SIDE} a side"
            ));
        }
        budget.spend(4 * pixels + extra(pixels))?;
        Ok(Self(RgbaImage::new(width, height)))
    }

    fn packed(&mut self, channels: usize) -> &mut [u8] {
        let bytes: &mut [u8] = &mut self.0;
        let length = bytes.len() / 4 * channels;
        &mut bytes[..length]
    }

    fn into_rgba(mut self, channels: usize) -> RgbaImage {
        let bytes: &mut [u8] = &mut self.0;
        let narrow = if channels < 4 { bytes.len() / 4 } else { 0 };
        for pixel in (0..narrow).rev() {
            let from = pixel * channels;
            let rgba = match bytes[from..from + channels] {
                [red, green, blue] => [red, green, blue, u8::MAX],
                [grey, alpha] => [grey, grey, grey, alpha],
                _ => [bytes[from], bytes[from], bytes[from], u8::MAX],
            };
            bytes[4 * pixel..4 * pixel + 4].copy_from_slice(&rgba);
        }
        self.0
    }
}
