//! Windows and macOS: streams through cpal, at the device's own rate. Both systems take floats.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, InputCallbackInfo, OutputCallbackInfo, StreamConfig};

use super::callbacks::Fallible;
use crate::status::{Device, Direction};
use crate::{RATE, Resampler, Stereo};

const ODD_RATE: &str = "the device has a rate that can't be converted";

fn all(direction: Direction) -> Fallible<Vec<cpal::Device>> {
    Ok(match direction {
        Direction::Input => cpal::default_host().input_devices()?.collect(),
        Direction::Output => cpal::default_host().output_devices()?.collect(),
    })
}

fn default(direction: Direction) -> Option<cpal::Device> {
    match direction {
        Direction::Input => cpal::default_host().default_input_device(),
        Direction::Output => cpal::default_host().default_output_device(),
    }
}

fn id_of(device: &cpal::Device) -> Option<String> {
    Some(device.id().ok()?.to_string())
}

fn find(direction: Direction, id: Option<&str>) -> Fallible<cpal::Device> {
    let device = match id {
        Some(_) => all(direction)?.into_iter().find(|it| id_of(it).as_deref() == id),
        None => default(direction),
    };
    Ok(device.ok_or("there is no device")?)
}

pub fn list(direction: Direction) -> Fallible<Vec<Device>> {
    let describe = |it: cpal::Device| {
        Some(Device { id: id_of(&it)?, name: it.description().ok()?.name().into() })
    };
    Ok(all(direction)?.into_iter().filter_map(describe).collect())
}

pub struct Stream {
    _stream: cpal::Stream,
    has_failed: Arc<AtomicBool>,
    /// For a stream to the default device: which that was.
    default: Option<(Direction, Option<String>)>,
}

fn on_error(has_failed: &Arc<AtomicBool>) -> impl FnMut(cpal::Error) + Send + use<> {
    let has_failed = has_failed.clone();
    move |error| {
        tracing::debug!(%error, "trouble with a stream of sound");
        if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::RealtimeDenied) {
            has_failed.store(true, Ordering::Relaxed);
        }
    }
}

impl Stream {
    pub fn record(
        id: Option<&str>,
        mut take: impl FnMut(&[f32]) + Send + 'static,
    ) -> Fallible<Self> {
        let (device, has_failed) = (find(Direction::Input, id)?, Arc::default());
        let config = StreamConfig::from(device.default_input_config()?);
        let channels = usize::from(config.channels).max(1);
        let mut resampler = Resampler::new(config.sample_rate, RATE).ok_or(ODD_RATE)?;
        let read = move |frames: &[f32], _: &InputCallbackInfo| {
            let mean = |frame: &[f32]| frame.iter().sum::<f32>() / channels as f32;
            take(&resampler.convert(frames.chunks(channels).map(mean)));
        };
        let stream = device.build_input_stream(config, read, on_error(&has_failed), None)?;
        Self::start(stream, has_failed, id.is_none().then(|| (Direction::Input, id_of(&device))))
    }

    pub fn play(
        id: Option<&str>,
        mut next: impl FnMut() -> Stereo + Send + 'static,
    ) -> Fallible<Self> {
        let (device, has_failed) = (find(Direction::Output, id)?, Arc::default());
        let config = StreamConfig::from(device.default_output_config()?);
        let channels = usize::from(config.channels).max(1);
        let resampler = || Resampler::new(RATE, config.sample_rate).ok_or(ODD_RATE);
        let (mut resamplers, mut ready) = ([resampler()?, resampler()?], VecDeque::new());
        let write = move |frames: &mut [f32], _: &OutputCallbackInfo| {
            while ready.len() < frames.len() / channels {
                let block = next();
                let [left, right] = [0, 1].map(|side| resamplers[side].convert(block[side]));
                ready.extend(left.into_iter().zip(right));
            }
            frames.fill(0.0);
            for frame in frames.chunks_mut(channels) {
                let (left, right): (f32, f32) = ready.pop_front().unwrap_or_default();
                match frame {
                    [first, second, ..] => (*first, *second) = (left, right),
                    _ => frame.fill(left.midpoint(right)),
                }
            }
        };
        let stream = device.build_output_stream(config, write, on_error(&has_failed), None)?;
        Self::start(stream, has_failed, id.is_none().then(|| (Direction::Output, id_of(&device))))
    }

    fn start(
        stream: cpal::Stream,
        has_failed: Arc<AtomicBool>,
        default: Option<(Direction, Option<String>)>,
    ) -> Fallible<Self> {
        stream.play()?;
        Ok(Self { _stream: stream, has_failed, default })
    }

    /// Also once the system has another default, as when headphones are plugged in.
    pub fn is_broken(&self) -> bool {
        let has_moved = |(direction, id): &(Direction, Option<String>)| {
            default(*direction).as_ref().and_then(id_of) != *id
        };
        self.has_failed.load(Ordering::Relaxed) || self.default.as_ref().is_some_and(has_moved)
    }
}
