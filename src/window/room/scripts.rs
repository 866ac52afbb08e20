//! Puts a scripted game, or the editor, where the map would be, and does what they ask.

use egui::Ui;
use hobnob_net::tr;

use super::RoomScreen;
use crate::games::script::Snapshot;
use crate::games::script::listing::GameKey;
use crate::preferences::{MAX_GAMES, Preferences};
use crate::session::{Input, Opening, Purpose};
use crate::window::art::Art;
use crate::window::scene::Scene;
use crate::window::script::{Cast, Editor, Request};

impl RoomScreen {
    pub(super) fn scripted(
        &mut self,
        ui: &mut Ui,
        game: &Snapshot,
        scene: &Scene<'_>,
        art: &mut Art,
        preferences: &Preferences,
    ) {
        let (view, is_ours) = (
            self.shown.clone(),
            preferences.game(game.key).is_some() || self.shown.file_key == Some(game.key),
        );
        self.pane.bar(ui, &Cast { game, view: &view }, is_ours);
        if game.cover.has_screen {
            return self.pane.screen(ui, &Cast { game, view: &view }, is_ours);
        }
        let (map, fraction) = (
            self.walkable(ui, scene, art, preferences),
            scene.players.map_or(1.0, |it| it.fraction),
        );
        self.pane.overlay(ui, &Cast { game, view: &view }, map, fraction, is_ours);
    }

    pub(super) fn edit(&mut self, ui: &mut Ui, preferences: &mut Preferences) {
        let (view, requests) = (&self.shown, &mut self.pane.requests);
        self.editor.take_if(|editor| !editor.show(ui, view, preferences, requests));
    }

    pub(super) fn follow_requests(&mut self, ui: &Ui, preferences: &mut Preferences) {
        let listed = self.games.show(ui, &self.shown, preferences);
        for request in std::mem::take(&mut self.pane.requests).into_iter().chain(listed) {
            self.is_menu_open = false;
            match request {
                Request::Send(input) => {
                    if matches!(
                        input,
                        Input::JoinScript(_)
                            | Input::Propose(..)
                            | Input::OpenScript(Opening { purpose: Purpose::Propose, .. })
                    ) {
                        self.editor = None;
                    }
                    self.handle.send(input);
                }
                Request::Edit(key) if preferences.game(key).is_none() => {
                    self.strip.notify(tr!("This game is in a file of yours. Change that and save it, and the room has it.").into());
                }
                Request::Edit(key) => self.editor = Some(Editor::of(key)),
                Request::Remix(text) => self.remix(text, preferences),
                Request::Bots(count) => {
                    self.wanted_bots =
                        count.min(super::people::MAX_BOTS).saturating_sub(self.shown.companions)
                }
                Request::Notify(notice) => self.strip.notify(notice),
            }
        }
    }

    fn remix(&mut self, text: String, preferences: &mut Preferences) {
        let same = preferences.games().find(|(_, own)| *own == text).map(|(key, _)| key);
        if same.is_none() && preferences.games().count() >= MAX_GAMES {
            return self.strip.notify(tr!(
                "You have {max_games} games already. Export one and delete it, to make room.",
                max_games = MAX_GAMES
            ));
        }
        let key = same.unwrap_or_else(|| GameKey(rand::random()));
        preferences.set_game(key, Some(text));
        self.editor = Some(Editor::of(key));
    }
}
