//! Linux: a stream to PulseAudio, or to PipeWire, which answers on the same socket.

use std::error::Error;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, ChannelMap, PlaybackStreamParams, SampleFormat, SampleSpec};
use pulseaudio::{AsPlaybackSource, Client, PlaybackStream};

use super::synth::RATE;

/// A sixteenth of a second. The server's default is two seconds.
const BUFFER_BYTES: u32 = RATE / 16 * size_of::<f32>() as u32;

/// `fill` is given a rate, and fills a buffer of one channel.
pub fn open(
    mut fill: impl FnMut(u32, &mut [f32]) + Send + 'static,
) -> Result<PlaybackStream, Box<dyn Error>> {
    let params = PlaybackStreamParams {
        sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 1, sample_rate: RATE },
        channel_map: ChannelMap::mono(),
        sink_name: Some(protocol::DEFAULT_SINK.to_owned()),
        buffer_attr: BufferAttr { target_length: BUFFER_BYTES, ..BufferAttr::default() },
        flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
        ..PlaybackStreamParams::default()
    };
    let mut samples = Vec::new();
    let source = move |bytes: &mut [u8]| {
        let (slots, _) = bytes.as_chunks_mut();
        samples.resize(slots.len(), 0.0);
        fill(RATE, &mut samples);
        slots.iter_mut().zip(&samples).for_each(|(slot, sample)| *slot = sample.to_le_bytes());
        size_of_val(slots)
    };
    let client = Client::from_env(c"hobnob")?;
    Ok(futures::executor::block_on(
        client.create_playback_stream(params, source.as_playback_source()),
    )?)
}
