//! The bytes that are agreed on: the last version that is known to be final, and those accepted since.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_bytes::ByteBuf;

use crate::proto::limits::MAX_TENTATIVE;
use crate::proto::wire::{Electorate, Patch, Stamp};

/// One byte of an LZ4 block stands for at most so many.
const MOST_EXPANSION: usize = 255;

pub(super) struct Version {
    pub stamp: Stamp,
    pub electorate: Electorate,
    /// How much has been played so far.
    pub weight: u64,
    /// A player who keeps to its LAN has taken part, so this must stay there.
    pub is_lan_only: bool,
    pub body: Arc<[u8]>,
}

impl Version {
    /// Whether that version is this one, or follows from it under the same leader.
    pub fn is_covered_by(&self, stamp: Option<Stamp>) -> bool {
        stamp.is_some_and(|stamp| stamp.0 == self.stamp.0 && stamp >= self.stamp)
    }

    pub fn patch_from(&self, base: Option<&Self>) -> Patch {
        let old = base.map_or(&[][..], |base| &base.body);
        let kept = old.iter().zip(&*self.body).take_while(|(old, new)| old == new).count();
        let rest = &self.body[kept..];
        let has_new_voters = base.is_none_or(|base| base.electorate != self.electorate);
        Patch {
            base: base.map(|base| base.stamp),
            electorate: has_new_voters.then(|| self.electorate.clone()),
            weight: self.weight,
            is_lan_only: self.is_lan_only,
            lengths: [kept as u32, rest.len() as u32],
            block: ByteBuf::from(lz4_flex::block::compress_with_dict(rest, &old[kept..])),
        }
    }

    /// `None` if the patch is malformed, or would make over `limit` bytes.
    pub fn patched(base: Option<&Self>, stamp: Stamp, patch: Patch, limit: usize) -> Option<Self> {
        let old = base.map_or(&[][..], |base| &base.body);
        let [kept, added] = patch.lengths.map(|length| length as usize);
        let (kept, dictionary) = old.split_at_checked(kept)?;
        if added > limit.saturating_sub(kept.len()).min(patch.block.len() * MOST_EXPANSION) {
            return None;
        }
        let rest = lz4_flex::block::decompress_with_dict(&patch.block, added, dictionary).ok()?;
        let electorate = patch.electorate.or_else(|| Some(base?.electorate.clone()));
        Some(Self {
            stamp,
            electorate: electorate.filter(Electorate::is_well_formed)?,
            weight: patch.weight,
            is_lan_only: patch.is_lan_only,
            body: [kept, &rest].concat().into(),
        })
    }
}

#[derive(Default)]
pub(super) struct Versions {
    settled: Option<Arc<Version>>,
    /// In the order of their stamps.
    tentative: VecDeque<Arc<Version>>,
}

impl Versions {
    pub fn settled(&self) -> Option<&Arc<Version>> {
        self.settled.as_ref()
    }

    /// The latest, final or not.
    pub fn head(&self) -> Option<&Arc<Version>> {
        self.tentative.back().or(self.settled.as_ref())
    }

    pub fn get(&self, stamp: Stamp) -> Option<&Arc<Version>> {
        self.settled.iter().chain(&self.tentative).find(|version| version.stamp == stamp)
    }

    pub fn is_full(&self) -> bool {
        self.tentative.len() >= MAX_TENTATIVE
    }

    pub fn accept(&mut self, version: Arc<Version>) {
        if self.head().is_none_or(|head| head.stamp < version.stamp) {
            if self.is_full() {
                self.tentative.pop_front();
            }
            self.tentative.push_back(version);
        }
    }

    pub fn settle(&mut self, version: Arc<Version>) {
        if self.settled.as_ref().is_none_or(|settled| settled.stamp < version.stamp) {
            self.tentative.retain(|later| later.stamp > version.stamp);
            self.settled = Some(version);
        }
    }

    /// Settles the latest of those that are final.
    pub fn settle_if(&mut self, is_final: impl Fn(&Version) -> bool) {
        if let Some(version) = self.tentative.iter().rfind(|version| is_final(version)) {
            self.settle(version.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::PlayerId;
    use crate::proto::wire::{Incarnation, Opening, Voter};

    fn version(body: &[u8]) -> Version {
        let voters = vec![Voter(PlayerId::from_bytes([1; 32]), Opening(Incarnation(1), 0))];
        let electorate = Electorate { voters, outgoing: Vec::new() };
        Version {
            stamp: Stamp::default(),
            electorate,
            weight: 0,
            is_lan_only: false,
            body: body.into(),
        }
    }

    #[test]
    fn a_few_changes_to_a_large_state_make_a_small_patch_that_rebuilds_it() {
        let mut rng = StdRng::seed_from_u64(1);
        let old = version(&Vec::from_iter((0..30_000).map(|_| rng.random::<u8>())));
        let mut body = old.body.to_vec();
        for at in [5, 12_000, 29_000] {
            body.splice(at..at + 2, [1, 2, 3]);
        }
        let patch = version(&body).patch_from(Some(&old));
        assert!(patch.block.len() < 1500, "{}", patch.block.len());
        let rebuild = |limit| Version::patched(Some(&old), old.stamp, patch.clone(), limit);
        assert_eq!(*rebuild(40_000).unwrap().body, body);
        assert!(rebuild(30_000).is_none());
    }
}
