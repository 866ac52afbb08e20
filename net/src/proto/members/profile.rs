//! Our own profile, and the version that counts its changes and those of our section of the table. A
//! player is the only author of both, and each buffer carries the version, so a change that was missed
//! is asked for again.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use crate::proto::context::Context;
use crate::proto::instant::Cooldown;
use crate::proto::timers::Timer;
use crate::proto::wire::{Incarnation, Profile};

/// Changes that come faster than this are sent together.
const PUBLISH_PERIOD: Duration = Duration::from_millis(60);

pub(in crate::proto) struct OwnProfile {
    profile: Profile,
    name: Arc<str>,
    first_incarnation: Incarnation,
    unpublished: Option<Changed>,
    publishing: Cooldown,
}

/// What a version differs in from the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::proto) enum Changed {
    Entries,
    Profile,
}

impl OwnProfile {
    pub fn new(incarnation: Incarnation, name: String, lan_only: bool) -> Self {
        let (version, addresses, history) = Default::default();
        let profile = Profile { incarnation, version, name, addresses, history, lan_only };
        Self {
            name: profile.shown_name(),
            first_incarnation: incarnation,
            profile,
            unpublished: None,
            publishing: Cooldown::default(),
        }
    }

    pub fn get(&self) -> &Profile {
        &self.profile
    }

    /// All that we have had since we started.
    pub fn incarnations(&self) -> RangeInclusive<Incarnation> {
        self.first_incarnation..=self.profile.incarnation
    }

    pub fn name(&self) -> Arc<str> {
        self.name.clone()
    }

    pub fn edit(&mut self, cx: &mut Context, change: impl FnOnce(&mut Profile)) {
        let before = self.profile.clone();
        change(&mut self.profile);
        if self.profile.name != before.name {
            self.name = self.profile.shown_name();
        }
        if self.profile != before {
            self.note(cx, Changed::Profile);
        }
    }

    pub fn note(&mut self, cx: &mut Context, changed: Changed) {
        self.unpublished = self.unpublished.max(Some(changed));
        // The game's next frame publishes it sooner, if there is one.
        cx.set_timer(Timer::Profile, cx.now + PUBLISH_PERIOD);
    }

    /// Begins a new version, if there is one to publish now.
    pub fn next_version(&mut self, cx: &mut Context) -> Option<Changed> {
        self.unpublished?;
        if !self.publishing.is_ready(cx.now, PUBLISH_PERIOD) {
            cx.set_timer(Timer::Profile, self.publishing.ends());
            return None;
        }
        self.profile.version = self.profile.version.saturating_add(1);
        self.unpublished.take()
    }
}
