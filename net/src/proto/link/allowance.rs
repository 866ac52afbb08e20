//! What one link may cost us.

use crate::proto::instant::{Budget, Instant, Rate};
use crate::proto::limits::{
    ECHOES, FETCHING, FETCHING_FORWARDED, FORWARDING, MESSAGES_FORWARDED, REPAIRS, RUMOURS,
    SERVING, SIGNALS, SPEECH_FORWARDED, STRIKES, WORK,
};

/// The things that a link has a budget for.
#[derive(Clone, Copy)]
pub(in crate::proto) enum Allowance {
    Work,
    /// Work that it hands on for others.
    HandedOn,
    Strikes,
    /// What we ask it to forward, and the part of that which is reliable messages.
    Forwarding,
    ForwardedMessages,
    ForwardedSpeech,
    Rumours,
    Repairs,
    Echoes,
    Signals,
    /// The table and blobs: what we ask of it, or through it; what it asks of us; and what it brings.
    Fetching,
    FetchingForwarded,
    Serving,
    Fetched,
}

/// In the order of the allowances.
const RATES: [Rate; 14] = [
    WORK,
    WORK,
    STRIKES,
    FORWARDING,
    MESSAGES_FORWARDED,
    SPEECH_FORWARDED,
    RUMOURS,
    REPAIRS,
    ECHOES,
    SIGNALS,
    FETCHING,
    FETCHING_FORWARDED,
    SERVING,
    SERVING,
];

#[derive(Default)]
pub(super) struct Budgets([Budget; RATES.len()]);

impl Budgets {
    pub fn spend(&mut self, now: Instant, allowance: Allowance, cost: u64) -> bool {
        self.0[allowance as usize].spend(now, RATES[allowance as usize], cost)
    }

    pub fn refund(&mut self, allowance: Allowance, cost: u64) {
        self.0[allowance as usize].refund(RATES[allowance as usize], cost);
    }
}
