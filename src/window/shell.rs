//! What lasts from room to room: the preferences, their screen, and the sound.

use std::task::Poll;

use egui::Ui;
use hobnob_net::text;
use hobnob_net::{Invite, Voice, tr};
use hobnob_voice::VoiceChat;

use super::dresser;
use super::options::{Options, Tab};
use super::voice::Talk;
use crate::games::easel::with_own_words;
use crate::preferences::{Fields, Keeper, Preferences};
use crate::session::Handle;
use crate::sound::Speaker;
use crate::world::Facing;
use crate::{language, screen};

/// Seconds between saves, so that a slider or a window's edge is not saved at each pixel.
const SAVE_PERIOD: f64 = 1.0;

pub struct Shell {
    pub keeper: Keeper,
    pub options: Options,
    pub talk: Talk,
    speaker: Option<Speaker>,
    /// A saved room that the player has just given up, for the host to forget too.
    pub forgotten: Option<Invite>,
    /// The text size that we last set.
    text_size: u16,
    /// By egui's clock. `None` before the first frame.
    saved_at: Option<f64>,
    /// `None` in a test, whose language is its thread's alone.
    system_language: Option<&'static str>,
}

impl Default for Shell {
    fn default() -> Self {
        Self {
            keeper: Keeper::new(Box::new(Fields::new())),
            options: Options::default(),
            talk: Talk::default(),
            speaker: None,
            forgotten: None,
            text_size: 100,
            saved_at: None,
            system_language: None,
        }
    }
}

impl Shell {
    pub fn open_sound(&mut self) {
        self.speaker = Some(Speaker::beside(self.talk.chat.insert(VoiceChat::open())));
    }

    pub fn follow_system_language(&mut self) {
        self.system_language = Some(language::of_system());
        self.set_language();
    }

    /// A page keeps the one before until the new one has come.
    fn set_language(&self) {
        let code = self.keeper.current.language.as_deref().or(self.system_language);
        match (language::catalog(code.unwrap_or_default()), self.system_language) {
            (Poll::Ready(catalog), Some(_)) => text::set_catalog(catalog),
            (Poll::Ready(catalog), None) => text::set_catalog_of_thread(catalog),
            (Poll::Pending, _) => {}
        }
    }

    /// Call it first in each frame.
    pub fn show(&mut self, ui: &Ui) {
        self.set_language();
        let preferences = &mut self.keeper.current;
        let saved_at = *self.saved_at.get_or_insert_with(|| {
            with_own_words(ui, |words| words.clone_from(&preferences.words));
            ui.time()
        });
        // Ctrl and plus changes it too.
        let (zoom, [least, most]) =
            ((ui.zoom_factor() * 100.0).round() as u16, Preferences::TEXT_SIZE);
        if zoom != self.text_size {
            preferences.text_size = zoom.clamp(least, most);
        }
        with_own_words(ui, |words| preferences.words.clone_from(words));
        self.options.show(ui, (&self.talk, self.speaker.as_mut()), preferences);
        self.text_size = preferences.text_size.min(screen::largest_text_size(ui));
        if zoom != self.text_size {
            ui.set_zoom_factor(f32::from(self.text_size) / 100.0);
        }
        if screen::is_calm(ui) != preferences.reduced_motion {
            screen::set_calm(ui, preferences.reduced_motion);
        }
        if ui.time() - saved_at >= SAVE_PERIOD {
            self.keeper.save();
            self.saved_at = Some(ui.time());
        }
    }

    /// The player's figure, and the ways to the two tabs.
    pub fn show_buttons(&mut self, ui: &mut Ui) {
        let outfit = self.keeper.current.outfit.unwrap_or_default();
        dresser::preview(ui, outfit, Facing::Down, 2.0);
        for (label, tab) in [(tr!("Change your look"), Tab::Look), (tr!("Settings"), Tab::Settings)]
        {
            if ui.button(label).clicked() {
                self.options.open(tab);
            }
        }
    }

    /// Plays what has happened in the room, if we are in one. The lobby has no music.
    pub fn listen(&mut self, room: Option<(&Handle, &Voice)>) {
        let (room, voice) = room.unzip();
        self.talk.follow(voice, &self.keeper.current);
        let Some(speaker) = &mut self.speaker else { return };
        // Squared, as the ear hears it.
        let gain = |percent: u8| (f32::from(percent) / 100.0).powi(2);
        let Preferences { volume, music, .. } = self.keeper.current;
        let has_music = room.is_some() || self.options.is_open();
        speaker.set_music(if has_music { gain(volume) * gain(music) } else { 0.0 });
        for (sound, loudness) in room.map(Handle::take_sounds).unwrap_or_default() {
            speaker.play(sound, loudness * gain(volume));
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn note_window_size(&mut self, ctx: &egui::Context) {
        let is_filling = ctx.input(|input| {
            [input.viewport().maximized, input.viewport().fullscreen].contains(&Some(true))
        });
        if !is_filling {
            let size = ctx.viewport_rect().size() * ctx.zoom_factor();
            self.keeper.current.window = Some([size.x, size.y].map(|side| side.round() as u16));
        }
    }
}
