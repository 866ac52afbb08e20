//! What a bot says: JSON events for scripts, or a few lines for a person. A tick's lines are
//! gathered and written at once, so that a hundred bots can share one output.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::Arc;

use hobnob_net::{Audience, Departure, Event, PlayerId, Pose, Reach, Room};
use hobnob_net::{TICKS_PER_SECOND, Tick, Verdict};
use serde_json::{Value, json};

use crate::events;
use crate::games::Win;
use crate::names::Names;
use crate::session::{Avatar, Session, Wait};

/// Warnings remembered so as not to repeat them. Past this the oldest may be given again.
const MAX_WARNINGS: usize = 64;
/// Ticks between looks at the board of wins.
const BOARD_TICKS: u32 = 10;

/// What a bot writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Output {
    /// Nothing: another bot speaks for the process.
    #[default]
    Silent,
    /// Where it listens, and who comes and goes.
    Text,
    /// A JSON object a line.
    Events,
    /// Those, and every frame recorded or shown.
    Trace,
}

#[derive(Default)]
pub(crate) struct Report {
    output: Output,
    me: String,
    /// Unix time in milliseconds, as of this tick.
    now: u128,
    lines: String,
    /// IDs as text, by slot: spelling one costs more than the rest of its line.
    spelt: Vec<Option<(PlayerId, String)>>,
    warnings: Vec<String>,
    /// The subjects of the checks that have failed, and have not come right since.
    failing: BTreeSet<String>,
    code: Option<String>,
    /// Who can use the room's code, as last told. `None` if it has no code.
    audience: Option<Audience>,
    /// The tenths of the room's world that were last told of, while it is being fetched.
    fetched: Option<usize>,
    has_world: bool,
    /// The keys of the wins on the board, as last told.
    wins: BTreeSet<Arc<str>>,
}

impl Report {
    pub fn ready(room: &Room<Avatar>, output: Output, link: Option<String>) -> Self {
        let code = room.code().map(|code| code.to_string());
        let audience = code.is_some().then_some(Audience::Finding);
        let mut report = Self {
            output,
            me: room.me().to_string(),
            code: code.clone(),
            audience,
            ..Self::default()
        };
        let addrs = room.addresses();
        let invite = room.invite().map(|invite| invite.to_string());
        report.stamp();
        report.text(&format!("{} is listening. To join, give --peer one of:", room.name()));
        addrs.iter().for_each(|address| report.text(&format!("  {address}")));
        let mut fields = json!({ "addrs": addrs, "invite": invite });
        if let Some(code) = code {
            report.text(&format!("Or give --invite the room's code: {code}"));
            fields["code"] = code.into();
        }
        if let Some(link) = link {
            report.text(&format!("Or open this in a browser: {link}"));
            fields["link"] = link.into();
        }
        report.event("ready", fields);
        report
    }

    /// Notes the time for the lines that follow.
    pub fn stamp(&mut self) {
        self.now = events::now();
    }

    pub fn tick(&mut self, session: &mut Session, tick: Tick) {
        session.events().iter().for_each(|event| self.room_event(session.room(), event));
        for (id, text) in session.heard() {
            self.event("chat", json!({ "id": id, "text": &**text }));
        }
        self.new_code(session.room(), tick);
        for (id, foul) in session.fouls() {
            self.event("flagged", json!({ "id": id, "why": foul.to_string() }));
        }
        let reports = session.game_mut().map(|game| game.take_reports());
        for (name, fields) in reports.unwrap_or_default() {
            if name == "mistake" && self.output == Output::Text {
                let line = fields["line"]
                    .as_u64()
                    .map(|line| format!(" at line {line}"))
                    .unwrap_or_default();
                events::note(format!(
                    "hobnob: the game has stopped{line}: {}",
                    fields["text"].as_str().unwrap_or_default()
                ));
            }
            self.event(name, fields);
        }
        if tick.0.is_multiple_of(TICKS_PER_SECOND)
            && let Some(reach) = session.room().reach()
        {
            self.reach(&reach);
        }
        if tick.0.is_multiple_of(BOARD_TICKS)
            && matches!(self.output, Output::Events | Output::Trace)
        {
            self.new_wins(&Win::all(session.room()));
        }
        self.download(session);
        if self.output == Output::Trace && session.wait().is_none() {
            self.trace(session, tick);
            for (name, fields) in session.game_mut().map(|game| game.trace()).unwrap_or_default() {
                self.event(name, fields);
            }
        }
    }

    pub fn summary(&mut self, session: &Session) {
        let (room, stats) = (session.room(), session.room().stats());
        let players: Vec<_> = room.roster().iter().map(|member| member.id).collect();
        let (board, mut wins) = (Win::all(room), BTreeMap::<_, u32>::new());
        board.iter().for_each(|win| *wins.entry(win.winner().to_string()).or_default() += 1);
        let mut fields = json!({
            "players": players,
            "vip": room.vip(),
            "buffers_by_channel": stats.buffers_by_channel,
            "buffers_received": stats.buffers_received,
            "dropped": stats.dropped,
            "banned": stats.banned,
            "frames_shown": stats.frames_shown,
            "dry_ticks": stats.dry_ticks,
            "wins": wins,
        });
        for (key, value) in session.game_summary() {
            fields[key] = value;
        }
        self.stamp();
        self.new_wins(&board);
        self.event("summary", fields);
        self.text(&format!("Leaving a room of {}.", players.len()));
    }

    pub fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let written = out.write_all(self.lines.as_bytes()).and_then(|()| out.flush());
        self.lines.clear();
        written
    }

    fn new_wins(&mut self, board: &[Win]) {
        let told =
            std::mem::replace(&mut self.wins, board.iter().map(|win| win.key.clone()).collect());
        for win in board.iter().filter(|win| !told.contains(&win.key)) {
            self.event("win", json!({ "key": &*win.key, "id": win.winner(), "game": win.game() }));
        }
    }

    fn download(&mut self, session: &Session) {
        match session.wait() {
            Some(&Wait::Fetching { done, total }) => {
                let tenths = done * 10 / total.max(1);
                if total > 0 && self.fetched.replace(tenths) != Some(tenths) {
                    self.event("fetching", json!({ "bytes": done, "total": total }));
                    if self.output == Output::Text {
                        let (percent, size) = (tenths * 10, total.div_ceil(1000));
                        events::note(format!("Fetching the room's map: {percent}% of {size} kB"));
                    }
                }
            }
            Some(Wait::Stuck(why)) => self.warn(why.clone()),
            Some(Wait::Meeting) => {}
            None => {
                let world = session.world();
                let came = world.bundle().filter(|it| it.files.is_empty() && !self.has_world);
                if let Some(bundle) = came {
                    let name = world.maps()[0].name();
                    self.has_world = true;
                    self.event("world", json!({ "name": name, "bytes": bundle.bytes.len() }));
                    self.text(&format!("The room's map is {name}."));
                }
            }
        }
    }

    fn reach(&mut self, reach: &Reach) {
        // What has come right is news again if it fails again.
        let is_unwell = |subject: &String| {
            let mut checks = reach.checks.iter().filter(|check| check.subject == *subject);
            checks.any(|check| matches!(check.verdict, Verdict::Fails | Verdict::Trying))
        };
        for subject in self.failing.extract_if(.., |subject| !is_unwell(subject)) {
            self.warnings.retain(|text| !text.starts_with(&format!("{subject}:")));
        }
        self.failing.extend(reach.failures().map(|check| check.subject.clone()));
        reach.failures().for_each(|check| self.warn(check.to_string()));
        if self.audience.is_some_and(|told| told != reach.code) {
            self.audience = Some(reach.code);
            self.text(&format!("The code: {}", reach.code));
        }
    }

    /// The room gets one when an organiser removes a player.
    fn new_code(&mut self, room: &Room<Avatar>, tick: Tick) {
        let is_due = self.code.is_some() && tick.0.is_multiple_of(BOARD_TICKS);
        let code = is_due.then(|| room.code()).flatten().map(|code| code.to_string());
        if let Some(code) = code.filter(|code| self.code.as_ref() != Some(code)) {
            self.event("code", json!({ "code": code }));
            self.text(&format!("The room has a new code: {code}"));
            self.code = Some(code);
        }
    }

    fn room_event(&mut self, room: &Room<Avatar>, event: &Event) {
        match event {
            Event::Joined { id, name, .. } => {
                let name = &Names::of(room).shown(*id, name);
                self.event("joined", json!({ "id": id, "name": &**name }));
                self.text(&format!("{name} joined."));
            }
            Event::Left { id, name, reason, .. } => {
                let reason = match reason {
                    Departure::Quit => "quit",
                    Departure::Reaped => "reaped",
                    _ => "timeout",
                };
                self.event("left", json!({ "id": id, "reason": reason }));
                self.text(&format!("{name} left ({reason})."));
            }
            Event::Vip(id) => self.event("vip", json!({ "id": id })),
            Event::Reaped(id) => self.event("reaped", json!({ "id": id })),
            Event::Route(id, via) => {
                self.event("route", json!({ "id": id, "via": via.to_string() }))
            }
            Event::Rejoined => self.event("rejoined", json!({})),
            Event::Notice(notice) => self.warn(notice.to_string()),
            _ => {}
        }
    }

    /// Written by hand, as there may be 30 lines a second for each pair of players.
    fn trace(&mut self, session: &Session, tick: Tick) {
        let Self { me, now, lines, spelt, .. } = self;
        let stamp = format!(r#""t_ms":{now},"me":"{me}""#);
        let mut line = |parts: [&str; 3], tick: Tick, Pose { x, y, zone, .. }: Pose| {
            lines.extend([r#"{"event":""#, parts[0], parts[1], parts[2], r#"","#, &stamp]);
            // Writing to a string can't fail.
            let _ = writeln!(lines, r#","tick":{tick},"x":{x},"y":{y},"zone":{zone}}}"#);
        };
        let place = session.place();
        line(["moved", "", ""], tick, Pose::at(place.x, place.y).in_zone(place.zone));
        for player in session.room().players() {
            if spelt.len() <= player.slot() {
                spelt.resize(player.slot() + 1, None);
            }
            let slot = &mut spelt[player.slot()];
            slot.take_if(|(id, _)| *id != player.id());
            let (_, id) = slot.get_or_insert_with(|| (player.id(), player.id().to_string()));
            for frame in player.played() {
                line(["shown", r#"","id":""#, id], frame.tick, frame.pose);
            }
        }
    }

    fn warn(&mut self, text: String) {
        if self.output == Output::Silent || self.warnings.contains(&text) {
            return;
        }
        events::note(format!("hobnob: {text}"));
        self.event("notice", json!({ "text": text }));
        if self.warnings.len() == MAX_WARNINGS {
            self.warnings.remove(0);
        }
        self.warnings.push(text);
    }

    fn event(&mut self, name: &str, fields: Value) {
        if matches!(self.output, Output::Events | Output::Trace) {
            self.lines += &events::line(name, self.now, &self.me, fields);
        }
    }

    fn text(&mut self, line: &str) {
        if self.output == Output::Text {
            self.lines.extend([line, "\n"]);
        }
    }
}
