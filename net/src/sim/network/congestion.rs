//! The part of QUIC's congestion control that small packets meet. Once a packet has been lost
//! twice, a connection sends only the minimum window in each round, until a round has no loss.

use crate::sim::Micros;

/// The native driver's floor.
const MINIMUM_WINDOW: u64 = 64 * 1024;

/// `None` while the connection may send as it likes.
#[derive(Default)]
pub(super) struct Congestion(Option<Round>);

#[derive(Default)]
struct Round {
    ends: Micros,
    sent: u64,
    has_loss: bool,
    /// How many rounds in a row, this one included, have got nothing through.
    failures: u8,
}

impl Congestion {
    /// `None` if a packet may be sent now, and otherwise when to ask again. A round lasts as long as
    /// `timeout` says, given the failures before it.
    pub fn blocks_until(
        &mut self,
        now: Micros,
        timeout: impl FnOnce(u8) -> Micros,
    ) -> Option<Micros> {
        if let Some(last) = self.0.take_if(|round| round.ends <= now).filter(|round| round.has_loss)
        {
            let (ends, failures) = (now + timeout(last.failures), last.failures.saturating_add(1));
            self.0 = Some(Round { ends, failures, ..Round::default() });
        }
        self.0.as_ref().filter(|round| round.sent >= MINIMUM_WINDOW).map(|round| round.ends)
    }

    pub fn on_success(&mut self) {
        self.0.iter_mut().for_each(|round| round.failures = 0);
    }

    pub fn on_send(&mut self, bytes: u64) {
        self.0.iter_mut().for_each(|round| round.sent += bytes);
    }

    /// The sender learns of the loss at `known_at`.
    pub fn on_loss(&mut self, known_at: Micros, was_lost_before: bool) {
        match &mut self.0 {
            Some(round) => round.has_loss = true,
            None => {
                self.0 = was_lost_before.then_some(Round {
                    ends: known_at,
                    has_loss: true,
                    ..Round::default()
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_loss_narrows_the_window_until_a_round_has_none() {
        let mut congestion = Congestion::default();
        let mut after_sending = |now, loss: Option<bool>| {
            assert_eq!(congestion.blocks_until(now, |failures| 100 << failures), None);
            loss.into_iter().for_each(|is_again| congestion.on_loss(now + 100, is_again));
            congestion.on_send(MINIMUM_WINDOW);
            congestion.blocks_until(now, |failures| 100 << failures)
        };
        let rounds =
            [(0, Some(false)), (100, Some(true)), (200, Some(true)), (300, None), (500, None)];
        let blocked = rounds.map(|(now, loss)| after_sending(now, loss));
        assert_eq!(blocked, [None, Some(200), Some(300), Some(500), None]);
    }
}
