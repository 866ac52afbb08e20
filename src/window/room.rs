//! The screen of a room: the map or a game, and beside it the minimap, the roster and chat.
//! It draws the latest view and sends inputs, and decides nothing.

mod compact;
mod keeping;
mod people;
mod scripts;
mod sidebar;
mod walking;

use std::sync::Arc;

use egui::{CentralPanel, Frame, Id, Key, LayerId, Panel, Rect};
use egui::{Pos2, Ui, Vec2, Window, vec2};
use hobnob_net::{Invite, TICK, tr};
use hobnob_ui::{ChatBox, ChatLine, NetworkPanel};
use hobnob_ui::{is_struck, key_help, key_name, steering, theme};

use self::keeping::Keeping;
use super::art::Art;
use super::emotes::{self, Choice};
use super::evening::Board;
use super::invite::InvitePanel;
use super::keys::Action;
use super::leave_prompt::LeavePrompt;
use super::organise::Organise;
use super::scene::{Players, Scene};
use super::script::{Editor, List, Pane};
use super::shell::Shell;
use super::strip::Strip;
use super::{checks, saved_rooms, waiting};
use crate::keepsakes::Keepsakes;
use crate::orders::Order;
use crate::preferences::Preferences;
use crate::screen;
use crate::session::{Handle, Input, MAX_CHAT_CHARS, Reap, Steer, View, Wait};
use crate::widgets::aside;
use crate::world::Outfit;

/// Ticks for which the old map darkens after a door, and then for which the new one lightens.
const FADE_OUT_TICKS: u32 = 4;
const FADE_IN_TICKS: u32 = 7;

const SIDEBAR_WIDTH: f32 = 290.0;
/// Beside a game the sidebar also holds the map that hosts it, and takes this much of the window.
const GAME_SIDEBAR_SHARE: f32 = 0.33;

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
    board: Option<Board>,
    /// How often the podium had been called for, at the last frame.
    podiums: u32,
    organise: Option<Organise>,
    pub keeping: Keeping,
    is_folded: bool,
    /// `None` leaves it to the head count.
    shows_minimap: Option<bool>,
    shows_roster: bool,
    chats_at_table: bool,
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
            board: None,
            podiums: 0,
            organise: None,
            keeping: Keeping::default(),
            is_folded: false,
            shows_minimap: None,
            shows_roster: true,
            chats_at_table: false,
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
            return stays && !view.is_put_out();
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
        let title = if view.orders.title.is_empty() { &self.room_name } else { &view.orders.title };
        if view.is_put_out() || self.leave_prompt.is_confirmed(ui, title) {
            return false;
        }
        let millis = (view.now + TICK.mul_f32(fraction)).as_millis();
        let players = Some(Players { view: &view, fraction });
        let zoom = f32::from(shell.keeper.current.map_zoom) / 100.0;
        let scene = Scene { map, millis, players, is_beside_game: game.is_some(), zoom };
        self.network.observe(ui.time(), view.stats, &view.roster);
        self.invite.follow(
            view.roster.len() <= 1,
            game.is_some() || view.script.is_some() || self.editor.is_some(),
        );
        self.dialogs(ui, &view, &shell.keeper.current);
        let uses_chat = game.as_ref().is_some_and(|game| game.uses_chat);
        self.chat.set_opens_on_typing(uses_chat && !self.is_covered(shell));
        let was_wheel_open = self.is_wheel_open;

        let bar = Frame::new().fill(theme::PANEL).inner_margin(vec2(10.0, 6.0));
        let is_small = screen::is_small(ui);
        if is_small || self.is_folded {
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
            let curtain =
                ui.layer_painter(LayerId::new(egui::Order::Foreground, Id::unique("door")));
            curtain.rect_filled(ui.content_rect(), 0, theme::INK.gamma_multiply(darkness));
        }
        self.read_keys(ui, &view, shell);
        true
    }

    fn is_covered(&self, shell: &Shell) -> bool {
        self.leave_prompt.is_asking() || shell.options.is_open() || self.is_covered_by_dialog()
    }

    fn is_covered_by_dialog(&self) -> bool {
        self.board.is_some() || self.organise.is_some() || self.games.is_open()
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

    fn open_board(&mut self, preferences: &Preferences) {
        let saved = self.way_back.as_ref().filter(|room| saved_rooms::is_saved(preferences, room));
        let kept = saved.map(|room| Keepsakes::of(room, preferences));
        self.board = Some(Board::open(&self.shown, kept, keeping::now()));
    }

    fn dialogs(&mut self, ui: &Ui, view: &View, preferences: &Preferences) {
        let is_called = std::mem::replace(&mut self.podiums, view.podiums) != view.podiums;
        if is_called && !self.is_covered_by_dialog() {
            self.open_board(preferences);
        }
        let mut inputs =
            Vec::from_iter(ChatLine::take_deleted(ui).map(Order::Delete).map(Input::Order));
        self.board.take_if(|board| {
            let (stays, input) = board.show(ui, view);
            inputs.extend(input);
            !stays
        });
        self.organise.take_if(|organise| {
            let (stays, given) = organise.show(ui, view);
            inputs.extend(given);
            !stays
        });
        inputs.into_iter().for_each(|input| self.handle.send(input));
    }

    fn network_window(&mut self, ui: &Ui, over: Rect, view: &View) {
        let width = 370f32.min(ui.content_rect().width() - 30.0);
        let window = Window::new(tr!("Connections"))
            .collapsible(false)
            .resizable(false)
            .scroll([screen::is_small(ui), true]);
        let window = window.default_size(vec2(width, over.height().min(660.0) - 70.0));
        let window = window.default_pos(over.right_top() + vec2(-width - 30.0, 12.0));
        window.open(&mut self.is_network_open).show(ui.ctx(), |ui| {
            self.network.show(ui, &view.roster, |id| view.palette.of(id).into());
            for Reap { name, by, at } in &view.reaps {
                let seconds = (view.now - *at).as_secs();
                ui.label(aside(match by {
                    Some(vip) => {
                        tr!("{name} was reaped by {vip}, {seconds} s ago", name, vip, seconds)
                    }
                    None => tr!("{name} timed out, {seconds} s ago", name, seconds),
                }));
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
                Action::Use => self.use_nearest(preferences),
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

fn help(ui: &mut Ui, view: &View, preferences: &Preferences) {
    if view.game.as_ref().is_some_and(|game| game.uses_chat) {
        return key_help(
            ui,
            &[
                (tr!("Type"), tr!("guess or chat")),
                (tr!("Mouse"), tr!("draw")),
                ("Ctrl+Z", tr!("undo")),
            ],
        );
    }
    let leave = match view.script {
        Some(_) => tr!("leave the game"),
        None if view.can_leave_game => tr!("back out of the door"),
        None => tr!("leave the room"),
    };
    let steering = [Key::W, Key::A, Key::S, Key::D].map(|key| key_name(ui, key)).concat();
    let walk = tr!("Arrows, {steering} or mouse", steering);
    let [using, emotes, dance, network, out, microphone, talk] =
        Action::ALL.map(|action| action.key_name(ui, preferences));
    let mut keys = vec![
        (walk.as_str(), tr!("walk")),
        (&emotes, tr!("emotes")),
        (&dance, tr!("dance")),
        (tr!("Enter"), tr!("chat")),
        if preferences.talks_on_key { (&talk, tr!("talk")) } else { (&microphone, tr!("mic")) },
        (&network, tr!("network")),
        (&out, leave),
    ];
    if !view.can_leave_game {
        keys.insert(1, (&using, tr!("use")));
    }
    key_help(ui, &keys);
}
