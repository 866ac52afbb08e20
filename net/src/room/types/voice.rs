//! Where players stand for voice, who hears whom, and what there is to play.

use std::sync::Arc;

use crate::PlayerId;

/// Within this part of the range, a voice is at its full level.
const CLOSE: f32 = 0.15;
/// How far to one side a voice can be. Wholly in one ear, it tires the listener.
const WIDEST_PAN: f32 = 0.7;
/// What is left, at a table, of the talk around it.
const THROUGH_A_TABLE: f32 = 0.3;

/// How far the talk at a [`Spot`] carries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Area {
    /// It fades with distance.
    #[default]
    Open,
    /// As in the open, but all in the same group hear each other in full.
    Group(u32),
    /// Only those at the same table hear it, or are sent it.
    Table(u32),
    /// The whole zone hears it.
    Stage,
}

/// Where a player speaks and listens, for [`Voice::set_spots`](crate::Voice::set_spots).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    at: [f32; 2],
    /// The way to the right ear, of length 1.
    right: [f32; 2],
    zone: u16,
    area: Area,
    is_silenced: bool,
}

/// How loudly a voice is heard, from 0 to 1, and from where, from -1 on the left to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Audibility {
    pub gain: f32,
    pub pan: f32,
}

impl Spot {
    /// In the open, in zone 0, with x growing to the right.
    pub const fn at(x: f32, y: f32) -> Self {
        Self { at: [x, y], right: [1.0, 0.0], zone: 0, area: Area::Open, is_silenced: false }
    }

    /// No voice passes between zones.
    #[must_use]
    pub const fn in_zone(self, zone: u16) -> Self {
        Self { zone, ..self }
    }

    /// The same spot in another area.
    #[must_use]
    pub const fn in_area(self, area: Area) -> Self {
        Self { area, ..self }
    }

    /// The same spot for a player who still listens, and whom nobody hears.
    #[must_use]
    pub const fn silenced(self) -> Self {
        Self { is_silenced: true, ..self }
    }

    /// For a view in the first person: degrees clockwise from the right, as in a [`Pose`](crate::Pose).
    #[must_use]
    pub fn facing(self, degrees: f32) -> Self {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Self { right: [-sin, cos], ..self }
    }

    pub(crate) fn shares_area_with(&self, other: &Self) -> bool {
        (self.zone, self.area) == (other.zone, other.area)
    }

    /// How a listener here hears `speaker`, if at all.
    pub(crate) fn hears(&self, speaker: &Self, range: f32) -> Option<Audibility> {
        let [across, down] = [0, 1].map(|axis| (speaker.at[axis] - self.at[axis]) / range);
        let nearness = ((1.0 - across.hypot(down)) / (1.0 - CLOSE)).clamp(0.0, 1.0).powf(1.5);
        let gain = match (speaker.area, self.area) {
            _ if speaker.zone != self.zone || speaker.is_silenced => 0.0,
            (Area::Stage, _) => 1.0,
            (Area::Table(_) | Area::Group(_), ours) if ours == speaker.area => 1.0,
            (Area::Table(_), _) => 0.0,
            (_, Area::Table(_)) => nearness * THROUGH_A_TABLE,
            _ => nearness,
        };
        let side = 2.0 * (across * self.right[0] + down * self.right[1]);
        let pan = if side.is_finite() { side.clamp(-WIDEST_PAN, WIDEST_PAN) } else { 0.0 };
        (gain > 0.0).then_some(Audibility { gain, pan })
    }
}

/// What a speaker's decoder is to do next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cue {
    /// Play this frame, for 20 ms.
    Play(Arc<[u8]>),
    /// Play this frame in 10 ms, to catch up.
    Shorten(Arc<[u8]>),
    /// Make up 20 ms in place of a frame that is missing.
    Conceal,
    /// Make up 10 ms, to fall back.
    Stretch,
}

/// One speaker, for one step of 10 ms.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Heard {
    /// Who speaks.
    pub from: PlayerId,
    /// How loudly to play it, from 0 to 1.
    pub gain: f32,
    /// From which side, from -1 on the left to 1 on the right.
    pub pan: f32,
    /// `None` while the last one lasts.
    pub cue: Option<Cue>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gain(listener: Spot, speaker: Spot) -> f32 {
        listener.hears(&speaker, 100.0).map_or(0.0, |heard| heard.gain)
    }

    #[test]
    fn a_voice_fades_with_distance_and_comes_from_its_side() {
        let here = Spot::at(0.0, 0.0);
        let gains = [0.0, 15.0, 40.0, 80.0, 100.0].map(|x| gain(here, Spot::at(x, 0.0)));
        assert!(gains[..2] == [1.0; 2] && gains[1..].is_sorted_by(|a, b| a > b) && gains[4] == 0.0);
        let pan = |listener: Spot, x, y| listener.hears(&Spot::at(x, y), 100.0).unwrap().pan;
        assert_eq!(
            [pan(here, -20.0, 0.0), pan(here, 0.0, 20.0), pan(here, 90.0, 0.0)],
            [-0.4, 0.0, 0.7]
        );
        assert_eq!(pan(here.facing(0.0), 0.0, 20.0), 0.4);
        assert_eq!(gain(here, Spot::at(f32::NAN, 0.0)), 0.0);
    }

    #[test]
    fn a_table_keeps_its_talk_in_and_a_stage_or_a_group_carries_it_far() {
        let (near, far) = (Spot::at(0.0, 0.0), Spot::at(900.0, 0.0));
        let [table, other, group] = [Area::Table(1), Area::Table(2), Area::Group(1)];
        assert_eq!(gain(near, near.in_area(table)), 0.0);
        assert_eq!(gain(near.in_area(other), near.in_area(table)), 0.0);
        assert_eq!(gain(far.in_area(table), near.in_area(table)), 1.0);
        assert_eq!(gain(near.in_area(table), near), THROUGH_A_TABLE);
        assert_eq!(gain(far.in_area(table), near.in_area(Area::Stage)), 1.0);
        assert_eq!(gain(far.in_zone(1), near.in_area(Area::Stage)), 0.0);
        assert_eq!(
            [near, far, far.in_area(group)].map(|it| gain(it, near.in_area(group))),
            [1.0, 0.0, 1.0]
        );
    }
}
