//! A position buffer and its bytes. This is nearly all the traffic, so each frame holds only what
//! differs from the last frame carried forward at the same speed.

use std::sync::Arc;

use ciborium_ll::{Decoder, Encoder, Header};

use crate::proto::limits::MAX_STATE;
use crate::{Channel, Pose, Tick};

pub(super) const BUFFER_KIND: u8 = 2;
pub(crate) const MAX_FRAMES: usize = 4;
/// A datagram has the same layout, and room for repeats.
pub(super) const FRAMES_KIND: u8 = 19;
pub(crate) const MAX_RECENT_FRAMES: usize = 12;

/// A frame's mask has a bit for each of x, y and facing, then these. The zone changes least, so it
/// has the one bit that can push the mask out of a single byte.
const STATE_BIT: u64 = 1 << 3;
const ZONE_BIT: u64 = 1 << 4;

/// A frame whose state is still the CBOR that the game made of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RawFrame {
    pub tick: Tick,
    pub pose: Pose,
    pub state: Arc<[u8]>,
}

/// Frames at consecutive ticks. With none, it is only a heartbeat.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Buffer {
    /// Of the sender's profile, so that whoever missed a change can ask for it.
    pub version: u32,
    /// The one channel that the sender listens to, if it does not listen to all.
    pub listens: Option<Channel>,
    pub frames: Vec<RawFrame>,
}

/// Predicts x, y and facing: the first frame from zero, the second from the first, and each later
/// one from the two before it.
#[derive(Default)]
struct Predictor {
    last: Option<[i64; 3]>,
    speed: [i64; 3],
}

impl Predictor {
    fn guess(&self) -> [i64; 3] {
        let last = self.last.unwrap_or_default();
        std::array::from_fn(|axis| last[axis] + self.speed[axis])
    }

    fn learn(&mut self, pose: Pose) {
        let actual = axes(pose);
        if let Some(last) = self.last.replace(actual) {
            self.speed = std::array::from_fn(|axis| actual[axis] - last[axis]);
        }
    }
}

fn axes(pose: Pose) -> [i64; 3] {
    [pose.x.into(), pose.y.into(), pose.facing.into()]
}

impl Buffer {
    /// The whole packet, with its kind.
    pub fn encode(&self) -> Arc<[u8]> {
        self.encode_as(BUFFER_KIND)
    }

    pub(super) fn encode_as(&self, kind: u8) -> Arc<[u8]> {
        let mut bytes = Vec::with_capacity(64);
        bytes.push(kind);
        self.write(&mut Encoder::from(&mut bytes)).expect("a Vec takes any write");
        bytes.into()
    }

    fn write(&self, out: &mut Encoder<&mut Vec<u8>>) -> std::io::Result<()> {
        let listens = self.listens.map_or(0, |channel| channel.index() as u64 + 1);
        let first = self.frames.first().map_or(0, |frame| frame.tick.0);
        for number in [self.version.into(), listens, first.into(), self.frames.len() as u64] {
            out.push(Header::Positive(number))?;
        }
        let mut predictor = Predictor::default();
        let (mut zone, mut state) = (0, &[][..]);
        for frame in &self.frames {
            let (actual, guess) = (axes(frame.pose), predictor.guess());
            let errors: [i64; 3] = std::array::from_fn(|axis| actual[axis] - guess[axis]);
            let mut mask = (0..3).map(|axis| u64::from(errors[axis] != 0) << axis).sum();
            mask |= if *frame.state == *state { 0 } else { STATE_BIT };
            mask |= if frame.pose.zone == zone { 0 } else { ZONE_BIT };
            out.push(Header::Positive(mask))?;
            for error in errors.into_iter().filter(|&error| error != 0) {
                out.push(
                    u64::try_from(error).map_or(Header::Negative(!error as u64), Header::Positive),
                )?;
            }
            (zone, state) = (frame.pose.zone, &frame.state);
            if mask & STATE_BIT != 0 {
                out.bytes(state, None)?;
            }
            if mask & ZONE_BIT != 0 {
                out.push(Header::Positive(zone.into()))?;
            }
            predictor.learn(frame.pose);
        }
        Ok(())
    }

    pub(super) fn decode(bytes: &[u8], most_frames: usize) -> Option<Self> {
        let mut input = Items(bytes);
        let version = input.number()?;
        let listens = match input.number::<usize>()? {
            0 => None,
            channel => Some(Channel::new(channel - 1)?),
        };
        let first: u32 = input.number()?;
        let count = input.number().filter(|&count| count <= most_frames)?;
        let mut frames: Vec<RawFrame> = Vec::with_capacity(count);
        let mut predictor = Predictor::default();
        for index in 0..count as u32 {
            let mask = input.number().filter(|&mask: &u64| mask < ZONE_BIT << 1)?;
            let mut values = predictor.guess();
            for (axis, value) in values.iter_mut().enumerate() {
                if mask & (1 << axis) != 0 {
                    *value = value.checked_add(input.number()?)?;
                }
            }
            let state = match mask & STATE_BIT {
                0 => frames.last()?.state.clone(),
                _ => input.state()?,
            };
            let zone = match mask & ZONE_BIT {
                0 => frames.last().map_or(0, |frame| frame.pose.zone),
                _ => input.number()?,
            };
            let [x, y, facing] = values;
            let pose = Pose::at(x.try_into().ok()?, y.try_into().ok()?)
                .facing(facing.try_into().ok()?)
                .in_zone(zone);
            predictor.learn(pose);
            frames.push(RawFrame { tick: Tick(first.checked_add(index)?), pose, state });
        }
        Some(Self { version, listens, frames })
    }
}

/// The CBOR items that are still to be read.
pub(super) struct Items<'a>(pub &'a [u8]);

impl Items<'_> {
    fn header(&mut self) -> Option<Header> {
        Decoder::from(&mut self.0).pull().ok()
    }

    pub fn number<T: TryFrom<i64>>(&mut self) -> Option<T> {
        let number = match self.header()? {
            Header::Positive(number) => i64::try_from(number).ok()?,
            Header::Negative(inverse) => !i64::try_from(inverse).ok()?,
            _ => return None,
        };
        number.try_into().ok()
    }

    fn state(&mut self) -> Option<Arc<[u8]>> {
        let Header::Bytes(Some(length @ 1..=MAX_STATE)) = self.header()? else {
            return None;
        };
        self.0.split_off(..length).map(Arc::from)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn bytes_of(buffer: &Buffer) -> Vec<u8> {
        buffer.encode()[1..].to_vec()
    }

    #[test]
    fn any_frames_come_back_exactly() {
        let mut rng = StdRng::seed_from_u64(1);
        let edges = [i32::MIN, -25, -1, 0, 1, 24, i32::MAX];
        for _ in 0..2000 {
            let first = rng.random_range(0..=u32::MAX - 3);
            let frames = (0..rng.random_range(0..=4))
                .map(|index| RawFrame {
                    tick: Tick(first + index),
                    pose: Pose::at(edges[rng.random_range(0..7)], rng.random())
                        .facing(rng.random())
                        .in_zone(rng.random_range(0..2)),
                    state: vec![rng.random_range(0..2)].into(),
                })
                .collect();
            let listens = Channel::new(rng.random_range(0..12));
            let buffer = Buffer { version: rng.random(), listens, frames };
            assert_eq!(Buffer::decode(&bytes_of(&buffer), MAX_FRAMES), Some(buffer));
        }
    }

    #[test]
    fn a_frame_that_keeps_its_course_takes_one_byte() {
        let walk = |count: u32| Buffer {
            frames: (0..count)
                .map(|tick| RawFrame {
                    tick: Tick(tick),
                    pose: Pose::at(900 + 3 * tick as i32, 700).facing(90),
                    state: [0xF6].into(),
                })
                .collect(),
            ..Buffer::default()
        };
        assert_eq!(bytes_of(&walk(4)).len(), bytes_of(&walk(2)).len() + 2);
    }

    #[test]
    fn a_tick_or_a_coordinate_that_overflows_is_malformed() {
        let last_tick = [0, 0, 0x1A, 0xFF, 0xFF, 0xFF, 0xFF, 2, 8, 0x41, 0xF6, 0];
        let huge_x = [0, 0, 0, 1, 9, 0x1A, 0x80, 0, 0, 0, 0x41, 0xF6];
        assert_eq!(Buffer::decode(&last_tick, MAX_FRAMES), None);
        assert_eq!(Buffer::decode(&huge_x, MAX_FRAMES), None);
    }
}
