//! The invite panel and the strip, told of whatever network the test likes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use hobnob_net::Config;
use hobnob_net::sim::Sim;

use super::*;
use crate::session::{Handle, View};
use crate::testing::window::{Window, harness};
use crate::testing::{on_loopback, session};
use crate::window::strip::Strip;

const WHY: &str = "Both routers are strict.";
const ADDRESS: &str = "/ip4/192.0.2.7/udp/9";

struct Screen {
    window: Harness<'static, (InvitePanel, View)>,
}

impl Screen {
    fn new(is_hosting: bool) -> Self {
        let config = if is_hosting { Config::new("g").host() } else { Config::new("g") };
        let real = on_loopback(config);
        let ways_in = WaysIn::of(&real);
        let session = session(&mut Sim::new(1), "Fox", None);
        let view = View { ways_in: ways_in.into(), ..session.view() };
        let mut lobby = Lobby::default();
        (lobby.offers_host, lobby.is_hosting) = (true, is_hosting);
        let (handle, mut strip) = (Handle::showing(session.view()), Strip::default());
        let show = move |ui: &mut Ui, (panel, view): &mut (InvitePanel, View)| {
            strip.show(ui, &handle, view, panel.is_open(), std::iter::empty());
            panel.show_card(ui, ui.max_rect(), &view.ways_in, "den");
        };
        let mut window = harness().build_ui_state(show, (InvitePanel::new(&lobby), view));
        window.run_steps(4);
        Self { window }
    }

    fn ways_in(&mut self) -> &mut WaysIn {
        Arc::make_mut(&mut self.window.state_mut().1.ways_in)
    }

    fn find(&mut self, change: impl FnOnce(&mut Reach)) {
        change(self.ways_in().reach.as_mut().unwrap());
        self.window.run_steps(4);
    }

    fn fail_to_meet(&mut self) {
        self.find(|reach| {
            let check = &mut reach.checks[0];
            (check.subject, check.verdict) = ("Friends elsewhere".into(), Verdict::Fails);
            (check.finding, check.advice) = (WHY.into(), Some("turn on UPnP".into()));
            check.details = Some(format!("no answer from {ADDRESS}"));
        });
    }

    fn follow(&mut self, is_alone: bool, is_in_game: bool) {
        self.window.state_mut().0.follow(is_alone, is_in_game);
        self.window.run_steps(4);
    }

    /// Returns what the click copied, if anything.
    fn click(&mut self, label: &str) -> Option<String> {
        self.window.get_by_label(label).click_accesskit();
        self.window.step();
        let copied = self.window.copied();
        self.window.run_steps(4);
        copied
    }

    fn shows(&self, text: &str) -> bool {
        self.window.shows(text)
    }
}

#[test]
fn the_code_and_the_long_invite_are_each_copied_with_who_can_use_them() {
    let mut screen = Screen::new(true);
    screen.find(|reach| (reach.code, reach.invite) = (Audience::Anyone, Audience::ThisNetwork));
    let WaysIn { code, invite, .. } = screen.ways_in().clone();
    let code = code.unwrap().to_string();
    assert!(code.split(' ').all(|word| screen.shows(word)));
    assert_eq!(screen.click("Copy code"), Some(code));
    assert!(screen.shows(&format!("Copied. {}", Audience::Anyone)));

    screen.click("Details");
    assert_eq!(screen.click("Copy invite"), Some(invite.unwrap().to_string()));
    assert!(screen.shows(&format!("Copied. {}", Audience::ThisNetwork)));
    assert!(!screen.shows(&format!("Copied. {}", Audience::Anyone)));
}

#[test]
fn an_invite_that_stays_on_the_lan_says_so_and_points_to_host() {
    let mut screen = Screen::new(false);
    screen.find(|reach| reach.invite = Audience::ThisNetwork);
    screen.click("Copy invite").unwrap();
    assert!(screen.shows(&format!("Copied. {}", Audience::ThisNetwork)));
    assert!(screen.shows("press Host") && !screen.shows("Copy code"));
    screen.find(|reach| reach.invite = Audience::Anyone);
    assert!(!screen.shows("press Host"));
}

#[test]
fn a_host_keeps_the_code_in_view_as_friends_arrive_until_it_enters_a_game() {
    let mut screen = Screen::new(true);
    screen.follow(false, false);
    assert!(screen.shows("Copy code"));
    screen.follow(false, true);
    assert!(!screen.shows("Copy code"));
}

#[test]
fn two_homes_that_cannot_meet_are_told_why_with_the_addresses_folded_away() {
    for has_company in [false, true] {
        let mut screen = Screen::new(false);
        screen.follow(!has_company, false);
        screen.fail_to_meet();
        screen.window.get_by_label(WHY);
        assert!(screen.shows("Turn on UPnP.") && !screen.shows(ADDRESS));
        screen.click("Details");
        assert!(screen.shows(ADDRESS));
        if !has_company {
            screen.click("Hide");
        }
        screen.click("Dismiss");
        assert!(!screen.shows(WHY));

        screen.find(|reach| reach.checks[0].verdict = Verdict::Trying);
        screen.fail_to_meet();
        assert!(screen.shows(WHY), "the next friend's trouble is news");
    }
}

#[test]
fn invite_phones_serves_nothing_until_it_is_pressed_and_then_offers_the_link_or_the_reason() {
    let (mut screen, asked) = (Screen::new(false), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    let is_served = Arc::new(AtomicBool::new(false));
    let serves = is_served.clone();
    let linker = move |invite: &Invite| {
        count.fetch_add(1, Ordering::Relaxed);
        let link = serves.load(Ordering::Relaxed).then(|| format!("http://host/#{invite}"));
        link.ok_or("the port is taken".to_owned()).into()
    };
    screen.window.state_mut().0.offer_phones(Arc::new(linker), false);
    screen.follow(true, false);
    assert_eq!(asked.load(Ordering::Relaxed), 0);
    screen.click("Invite phones");
    assert!(screen.shows("The port is taken."));

    is_served.store(true, Ordering::Relaxed);
    screen.follow(false, false);
    let link = format!("http://host/#{}", screen.ways_in().invite.as_ref().unwrap());
    assert!(screen.shows("QR code"), "it stays for the next guest");
    assert_eq!(screen.click("Copy link"), Some(link));

    is_served.store(false, Ordering::Relaxed);
    screen.follow(false, false);
    assert!(!screen.shows("QR code") && !screen.shows("Copy link"));
}
