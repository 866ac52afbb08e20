//! The screen of a room: the map or a game, and beside it the minimap, the roster and chat.
//! It draws the latest view and sends inputs, and decides nothing.

mod compact;
mod people;
mod scripts;
mod walking;

use std::sync::Arc;

use egui::{CentralPanel, Frame, Id, Key, LayerId, Order, Panel, Rect, RichText};
use egui::{Pos2, Sides, Ui, Vec2, Window, vec2};
use hobnob_net::{Invite, TICK};
use hobnob_ui::{Canvas, ChatBox, ChatLine, NetworkPanel};
use hobnob_ui::{is_struck, key_help, key_name, steering, theme};

use super::art::{Art, area};
use super::emotes::{self, Choice};
use super::invite::InvitePanel;
use super::keys::Action;
use super::leave_prompt::LeavePrompt;
use super::options::Tab;
use super::scene::{Players, Scene};
use super::script::{Editor, List, Pane};
use super::shell::Shell;
use super::strip::Strip;
use super::{checks, saved_rooms, scoreboard, waiting};
use crate::preferences::Preferences;
use crate::screen;
use crate::session::{Handle, Input, MAX_CHAT_CHARS, Reap, Steer, View, Wait};
use crate::widgets::{aside, one_row};
use crate::world::Outfit;

/// Ticks for which the old map darkens after a door, and then for which the new one lightens.
const FADE_OUT_TICKS: u32 = 4;
const FADE_IN_TICKS: u32 = 7;

const SIDEBAR_WIDTH: f32 = 290.0;
/// Beside a game the sidebar also holds the map that hosts it, and takes this much of the window.
const GAME_SIDEBAR_SHARE: f32 = 0.33;
/// The most of the sidebar's height that the map above the roster takes.
const MINIMAP_SHARE: f32 = 0.25;
const INTERIOR_SHARE: f32 = 0.4;
/// Of the height below that, the roster takes at most this, and chat the rest.
const ROSTER_SHARE: f32 = 0.45;

pub struct RoomScreen {
    pub handle: Handle,
    room_name: String,
    /// What leads back here, if the room is private.
    pub way_back: Option<Invite>,
    /// The outfit that the session was last given.
    worn: Option<Outfit>,
    pub wanted_bots: usize,
    games: List,
    editor: Option<Editor>,
    pane: Pane,
    /// We were invited, and have reached nobody yet.
    pub is_searching: bool,
    /// What was drawn last. It stays on screen while a door fades it out.
    pub shown: Arc<View>,
    chat: ChatBox,
    network: NetworkPanel,
    is_network_open: bool,
    pub invite: InvitePanel,
    pub strip: Strip,
    /// How the pointer or the thumb stick steers, at this frame.
    pointed: Steer,
    /// When the pointer went down on the map, and where on it.
    press: Option<(f64, Pos2)>,
    is_wheel_open: bool,
    is_board_open: bool,
    is_menu_open: bool,
    leave_prompt: LeavePrompt,
}

impl RoomScreen {
    pub fn new(
        handle: Handle,
        room_name: String,
        network: NetworkPanel,
        invite: InvitePanel,
    ) -> Self {
        let (shown, _) = handle.view();
        Self {
            way_back: saved_rooms::way_back(&shown.ways_in),
            shown,
            worn: None,
            wanted_bots: 0,
            games: List::default(),
            editor: None,
            pane: Pane::default(),
            is_searching: false,
            handle,
            room_name,
            chat: ChatBox::new(MAX_CHAT_CHARS),
            network,
            is_network_open: false,
            invite,
            strip: Strip::default(),
            pointed: Steer::Rest,
            press: None,
            is_wheel_open: false,
            is_board_open: false,
            is_menu_open: false,
            leave_prompt: LeavePrompt::default(),
        }
    }

    /// Begins to leave the room. Dropping the result waits until the goodbye is out.
    pub fn leave(self) -> Handle {
        self.handle.close();
        self.handle
    }

    /// Shows one frame, and returns whether the player stays in the room.
    pub fn show(&mut self, ui: &mut Ui, art: &mut Art, shell: &mut Shell) -> bool {
        let outfit = shell.keeper.current.outfit;
        if std::mem::replace(&mut self.worn, outfit) != outfit
            && let Some(outfit) = outfit
        {
            self.handle.send(Input::Dress(outfit));
        }
        let (fraction, darkness) = self.catch_up(screen::is_calm(ui));
        let view = self.shown.clone();
        let View { game, world, wait, .. } = &*view;
        if let Some(stays) =
            wait.as_ref().and_then(|wait| waiting::show_download(ui, wait, &self.room_name))
        {
            return stays && !view.is_voted_out;
        }
        self.is_searching &= view.roster.len() <= 1;
        if self.is_searching {
            let choice = waiting::show_search(ui, &view, &self.room_name);
            self.is_searching = choice.is_none();
            return !matches!(choice, Some(waiting::Choice::Leave));
        }
        art.set_world(world);
        let Some(map) = world.map(view.me.pose.zone) else {
            return false;
        };
        if view.is_voted_out || self.leave_prompt.is_confirmed(ui, &self.room_name) {
            return false;
        }
        let millis = (view.now + TICK.mul_f32(fraction)).as_millis();
        let players = Some(Players { view: &view, fraction });
        let zoom = f32::from(shell.keeper.current.map_zoom) / 100.0;
        let scene = Scene { world, map, millis, players, is_beside_game: game.is_some(), zoom };
        self.network.observe(ui.time(), view.stats, &view.roster);
        self.invite.follow(
            view.roster.len() <= 1,
            game.is_some() || view.script.is_some() || self.editor.is_some(),
        );
        self.is_board_open = self.is_board_open && scoreboard::show_board(ui, &view.scoreboard);
        let uses_chat = game.as_ref().is_some_and(|game| game.uses_chat);
        self.chat.set_opens_on_typing(uses_chat && !self.is_covered(shell));
        let was_wheel_open = self.is_wheel_open;

        let bar = Frame::new().fill(theme::PANEL).inner_margin(vec2(10.0, 6.0));
        let is_small = screen::is_small(ui);
        if is_small {
            Panel::top("bar").frame(bar).show(ui, |ui| self.bar(ui, &view, shell));
        } else {
            Panel::bottom("keys").frame(bar).show(ui, |ui| help(ui, &view, &shell.keeper.current));
            let width = match game {
                Some(game) if !game.uses_chat => {
                    SIDEBAR_WIDTH.max(ui.available_width() * GAME_SIDEBAR_SHARE)
                }
                _ => SIDEBAR_WIDTH,
            };
            let sidebar = Panel::right("sidebar").resizable(false).exact_size(width.round());
            let sidebar = sidebar.frame(bar.inner_margin(10));
            sidebar.show(ui, |ui| self.sidebar(ui, &scene, art, shell));
        }
        let lasting = [
            shell.keeper.trouble().map(str::to_owned),
            shell.talk.trouble(&view).map(|it| it.to_string()),
        ];
        self.strip.show(
            ui,
            &self.handle,
            &view,
            self.invite.is_open(),
            lasting.into_iter().flatten(),
        );
        let main = CentralPanel::no_frame().show(ui, |ui| match game {
            _ if is_small && self.is_menu_open => {
                CentralPanel::default().show(ui, |ui| self.menu(ui, &scene, art, shell));
            }
            _ if self.editor.is_some() => self.edit(ui, &mut shell.keeper.current),
            _ if let Some(script) = &view.script => {
                self.scripted(ui, script, &scene, art, &shell.keeper.current)
            }
            Some(game) => {
                ui.painter().rect_filled(ui.max_rect(), 0, theme::INK);
                if is_small && game.uses_chat {
                    self.chat_below(ui);
                }
                let has_keyboard = self.has_keyboard(ui, shell) && !self.is_wheel_open;
                for intent in (game.show)(ui, has_keyboard, fraction) {
                    self.handle.send(Input::Game(intent));
                }
            }
            None => drop(self.walkable(ui, &scene, art, &shell.keeper.current)),
        });
        self.follow_requests(ui, &mut shell.keeper.current);

        let main = main.response.rect;
        let has_screen = view.script.as_ref().is_some_and(|script| script.cover.has_screen);
        let is_map_hidden =
            uses_chat || has_screen || is_small && (game.is_some() || self.is_menu_open);
        if is_map_hidden {
            emotes::show_of_company(ui, main, &view);
        }
        self.invite.show_card(ui, main, &view.ways_in, &self.room_name);
        // The click that opens it would count as one beside it.
        if was_wheel_open {
            self.emote_wheel(ui, main);
        }
        self.network_window(ui, main, &view);
        if darkness > 0.0 {
            let curtain = ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("door")));
            curtain.rect_filled(ui.content_rect(), 0, theme::INK.gamma_multiply(darkness));
        }
        self.read_keys(ui, &view, shell);
        true
    }

    fn is_covered(&self, shell: &Shell) -> bool {
        self.leave_prompt.is_asking()
            || self.is_board_open
            || shell.options.is_open()
            || self.games.is_open()
    }

    /// Whether keys are for walking and playing.
    fn has_keyboard(&self, ui: &Ui, shell: &Shell) -> bool {
        !self.is_covered(shell) && !self.chat.has_keyboard() && !ui.text_edit_focused()
    }

    /// Takes the latest view, unless a door is still fading the last one out. Returns how far
    /// past its tick to draw, and how dark.
    fn catch_up(&mut self, is_calm: bool) -> (f32, f32) {
        let (latest, fraction) = self.handle.view();
        if is_calm || latest.wait.as_ref().is_some_and(|wait| *wait != Wait::Meeting) {
            self.shown = latest;
            return (fraction, 0.0);
        }
        let since = latest.ticks_since_door as f32 + fraction;
        let is_fading_out = latest.ticks_since_door < FADE_OUT_TICKS;
        if is_fading_out && self.shown.ticks_since_door >= FADE_OUT_TICKS {
            return (1.0, since / FADE_OUT_TICKS as f32);
        }
        self.shown = latest;
        (fraction, (1.0 - (since - FADE_OUT_TICKS as f32) / FADE_IN_TICKS as f32).clamp(0.0, 1.0))
    }

    fn sidebar(&mut self, ui: &mut Ui, scene: &Scene<'_>, art: &mut Art, shell: &mut Shell) {
        self.whereabouts(ui, scene, shell);
        ui.horizontal(|ui| {
            shell.talk.button(ui, true);
            if shell.talk.is_on_key(&shell.keeper.current) {
                shell.talk.hold_button(ui);
            } else if ui.button("Voice settings").clicked() {
                shell.options.open(Tab::Voice);
            }
        });
        match &self.shown.game {
            Some(game) if game.uses_chat => {}
            Some(_) => {
                let room = ui.available_size();
                let size = vec2(room.x, (room.y * INTERIOR_SHARE).round());
                ui.allocate_ui(size, |ui| self.walkable(ui, scene, art, &shell.keeper.current));
            }
            None => Self::minimap(ui, scene, art),
        }
        self.buttons(ui, shell);
        ui.allocate_ui(ui.available_size() * vec2(1.0, ROSTER_SHARE), |ui| self.roster(ui, shell));
        ui.separator();
        if let Some(line) = self.chat.show(ui, chat_lines(&self.shown)) {
            self.handle.send(Input::Say(line));
        }
    }

    fn whereabouts(&self, ui: &mut Ui, scene: &Scene<'_>, shell: &mut Shell) {
        let names = |ui: &mut Ui| {
            one_row(ui, RichText::new(scene.map.name()).heading().color(theme::GOLD));
            one_row(ui, RichText::new(format!("room: {}", self.room_name)).weak());
        };
        let save = |ui: &mut Ui| {
            self.way_back.iter().for_each(|room| saved_rooms::switch(ui, shell, room))
        };
        Sides::new().shrink_left().truncate().show(ui, names, save);
    }

    fn minimap(ui: &mut Ui, scene: &Scene<'_>, art: &mut Art) {
        let room = ui.available_size();
        let tallest = room.x / area(scene.map.bounds()).aspect_ratio();
        ui.allocate_ui(vec2(room.x, tallest.min(room.y * MINIMAP_SHARE).round()), |ui| {
            let canvas = Canvas::new(ui, "Minimap");
            scene.paint_minimap(canvas.painter(), art, canvas.rect());
        });
    }

    fn network_window(&mut self, ui: &Ui, over: Rect, view: &View) {
        let width = 370f32.min(ui.content_rect().width() - 30.0);
        let window = Window::new("Connections")
            .collapsible(false)
            .resizable(false)
            .scroll([screen::is_small(ui), true]);
        let window = window.default_size(vec2(width, over.height().min(660.0) - 70.0));
        let window = window.default_pos(over.right_top() + vec2(-width - 30.0, 12.0));
        window.open(&mut self.is_network_open).show(ui.ctx(), |ui| {
            self.network.show(ui, &view.roster, |id| view.palette.of(id).into());
            for Reap { name, by, at } in &view.reaps {
                let by =
                    by.as_ref().map_or("timed out".into(), |vip| format!("was reaped by {vip}"));
                ui.label(aside(format!("{name} {by}, {} s ago", (view.now - *at).as_secs())));
            }
            for check in view.ways_in.reach.iter().flat_map(|reach| &reach.checks) {
                checks::in_full(ui, check);
            }
        });
    }

    /// On a phone the menu makes way for whatever the player has chosen to do.
    fn send(&mut self, input: Input) {
        self.is_menu_open = false;
        self.handle.send(input);
    }

    fn emote_wheel(&mut self, ui: &Ui, over: Rect) {
        let Some(choice) = self.is_wheel_open.then(|| emotes::wheel(ui, over)).flatten() else {
            return;
        };
        self.is_wheel_open = false;
        match choice {
            Choice::Emote(emote) => self.send(Input::Emote(emote)),
            Choice::Dance => self.handle.send(Input::ToggleDance),
            Choice::Nothing => {}
        }
    }

    fn read_keys(&mut self, ui: &Ui, view: &View, shell: &mut Shell) {
        let (pointed, preferences) = (std::mem::take(&mut self.pointed), &shell.keeper.current);
        if !self.has_keyboard(ui, shell) {
            self.handle.steer(pointed);
            return;
        }
        let way = steering(ui);
        let is_flying = self.shown.game.as_ref().is_some_and(|game| game.captures_arrows);
        let walks = way != Vec2::ZERO && !is_flying;
        self.handle.steer(if walks { Steer::Along(way.into()) } else { pointed });

        if Action::Talk.is_held(ui, preferences) {
            shell.talk.hold_key();
        }
        self.is_network_open &= !is_struck(ui, Key::Escape);
        for action in Action::ALL.into_iter().filter(|action| action.is_struck(ui, preferences)) {
            match action {
                Action::Use if self.shown.game.is_some() => {}
                Action::Use => self.use_nearest(),
                Action::Emotes => self.is_wheel_open ^= true,
                Action::Dance => self.handle.send(Input::ToggleDance),
                Action::Network => self.is_network_open ^= true,
                Action::Microphone => shell.talk.toggle(),
                Action::Talk => {}
                Action::Leave if view.can_leave_game => self.handle.send(Input::Leave),
                Action::Leave => self.leave_prompt.ask(ui),
            }
        }
    }
}

fn chat_lines(view: &View) -> impl Iterator<Item = ChatLine<'_>> {
    view.chat.iter().map(|line| match &line.speaker {
        Some(speaker) => ChatLine::said(&speaker.name, speaker.color.into(), &line.text),
        None => ChatLine::remark(&line.text),
    })
}

fn help(ui: &mut Ui, view: &View, preferences: &Preferences) {
    if view.game.as_ref().is_some_and(|game| game.uses_chat) {
        return key_help(ui, &[("Type", "guess or chat"), ("Mouse", "draw"), ("Ctrl+Z", "undo")]);
    }
    let leave = match view.script {
        Some(_) => "leave the game",
        None if view.can_leave_game => "back out of the door",
        None => "leave the room",
    };
    let steering = [Key::W, Key::A, Key::S, Key::D].map(|key| key_name(ui, key)).concat();
    let walk = format!("Arrows, {steering} or mouse");
    let [using, emotes, dance, network, out, microphone, talk] =
        Action::ALL.map(|action| action.key_name(ui, preferences));
    let mut keys = vec![
        (walk.as_str(), "walk"),
        (&emotes, "emotes"),
        (&dance, "dance"),
        ("Enter", "chat"),
        if preferences.talks_on_key { (&talk, "talk") } else { (&microphone, "mic") },
        (&network, "network"),
        (&out, leave),
    ];
    if !view.can_leave_game {
        keys.insert(1, (&using, "use"));
    }
    key_help(ui, &keys);
}
