//! Follows keys by their place, which egui reports in events but does not keep. Its rule: a key
//! that steers does nothing else, and every shortcut has a key on every layout.

use std::collections::{BTreeMap, BTreeSet};

use egui::plugin::TypedPluginHandle;
use egui::{Context, Event, Key, Plugin, RawInput};

use crate::layout::{Layout, letter};

/// The places of up, left, down and right.
pub(crate) const STEERING: [Key; 4] = [Key::W, Key::A, Key::S, Key::D];

/// The keyboard of this context, which is followed from the first call on.
pub(crate) fn watch(ctx: &Context) -> TypedPluginHandle<Keyboard> {
    ctx.plugin_or_default()
}

#[derive(Default)]
pub(crate) struct Keyboard {
    /// egui's name for each, by its place.
    held: BTreeMap<Key, Key>,
    layout: Layout,
    /// Whether the game steers. If it does not, no letter has to make way.
    is_steering: bool,
}

impl Keyboard {
    /// Reserves the steering keys, and gives the places that are held.
    pub fn steer(&mut self) -> BTreeSet<Key> {
        self.is_steering = true;
        self.held.keys().copied().collect()
    }

    pub fn is_held(&self, wanted: Key) -> bool {
        self.held.iter().any(|(&place, &typed)| self.counts_as(wanted, typed, place))
    }

    /// Whether a press of the key in `place`, which egui calls `typed`, counts as `wanted`.
    pub fn counts_as(&self, wanted: Key, typed: Key, place: Key) -> bool {
        if self.is_steering && (STEERING.contains(&place) || self.is_displaced(wanted)) {
            return place == wanted;
        }
        // Some layouts have their digits on Shift. Greek and Hebrew have no Q, but a sign there.
        let is_digit = (Key::Num0..=Key::Num9).contains(&wanted);
        let may_be_missing =
            self.is_steering && letter(wanted).is_some() && letter(typed).is_none();
        typed == wanted || place == wanted && (is_digit || may_be_missing)
    }

    pub fn name(&self, key: Key) -> String {
        let is_other_script = |typed: char| matches!(typed, 'Α'..);
        match self.layout.typed_at(key) {
            Some(typed) if is_other_script(typed) || self.is_steering && self.is_displaced(key) => {
                typed.into()
            }
            _ => key.name().to_owned(),
        }
    }

    /// Whether steering makes this letter go by its place.
    fn is_displaced(&self, key: Key) -> bool {
        let types_it = |place| letter(key).is_some() && self.layout.typed_at(place) == letter(key);
        STEERING.contains(&key) || STEERING.into_iter().any(types_it)
    }

    fn follow(&mut self, events: &[Event]) {
        for (at, event) in events.iter().enumerate() {
            match *event {
                Event::Key { key, physical_key, pressed: true, modifiers, .. } => {
                    self.held.insert(physical_key.unwrap_or(key), key);
                    if let Some(place) = physical_key.filter(|_| modifiers.is_none()) {
                        match events.get(at + 1) {
                            Some(Event::Text(text)) => self.layout.learn(place, text),
                            // Where egui has no name for a key, it gives the place instead.
                            _ if key != place => self.layout.learn(place, key.symbol_or_name()),
                            _ => {}
                        }
                    }
                }
                Event::Key { key, physical_key, .. } => {
                    self.held.remove(&physical_key.unwrap_or(key));
                }
                // Another window will get the releases.
                Event::WindowFocused(false) => self.held.clear(),
                _ => {}
            }
        }
    }
}

impl Plugin for Keyboard {
    fn debug_name(&self) -> &'static str {
        "hobnob keyboard"
    }

    fn setup(&mut self, ctx: &Context) {
        ctx.input(|input| self.follow(&input.events));
    }

    fn input_hook(&mut self, _: &Context, input: &mut RawInput) {
        self.follow(&input.events);
    }
}
