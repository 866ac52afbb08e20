//! When a host's protocol is next woken. A host that is short of CPU is woken late.

use super::Micros;

/// Rounding a drifting clock moves a deadline by this much, which is no reason to set it again.
const ROUNDING: Micros = 2;
/// A shorter wait for the CPU is within the referee's slack.
const LONG_WAIT: Micros = 250_000;

#[derive(Default)]
pub(super) struct Alarm {
    state: State,
    late_until: Micros,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unset,
    Set(Micros),
    /// It was due, and waits for the CPU until then.
    Waiting(Micros),
}

pub(super) enum Ring {
    Now,
    Later(Micros),
    /// It has since been set to another time.
    Never,
}

impl Alarm {
    /// Returns whether that is news, so that [`Self::ring`] must be called at that time.
    pub fn bring_forward(&mut self, at: Micros) -> bool {
        let is_news = match self.state {
            State::Unset => true,
            State::Set(set) => at.saturating_add(ROUNDING) < set,
            State::Waiting(_) => false,
        };
        self.state = if is_news { State::Set(at) } else { self.state };
        is_news
    }

    /// The host has work to do until `free`.
    pub fn ring(&mut self, now: Micros, free: Micros) -> Ring {
        match self.state {
            State::Set(at) if at == now && free > now => {
                self.state = State::Waiting(free);
                self.late_until = if free - now >= LONG_WAIT { free } else { self.late_until };
                Ring::Later(free)
            }
            State::Set(at) | State::Waiting(at) if at == now => {
                self.state = State::Unset;
                Ring::Now
            }
            _ => Ring::Never,
        }
    }

    /// Until when it last waited long for the CPU.
    pub fn late_until(&self) -> Micros {
        self.late_until
    }
}
