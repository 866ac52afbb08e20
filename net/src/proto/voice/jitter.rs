//! Says when one speaker's frames are played. Its only clock is the count of playback's steps, so a sound card
//! that runs fast or slow, or asks in bursts, looks like a line that does.
//!
//! Positions have a buffer of another kind, since they may jump or stand still, and speech may do neither.

use std::collections::{BTreeMap, VecDeque};

use super::frame::Frame;
use crate::Cue;
use crate::proto::limits::MAX_BUFFERED_SPEECH;
use crate::proto::wire::FrameNumber;

/// Playback's time, in steps of 10 ms.
pub(super) type Step = i64;

const STEPS_PER_FRAME: Step = 2;
/// Transit times are summed up for this many frames at a time, and ten seconds of those are kept.
const SPAN_FRAMES: usize = 25;
const SPANS: usize = 20;
/// One stall spoils up to two spans, and is not worth a lasting delay.
const SPANS_IGNORED: usize = 2;
/// The slack for a speaker of whose line nothing is known yet, and the most for any.
const FIRST_SLACK: Step = 2;
const MOST_SLACK: Step = 30;
/// A line that varies by this much has a tail that a few seconds don't show.
const UNSTEADY: Step = 3;
/// Beyond these the delay is changed in mid-word, and beyond the last, frames are left out.
const FAR_AHEAD: Step = 4;
const FAR_BEHIND: Step = 8;
const HOPELESS: Step = 60;
/// In mid-word, one frame in this many is shortened.
const CATCH_UP_PERIOD: FrameNumber = 4;
/// Concealment has faded out by then.
const LONGEST_CONCEALMENT: Step = 12;
/// After a silence this long, the transit times from before it say nothing.
const LONG_SILENCE: Step = 50;

/// The least and the most transit time of some frames in a row.
#[derive(Clone, Copy)]
struct Span {
    least: Step,
    most: Step,
    frames: usize,
}

#[derive(Default)]
pub(super) struct JitterBuffer {
    frames: BTreeMap<FrameNumber, Frame>,
    /// The next to play, and the highest that has come.
    next: FrameNumber,
    newest: Option<FrameNumber>,
    arrived_at: Step,
    /// The present span, and the one before it in this stretch of speech.
    span: Option<Span>,
    last_span: Option<Span>,
    /// How much the transit time varied in each earlier span.
    spreads: VecDeque<Step>,
    lasting_slack: Option<Step>,
    /// When the last cue ends.
    busy_until: Step,
    /// Steps since a frame was last played. `None` if none of this stretch has been.
    concealed: Option<Step>,
}

/// The transit time of a frame that arrives at this step, or its delay if it is played then. Either has a constant
/// added, which is the same for a whole stretch of speech.
fn lag(step: Step, number: FrameNumber) -> Step {
    step - number.cast_signed() * STEPS_PER_FRAME
}

impl JitterBuffer {
    /// `step` is the last that has been played.
    pub fn insert(&mut self, step: Step, number: FrameNumber, frame: Frame) {
        let is_newest = self.newest.is_none_or(|newest| number > newest);
        let has_leapt = self.newest.is_none_or(|it| number > it + MAX_BUFFERED_SPEECH as u64);
        if has_leapt || is_newest && step - self.arrived_at > LONG_SILENCE {
            self.frames.clear();
            (self.next, self.span, self.last_span, self.concealed) = (number, None, None, None);
        }
        if number < self.next || self.frames.contains_key(&number) {
            return;
        }
        self.newest = self.newest.max(Some(number));
        self.arrived_at = step;
        self.note_transit(lag(step + 1, number));
        self.frames.insert(number, frame);
        if self.frames.len() > MAX_BUFFERED_SPEECH {
            self.frames.pop_first();
        }
    }

    fn note_transit(&mut self, transit: Step) {
        let span = self.span.get_or_insert(Span { least: transit, most: transit, frames: 0 });
        (span.least, span.most) = (span.least.min(transit), span.most.max(transit));
        span.frames += 1;
        let Some(span) = self.span.take_if(|span| span.frames == SPAN_FRAMES) else { return };
        self.last_span = Some(span);
        self.spreads.push_front(span.most - span.least);
        self.spreads.truncate(SPANS);
        let mut spreads = Vec::from(self.spreads.clone());
        spreads.sort_unstable_by(|a, b| b.cmp(a));
        self.lasting_slack = Some(spreads[SPANS_IGNORED.min(spreads.len() / 3)]);
    }

    /// The lag at which frames should be played.
    fn target(&self) -> Option<Step> {
        let spans = || self.span.iter().chain(&self.last_span);
        let quickest = spans().map(|span| span.least).min()?;
        let present = spans().map(|span| span.most - span.least).max()?;
        let lasting = self.lasting_slack.unwrap_or(FIRST_SLACK);
        let slack = present.max(lasting + Step::from(lasting >= UNSTEADY));
        Some(quickest + slack.min(MOST_SLACK))
    }

    pub fn step(&mut self, step: Step) -> Option<Cue> {
        if step < self.busy_until {
            return None;
        }
        let target = self.target()?;
        self.skip(step, target);
        let excess = lag(step, self.next) - target;
        let is_quiet = self.frames.get(&self.next).map(|frame| frame.is_quiet);
        let waits = match is_quiet {
            Some(false) if self.concealed == Some(0) => excess <= -FAR_AHEAD,
            _ => excess < 0,
        };
        if waits {
            return self.make_up(step, Cue::Stretch, 1);
        }
        let Some(frame) = self.frames.remove(&self.next) else {
            // With nothing after it, it may only be late. If it proves lost, it is skipped at no cost.
            self.next += FrameNumber::from(!self.frames.is_empty());
            return self.make_up(step, Cue::Conceal, STEPS_PER_FRAME);
        };
        let must_catch_up = excess >= FAR_BEHIND && self.next.is_multiple_of(CATCH_UP_PERIOD);
        (self.next, self.concealed) = (self.next + 1, Some(0));
        if must_catch_up || frame.is_quiet && excess > 0 {
            return Some(Cue::Shorten(frame.bytes));
        }
        self.busy_until = step + STEPS_PER_FRAME;
        Some(Cue::Play(frame.bytes))
    }

    /// Passes over missing frames whose time has gone by, and over any that are hopelessly late.
    fn skip(&mut self, step: Step, target: Step) {
        while self.frames.last_key_value().is_some_and(|(last, _)| *last > self.next) {
            let most =
                if self.frames.contains_key(&self.next) { HOPELESS } else { STEPS_PER_FRAME };
            if lag(step, self.next) - target < most {
                return;
            }
            self.frames.remove(&self.next);
            self.next += 1;
        }
    }

    fn make_up(&mut self, step: Step, cue: Cue, steps: Step) -> Option<Cue> {
        self.concealed = self.concealed.map(|concealed| concealed + steps);
        // Silence need not wait for the end of a frame.
        self.busy_until = step + if self.is_sounding() { steps } else { 1 };
        self.is_sounding().then_some(cue)
    }

    pub fn is_sounding(&self) -> bool {
        self.concealed.is_some_and(|concealed| concealed <= LONGEST_CONCEALMENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays frames that arrive at these steps, if at all. Gives each that was played, and its delay in steps.
    fn play(count: u32, arrival: impl Fn(u32) -> Option<Step>) -> Vec<(u32, Step)> {
        let mut arrivals = Vec::from_iter((0..count).filter_map(|it| Some((arrival(it)?, it))));
        arrivals.sort_unstable();
        let (mut buffer, mut played) = (JitterBuffer::default(), Vec::new());
        let (end, mut arrivals) = (arrivals.last().unwrap().0 + 200, arrivals.iter().peekable());
        for step in 1..end {
            while let Some((_, number)) = arrivals.next_if(|(at, _)| *at <= step) {
                let (bytes, is_quiet) = (number.to_be_bytes().into(), number % 40 >= 30);
                buffer.insert(step - 1, (*number).into(), Frame { bytes, is_quiet });
            }
            if let Some(Cue::Play(bytes) | Cue::Shorten(bytes)) = buffer.step(step) {
                let number = u32::from_be_bytes(*bytes.first_chunk().unwrap());
                played.push((number, step - sent(number)));
            }
        }
        assert!(!buffer.is_sounding());
        played
    }

    fn sent(number: u32) -> Step {
        1 + 2 * Step::from(number)
    }

    #[test]
    fn on_a_steady_line_every_frame_is_played_and_soon_as_it_comes() {
        let played = play(200, |it| Some(sent(it) + 3));
        assert!(played.iter().map(|it| it.0).eq(0..200));
        assert!(played[50..].iter().all(|it| it.1 == 3), "{played:?}");
    }

    #[test]
    fn a_lost_frame_costs_no_delay() {
        let played = play(200, |it| (it != 100).then(|| sent(it)));
        assert!(played.len() == 199 && played[50..].iter().all(|it| it.1 == 0), "{played:?}");
    }

    #[test]
    fn a_stall_loses_no_word_and_its_delay_does_not_last() {
        let played =
            play(400, |it| Some(if (200..215).contains(&it) { sent(215) } else { sent(it) }));
        assert_eq!(played.len(), 400);
        assert!(played[360..].iter().all(|it| it.1 == 0), "{played:?}");
    }

    #[test]
    fn in_an_hour_with_sound_cards_200_ppm_apart_the_delay_does_not_grow() {
        const HOUR: u32 = 180_000;
        for ppm in [-200, 200] {
            let arrival = |it| sent(it) + sent(it) * ppm / 1_000_000;
            let played = play(HOUR, |it| Some(arrival(it)));
            let waits = played[50..].iter().map(|&(it, delay)| delay + sent(it) - arrival(it));
            assert!(played.len() == HOUR as usize && waits.max() <= Some(2), "{ppm}");
        }
    }

    #[test]
    fn frames_that_nobody_plays_do_not_pile_up() {
        let mut buffer = JitterBuffer::default();
        for number in 0..1000 {
            buffer.insert(0, number, Frame { bytes: [].into(), is_quiet: false });
        }
        assert_eq!(buffer.frames.len(), MAX_BUFFERED_SPEECH);
    }
}
