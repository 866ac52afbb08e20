//! Who is in a match, for rules that keep a player's place through a reload or a short outage.

use std::time::Duration;

use hobnob_net::{MatchTime, Moment, PlayerId};
use serde::{Deserialize, Serialize};

/// How long a place is kept.
const KEPT: Duration = Duration::from_secs(60);
/// Those who are here, and as many again who are away.
pub(super) const MAX_PLACES: usize = 512;

/// In the order in which they first came, each with when it went.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Attendance(Vec<(PlayerId, Option<MatchTime>)>);

impl Attendance {
    /// Call it at each tick of the rules.
    pub fn follow(&mut self, cx: &Moment<'_>) {
        for (id, went) in &mut self.0 {
            *went = if cx.players().contains(id) { None } else { went.or(Some(cx.now())) };
        }
        let is_crowded = self.0.len() + cx.came().len() > MAX_PLACES;
        self.0.retain(|(_, went)| went.is_none_or(|went| cx.now() - went < KEPT && !is_crowded));
        let newcomers =
            Vec::from_iter(cx.came().iter().filter(|id| !self.has(**id)).map(|id| (*id, None)));
        self.0.extend(newcomers);
    }

    /// Whether it has a place, here or not.
    pub fn has(&self, player: PlayerId) -> bool {
        self.all().any(|id| id == player)
    }

    pub fn all(&self) -> impl Iterator<Item = PlayerId> {
        self.0.iter().map(|(id, _)| *id)
    }

    pub fn here(&self) -> impl Iterator<Item = PlayerId> {
        self.0.iter().filter(|(_, went)| went.is_none()).map(|(id, _)| *id)
    }

    /// Those who are here, or have been within this span.
    pub fn lately(&self, now: MatchTime, span: Duration) -> impl Iterator<Item = PlayerId> {
        self.0
            .iter()
            .filter(move |(_, went)| went.is_none_or(|went| now - went < span))
            .map(|(id, _)| *id)
    }
}
