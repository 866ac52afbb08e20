//! The figures for browsers in `docs/developers/performance.md`, each beside a native player's of the same run.
//! `.ci/browser browser_delay` prints them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::browser::{WEB, link, party};
use crate::chromium::Browser;
use crate::network::{Host, Lab};
use crate::play::{all_see_all, let_play};
use crate::process::{Process, now_ms, t_ms};

const SECONDS: i64 = 20;

/// It dances, and is then hidden: drawing with no graphics card would take the CPU that is measured.
fn dancer(phone: &Host, link: &str) -> Browser {
    let guest = Browser::playing(phone, link);
    ["Emote", "Dance"].into_iter().for_each(|button| guest.press(button));
    guest.hide();
    guest
}

/// From each frame's recording until it is shown, in order of length.
fn delays(movers: &[&Process], watchers: &[&Process], since: i64) -> Vec<i64> {
    let mut recorded = BTreeMap::new();
    let is_measured = |frame: &Value| (since..since + SECONDS * 1000).contains(&t_ms(frame));
    for frame in movers.iter().flat_map(|it| it.events("moved")).filter(is_measured) {
        recorded.insert((frame["me"].to_string(), frame["tick"].as_u64()), t_ms(&frame));
    }
    let shown = watchers.iter().flat_map(|it| it.events("shown"));
    let mut delays = Vec::from_iter(shown.filter_map(|frame| {
        Some(t_ms(&frame) - recorded.get(&(frame["id"].to_string(), frame["tick"].as_u64()))?)
    }));
    delays.sort_unstable();
    delays
}

fn measure<const HOSTS: usize>(loss_percent: u32) {
    let lab = Lab::new();
    let hosts: [Host; HOSTS] = party(&lab);
    let natives = [hosts[0].bot(&WEB), hosts[1].bot(&[])];
    let guests = Vec::from_iter(hosts[2..].iter().map(|phone| dancer(phone, &link(&natives[0]))));
    let (natives, guests) =
        (natives.each_ref(), Vec::from_iter(guests.iter().map(|it| &it.player)));
    all_see_all(&[&natives[..], &guests].concat());
    let lose = format!("meta l4proto udp numgen random mod 100 < {loss_percent} drop");
    hosts.iter().for_each(|host| host.filter("input", &lose));
    let_play(natives[0], 10);
    let since = now_ms();
    let_play(natives[0], SECONDS + 1);

    let kinds = [("native", &natives[..]), ("browser", &guests)];
    for ((from, movers), (to, watchers)) in kinds.iter().flat_map(|a| kinds.map(|b| (a, b))) {
        let delays = delays(movers, watchers, since);
        let pairs = movers.len() * (watchers.len() - usize::from(*from == to));
        let [median, p95] = [50, 95].map(|percent| delays[delays.len() * percent / 100]);
        let shown = delays.len() * 100 / (pairs * SECONDS as usize * 30);
        println!(
            "{HOSTS} players, {loss_percent}% loss, {from} to {to}: median {median} ms, \
             95% within {p95} ms, {shown}% shown"
        );
    }
    let mut left = natives.iter().chain(&guests).flat_map(|it| it.events("left"));
    assert_eq!(left.find(|it| t_ms(it) > since), None);
}

#[test]
#[ignore = "a measurement; needs root, Chromium and the page"]
fn two_natives_and_two_browsers() {
    [0, 5].into_iter().for_each(measure::<4>);
}

#[test]
#[ignore = "a measurement; needs root, Chromium and the page"]
fn two_natives_and_eight_browsers() {
    measure::<10>(0);
}
