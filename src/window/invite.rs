//! The invite panel: the room's link, its code or its invite, and always who can use it.

#[cfg(test)]
mod tests;

use std::task::Poll;
use std::time::Duration;

use egui::style::ScrollStyle;
use egui::{Align2, Area, Frame, Id, Rect, RichText, Sides, Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::{Audience, Invite, Reach, Verdict, msg, tr};
use hobnob_ui::{Lobby, theme};

use super::checks::{self, sentence};
use super::link::{LinkView, Linker};
use crate::page_address;
use crate::session::WaysIn;
use crate::widgets::{aside, scrolling_beyond, title};

const WIDTH: f32 = 330.0;
const MARGIN: f32 = 10.0;
/// How long the panel says that it has copied something: time to read the sentence.
const COPIED: Duration = Duration::from_secs(5);
/// Three of the longest words fit on a line.
const CODE_SIZE: f32 = 26.0;
const WORDS_PER_LINE: usize = 3;
const IS_PAGE: bool = cfg!(target_family = "wasm");

const NO_PAGE: &str = msg!(
    "There is no link for other homes, since this build knows no address for the page. \
    You can give one under Settings."
);

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    WhileAlone,
    Always,
    Never,
}

pub struct InvitePanel {
    showing: Showing,
    is_alone: bool,
    is_in_game: Option<bool>,
    is_host: bool,
    lobby_offers_host: bool,
    /// The button that was last clicked, and when by egui's clock.
    copied: Option<(&'static str, f64)>,
    /// Where the page is for all the world, if a program knows that.
    pub page: Option<String>,
    /// Links to the page that we are, or that we serve.
    own_page: Option<Linker>,
    link: LinkView,
    shows_phones: bool,
}

impl InvitePanel {
    /// For the room that `lobby` is about to join.
    pub fn new(lobby: &Lobby) -> Self {
        Self {
            // A host may still be reading the code out when the first friend arrives.
            showing: if lobby.is_hosting { Showing::Always } else { Showing::WhileAlone },
            is_alone: true,
            is_in_game: None,
            is_host: lobby.is_hosting,
            lobby_offers_host: lobby.offers_host,
            copied: None,
            page: None,
            own_page: None,
            link: LinkView::default(),
            shows_phones: false,
        }
    }

    pub fn offer_phones(&mut self, linker: Linker, at_once: bool) {
        self.own_page = Some(linker);
        if at_once {
            (self.shows_phones, self.showing) = (true, Showing::Always);
        }
    }

    /// Call it each frame. The panel makes way when the player walks into a game.
    pub fn follow(&mut self, is_alone: bool, is_in_game: bool) {
        self.is_alone = is_alone;
        let has_entered = self.is_in_game.replace(is_in_game) == Some(false) && is_in_game;
        if has_entered && self.showing == Showing::Always {
            self.showing = Showing::WhileAlone;
        }
    }

    pub fn is_open(&self) -> bool {
        match self.showing {
            Showing::WhileAlone => self.is_alone && self.is_in_game != Some(true),
            Showing::Always => true,
            Showing::Never => false,
        }
    }

    pub fn toggle(&mut self) {
        self.showing = if self.is_open() { Showing::Never } else { Showing::Always };
    }

    /// Shows it, if it is open, in the corner of `over`. It scrolls if that is too small for it.
    pub fn show_card(&mut self, ui: &Ui, over: Rect, ways_in: &WaysIn, room: &str) {
        if !self.is_open() {
            return;
        }
        let area = Area::new(Id::unique("invite")).pivot(Align2::LEFT_BOTTOM);
        area.fixed_pos(over.left_bottom() + vec2(MARGIN, -MARGIN)).show(ui.ctx(), |ui| {
            ui.set_width(WIDTH.min(ui.content_rect().width() - 2.0 * MARGIN));
            ui.spacing_mut().scroll = ScrollStyle::solid();
            scrolling_beyond(over.height() - 2.0 * MARGIN).show(ui, |ui| {
                theme::card().show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    self.show(ui, ways_in, room);
                });
            });
        });
    }

    fn show(&mut self, ui: &mut Ui, ways_in: &WaysIn, room: &str) {
        let is_seeking = self.is_alone && !self.is_host;
        let heading = match (self.shows_phones, is_seeking) {
            (true, _) => tr!("Invite phones"),
            (_, true) => tr!("Looking for others…"),
            _ => tr!("Invite friends"),
        };
        let title = |ui: &mut Ui| title(ui, heading);
        if Sides::new()
            .shrink_left()
            .wrap()
            .show(ui, title, |ui| ui.button(tr!("Hide")).clicked())
            .1
        {
            self.showing = Showing::Never;
        }
        let WaysIn { reach: Some(reach), invite: Some(invite), link: Some(link), code } = ways_in
        else {
            return;
        };
        if self.shows_phones {
            return self.link_for_neighbours(ui, invite);
        }
        let audience = if link.is_code() { reach.code } else { reach.invite };
        let url = self.url(link, audience);
        let has_link = url.is_some();
        if let Some(url) = url.and_then(|url| {
            self.link.show(ui, url, tr!("Friends open the link, or scan it with a phone's camera."))
        }) {
            let widest =
                if page_address::is_local(&url) { Audience::ThisNetwork } else { Audience::Anyone };
            self.offer(ui, tr!("Copy link"), &url, audience.min(widest));
        }
        match code {
            Some(code) if has_link => {
                ui.label(tr!("Or they type these words in their lobby:"));
                spell_out(ui, code);
            }
            Some(code) => {
                ui.label(tr!("Friends type this code in their lobby:"));
                spell_out(ui, code);
                self.offer(ui, tr!("Copy code"), code, reach.code);
                ui.label(aside(translate(NO_PAGE)));
            }
            None if has_link => {}
            None => self.without_code(ui, invite, reach, room),
        }
        if !has_link {
            self.phones_button(ui, tr!("Invite phones"));
        }
        failures(ui, reach);
        checks::details(ui, "invite", |ui| {
            if has_link && !IS_PAGE {
                self.phones_button(ui, tr!("Link for this Wi-Fi"));
            }
            if (code.is_some() || has_link) && !IS_PAGE {
                ui.label(tr!(
                    "A long invite holds your addresses, so it may work where the rest does not."
                ));
                self.offer(ui, tr!("Copy invite"), invite, reach.invite);
                ui.separator();
            }
            for check in &reach.checks {
                match check.verdict {
                    Verdict::Fails => checks::particulars(ui, check),
                    _ => checks::in_full(ui, check),
                }
            }
        });
    }

    /// A program has a link for other homes only if they could get in by it.
    fn url(&self, link: &Invite, audience: Audience) -> Option<Poll<Result<String, String>>> {
        if IS_PAGE {
            return self.own_page.as_ref().map(|linker| linker(link));
        }
        let page =
            self.page.as_ref().filter(|_| link.is_code() || audience >= Audience::MostHomes)?;
        Some(Poll::Ready(Ok(link.link(page))))
    }

    fn phones_button(&mut self, ui: &mut Ui, label: &str) {
        if self.own_page.is_some() && ui.button(label).clicked() {
            // The next guest needs the code after the first has arrived.
            (self.shows_phones, self.showing) = (true, Showing::Always);
        }
    }

    fn link_for_neighbours(&mut self, ui: &mut Ui, invite: &Invite) {
        let url = self.own_page.as_ref().map(|linker| linker(invite));
        let link = url.and_then(|url| {
            self.link.show(
                ui,
                url,
                tr!("Friends on this Wi-Fi open the link, or scan it with a phone's camera."),
            )
        });
        ui.horizontal(|ui| {
            self.shows_phones = !ui.button(tr!("Back")).clicked();
            if link.is_some_and(|link| self.copy_button(ui, tr!("Copy link"), &link)) {
                ui.colored_label(theme::GREEN, tr!("Copied."));
            }
        });
    }

    /// Returns whether it has just copied `text`.
    fn copy_button(&mut self, ui: &mut Ui, label: &'static str, text: &impl ToString) -> bool {
        let now = ui.time();
        if ui.button(label).clicked() {
            ui.copy_text(text.to_string());
            self.copied = Some((label, now));
        }
        self.copied.take_if(|(_, then)| now - *then >= COPIED.as_secs_f64());
        self.copied.is_some_and(|(button, _)| button == label)
    }

    fn without_code(&mut self, ui: &mut Ui, invite: &Invite, reach: &Reach, room: &str) {
        ui.label(match invite.secret() {
            Some(_) => tr!("The room “{room}” is private. Send a friend an invite to paste.", room),
            None => tr!(
                "Friends on this network only need to start hobnob and play in “{room}”. Or send \
                 them an invite to paste.",
                room
            ),
        });
        self.offer(ui, tr!("Copy invite"), invite, reach.invite);
        let is_local = matches!(reach.invite, Audience::ThisMachine | Audience::ThisNetwork);
        if is_local && self.lobby_offers_host {
            ui.label(tr!("To play with friends in other homes, leave this room and press Host."));
        }
    }

    /// A button that copies `invite`, over the truth about who can use it.
    fn offer(
        &mut self,
        ui: &mut Ui,
        label: &'static str,
        invite: &impl ToString,
        audience: Audience,
    ) {
        let has_copied = self.copy_button(ui, label, invite);
        let color = match audience {
            Audience::MostHomes | Audience::Anyone => theme::GREEN,
            Audience::Finding => theme::MUTED,
            _ => theme::GOLD,
        };
        let copied = if has_copied { format!("{} ", tr!("Copied.")) } else { String::new() };
        ui.colored_label(color, format!("{copied}{}", sentence(&audience.to_string())));
    }
}

/// Large, and in two short lines, for reading aloud.
fn spell_out(ui: &mut Ui, code: &Invite) {
    let code = code.to_string();
    let words: Vec<_> = code.split(' ').collect();
    let lines: Vec<_> = words.chunks(WORDS_PER_LINE).map(|line| line.join("  ")).collect();
    Frame::new().fill(theme::INK).corner_radius(6).inner_margin(8).show(ui, |ui| {
        ui.vertical_centered(|ui| ui.label(RichText::new(lines.join("\n")).size(CODE_SIZE)));
    });
}

pub fn failures(ui: &mut Ui, reach: &Reach) {
    let between_homes = checks::trouble_between_homes(reach);
    if let Some(check) = between_homes {
        ui.separator();
        checks::explain(ui, check);
    }
    for check in reach.failures().filter(|&check| Some(check) != between_homes) {
        checks::finding(ui, check);
    }
}
