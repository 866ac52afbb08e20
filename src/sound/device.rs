//! Windows and macOS: a stream to the default device. Both take floats.

use std::error::Error;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{OutputCallbackInfo, Stream, StreamConfig};

/// `fill` is given a rate, and fills a buffer of one channel.
pub fn open(
    mut fill: impl FnMut(u32, &mut [f32]) + Send + 'static,
) -> Result<Stream, Box<dyn Error>> {
    let device = cpal::default_host().default_output_device().ok_or("there is no device")?;
    let config = StreamConfig::from(device.default_output_config()?);
    let (rate, channels, mut samples) =
        (config.sample_rate, usize::from(config.channels), Vec::new());
    let write = move |frames: &mut [f32], _: &OutputCallbackInfo| {
        samples.resize(frames.len() / channels, 0.0);
        fill(rate, &mut samples);
        frames.chunks_mut(channels).zip(&samples).for_each(|(frame, sample)| frame.fill(*sample));
    };
    let stream = device.build_output_stream(
        config,
        write,
        |error| tracing::debug!(%error, "sound"),
        None,
    )?;
    stream.play()?;
    Ok(stream)
}
