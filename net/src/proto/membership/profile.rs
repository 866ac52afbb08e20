//! Our own profile: our name, addresses, claims and values. A player is the only author of its own,
//! and each buffer carries its version, so a change that was missed is asked for again.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use crate::Refused;
use crate::proto::context::{Context, Effect};
use crate::proto::instant::Cooldown;
use crate::proto::timers::Timer;
use crate::proto::wire::{Incarnation, Packet, Profile};

/// Changes that come faster than this are sent together.
const PUBLISH_PERIOD: Duration = Duration::from_millis(60);

pub(in crate::proto) struct OwnProfile {
    profile: Profile,
    name: Arc<str>,
    first_incarnation: Incarnation,
    /// Changed since its version was last raised.
    is_changed: bool,
    publishing: Cooldown,
}

impl OwnProfile {
    pub fn new(incarnation: Incarnation, name: String, lan_only: bool) -> Self {
        let (version, addresses, claims, values, history) = Default::default();
        let profile =
            Profile { incarnation, version, name, addresses, claims, values, history, lan_only };
        Self {
            name: profile.shown_name(),
            first_incarnation: incarnation,
            profile,
            is_changed: false,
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

    /// Changes that are not yet published go out under the old version, and again under the new.
    pub fn packet(&self) -> Packet {
        Packet::Profile(Box::new(self.profile.clone()))
    }

    /// Makes a change that leaves the profile within its limits, and returns what it was before.
    pub fn edit(&mut self, cx: &mut Context, change: impl FnOnce(&mut Profile)) -> Profile {
        self.try_edit(cx, change).expect("the change adds no claim or value")
    }

    pub fn try_edit(
        &mut self,
        cx: &mut Context,
        change: impl FnOnce(&mut Profile),
    ) -> Result<Profile, Refused> {
        let mut profile = self.profile.clone();
        change(&mut profile);
        if !profile.is_within_limits() {
            return Err(Refused::TooMany("claims and values"));
        }
        if profile != self.profile {
            self.is_changed = true;
            // The game's next frame publishes it sooner, if there is one.
            cx.set_timer(Timer::Profile, cx.now + PUBLISH_PERIOD);
        }
        Ok(std::mem::replace(&mut self.profile, profile))
    }

    /// With `None`, removes the value.
    pub fn set_value(
        &mut self,
        cx: &mut Context,
        key: &str,
        value: Option<Vec<u8>>,
    ) -> Result<(), Refused> {
        if self.profile.values.get(key).map(|old| &**old) == value.as_ref() {
            return Ok(());
        }
        let edited = self.try_edit(cx, |profile| match value {
            Some(value) => drop(profile.values.insert(key.to_owned(), ByteBuf::from(value))),
            None => drop(profile.values.remove(key)),
        });
        edited.map(drop)
    }

    pub fn publish(&mut self, cx: &mut Context) {
        if self.is_changed && self.publishing.is_ready(cx.now, PUBLISH_PERIOD) {
            self.is_changed = false;
            self.profile.version = self.profile.version.saturating_add(1);
            cx.push(Effect::Publish(self.packet()));
        } else if self.is_changed {
            cx.set_timer(Timer::Profile, self.publishing.ends());
        }
    }
}
