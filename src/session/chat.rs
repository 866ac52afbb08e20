//! The chat log: what players said, who came and went, and whom we have muted.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use hobnob_net::{
    Departure, Event, PlayerId, Refused, Room, TICKS_PER_SECOND, Tick, plain_text, tr,
};
use sha2::{Digest, Sha256};

use crate::avatar::Avatar;
use crate::games::{People, Person};
use crate::names::Names;
use crate::orders::{self, Orders, Switch};
use crate::word_filter;

/// The longest line, in characters.
pub const MAX_CHAT_CHARS: usize = 200;
/// Lines kept. Each is laid out for every frame drawn.
const MAX_LINES: usize = 60;
/// Mutes kept, the oldest making way. They are kept after a player leaves, in case it comes back.
const MAX_MUTED: usize = 1024;
/// How long a line hangs over its speaker's head: time to read a long one.
const BUBBLE_TICKS: u32 = 7 * TICKS_PER_SECOND;
/// In a larger room, comings and goings would bury what is said.
const MAX_ANNOUNCED_PLAYERS: usize = 12;
/// A line that is said again within this time takes no more room.
const REPEAT_TICKS: u32 = 30 * TICKS_PER_SECOND;
/// The kinds of the messages that carry chat.
const KIND: &str = "/chat";
const AT_TABLE: &str = "/chat/table";
/// Each player tells a newcomer its own latest lines, so that nobody can put words in another's mouth.
const EARLIER: &str = "/chat/earlier";
const MAX_EARLIER_LINES: usize = 4;
const MAX_EARLIER_TICKS: u32 = 15 * 60 * TICKS_PER_SECOND;

/// One line of the log, free of control characters.
#[derive(Debug, Clone)]
pub struct Line {
    /// Who said it, as it was then; nobody, for a remark of the game's own.
    pub speaker: Option<Person>,
    pub text: Arc<str>,
    pub is_for_table: bool,
    pub repeats: u32,
    /// It is the same on every screen.
    pub key: u64,
    heard: Tick,
}

#[derive(Debug, Default)]
pub(super) struct Chat {
    pub lines: VecDeque<Line>,
    pub muted: Vec<PlayerId>,
    /// What others have said at this tick.
    pub news: Vec<(PlayerId, Arc<str>)>,
    /// The names of those who left while muted. A new tab of a browser comes back under a new key.
    muted_names: Vec<(PlayerId, Arc<str>)>,
    orders: Arc<Orders>,
    /// When each player who is here last spoke, and last told us what it said before we came.
    spoke: BTreeMap<PlayerId, Tick>,
    caught_up: BTreeMap<PlayerId, Tick>,
}

impl Line {
    fn new(speaker: Option<Person>, text: &str, heard: Tick) -> Self {
        let id = speaker.as_ref().map(|speaker| speaker.id.to_bytes()).unwrap_or_default();
        let hash = Sha256::new_with_prefix(id).chain_update(text).finalize();
        let key = u64::from_be_bytes(hash.as_chunks().0[0]);
        Self { speaker, text: text.into(), is_for_table: false, repeats: 1, key, heard }
    }

    fn age(&self, now: Tick) -> u32 {
        now.0.wrapping_sub(self.heard.0)
    }

    pub fn is_by(&self, id: PlayerId) -> bool {
        self.speaker.as_ref().is_some_and(|speaker| speaker.id == id)
    }
}

impl Chat {
    /// To everyone, or only to those at our `table`.
    pub fn say(
        &mut self,
        room: &mut Room<Avatar>,
        text: &str,
        table: Option<&[PlayerId]>,
        now: Tick,
    ) {
        let (me, text) = (room.me(), plain_text(text, MAX_CHAT_CHARS));
        let seconds = self.ticks_to_wait(self.spoke.get(&me), me, now).div_ceil(TICKS_PER_SECOND);
        if self.orders.silenced.contains(&me) {
            return self.remark(tr!("Not sent, since an organiser has silenced you"), now);
        } else if seconds > 0 {
            let why = tr!(
                "Chat is slowed. Wait {count} second." | "Chat is slowed. Wait {count} seconds.",
                count = seconds
            );
            return self.remark(&why, now);
        }
        let sent: Result<(), Refused> = match table {
            Some(table) => table.iter().try_for_each(|&id| room.send_private(id, AT_TABLE, &text)),
            None => room.broadcast(KIND, &text),
        };
        if let Err(why) = sent {
            return self.remark(&tr!("Not sent: {why}", why), now);
        }
        self.spoke.insert(me, now);
        let line = Line::new(Some(speaker(room, me)), &text, now);
        self.add(self.filtered(Line { is_for_table: table.is_some(), ..line }));
    }

    pub fn remark(&mut self, text: &str, now: Tick) {
        self.add(Line::new(None, &plain_text(text, 2 * MAX_CHAT_CHARS), now));
    }

    /// Call it whenever the orders may have changed.
    pub fn obey(&mut self, room: &Room<Avatar>, orders: Arc<Orders>) {
        let mut lines = std::mem::take(&mut self.lines);
        self.orders = orders;
        lines.retain(|line| self.is_allowed(room, line));
        self.lines = lines.into_iter().map(|line| self.filtered(line)).collect();
    }

    /// Whether we take nothing from this player, by our own choice or an organiser's.
    pub fn ignores(&self, id: PlayerId) -> bool {
        self.muted.contains(&id) || self.orders.silenced.contains(&id)
    }

    pub fn hear(&mut self, room: &mut Room<Avatar>, event: &Event, now: Tick) {
        let is_small = |room: &Room<_>| room.players().nth(MAX_ANNOUNCED_PLAYERS).is_none();
        match event {
            Event::Message(message) if !self.muted.contains(&message.from()) => {
                let from = message.from();
                for kind in [KIND, AT_TABLE] {
                    if let Some(text) = message.read::<String>(kind) {
                        self.hear_line(room, from, &text, kind == AT_TABLE, now);
                    }
                }
                if let Some(lines) = message.read(EARLIER) {
                    self.catch_up(room, from, lines, now);
                }
            }
            Event::Joined { id, name, .. } => {
                self.welcome(room, *id, name, now);
                if is_small(room) {
                    let name = Names::of(room).shown(*id, name);
                    self.remark(&tr!("{name} is here", name), now);
                }
            }
            Event::Left { id, name, reason, .. } => {
                self.part(*id, name);
                let name = Names::of(room).shown(*id, name);
                let news = match reason {
                    _ if room.organisers().has_removed(*id) => {
                        return self.remark(&tr!("An organiser has removed {name}", name), now);
                    }
                    Departure::Quit => tr!("{name} left", name),
                    Departure::Misbehaved => tr!("{name} was shut out", name),
                    _ => tr!("{name} was disconnected", name),
                };
                if is_small(room) {
                    self.remark(&news, now);
                }
            }
            Event::Rejoined => self.remark(tr!("You were cut off, and have joined again"), now),
            _ => {}
        }
    }

    pub fn unmute(&mut self, id: PlayerId) {
        self.muted.retain(|&muted| muted != id);
        if let Some((_, name)) = self.muted_names.iter().find(|(known, _)| *known == id).cloned() {
            self.muted_names.retain(|(_, known)| *known != name);
        }
    }

    /// It also takes away what the player has already said.
    pub fn mute(&mut self, id: PlayerId) {
        if self.muted.contains(&id) {
            return;
        }
        if self.muted.len() == MAX_MUTED {
            self.muted.remove(0);
        }
        self.muted.push(id);
        self.lines.retain(|line| !line.is_by(id));
    }

    /// What hangs over this player's head.
    pub fn bubble(&self, id: PlayerId, now: Tick) -> Option<Arc<str>> {
        let is_fresh = |line: &&Line| line.age(now) < BUBBLE_TICKS;
        let mut fresh = self.lines.iter().rev().take_while(is_fresh);
        fresh.find(|line| line.is_by(id)).map(|line| line.text.clone())
    }

    /// While chat is slowed, for one who last spoke then.
    fn ticks_to_wait(&self, last: Option<&Tick>, id: PlayerId, now: Tick) -> u32 {
        let gap = u32::from(self.orders.slow) * TICKS_PER_SECOND;
        let last = last.filter(|_| !self.orders.is_organiser(id));
        last.map_or(0, |last| gap.saturating_sub(now.0.wrapping_sub(last.0)))
    }

    /// The way here can bring two lines nearer than they were sent.
    fn is_too_soon(&self, last: Option<&Tick>, id: PlayerId, now: Tick) -> bool {
        self.ticks_to_wait(last, id, now) > u32::from(self.orders.slow) * TICKS_PER_SECOND / 3
    }

    fn is_allowed(&self, room: &Room<Avatar>, line: &Line) -> bool {
        let is_barred =
            |it: &Person| orders::is_silenced(room, it.id) || room.organisers().has_removed(it.id);
        self.orders.organisers.is_empty()
            || line
                .speaker
                .as_ref()
                .is_none_or(|it| !is_barred(it) && !orders::is_deleted(room, line.key))
    }

    fn filtered(&self, line: Line) -> Line {
        match line.speaker.is_some() && self.orders.has(Switch::Filter) {
            true => Line { text: word_filter::mask(&line.text).into(), ..line },
            false => line,
        }
    }

    fn hear_line(
        &mut self,
        room: &Room<Avatar>,
        from: PlayerId,
        text: &str,
        is_for_table: bool,
        now: Tick,
    ) {
        let line = Line::new(Some(speaker(room, from)), &plain_text(text, MAX_CHAT_CHARS), now);
        if self.is_allowed(room, &line) && !self.is_too_soon(self.spoke.get(&from), from, now) {
            self.spoke.insert(from, now);
            let line = self.filtered(Line { is_for_table, ..line });
            self.news.push((from, line.text.clone()));
            self.add(line);
        }
    }

    fn welcome(&mut self, room: &mut Room<Avatar>, id: PlayerId, name: &Arc<str>, now: Tick) {
        if let Some((known, _)) = self.muted_names.iter_mut().find(|(_, known)| known == name) {
            *known = id;
            self.mute(id);
        }
        for line in self.lines.iter_mut().filter(|line| line.is_by(id)) {
            line.speaker = Some(speaker(room, id));
        }
        let is_ours = |line: &&Line| {
            line.is_by(room.me()) && !line.is_for_table && line.age(now) < MAX_EARLIER_TICKS
        };
        let ours = self.lines.iter().rev().filter(is_ours).take(MAX_EARLIER_LINES);
        let ours = Vec::from_iter(ours.map(|line| (line.age(now), &*line.text)));
        if !ours.is_empty() {
            let _only_a_courtesy = room.send(id, EARLIER, &ours);
        }
    }

    fn part(&mut self, id: PlayerId, name: &Arc<str>) {
        self.spoke.remove(&id);
        self.caught_up.remove(&id);
        if self.muted.contains(&id) {
            self.muted_names.retain(|(known, _)| *known != id && self.muted.contains(known));
            self.muted_names.push((id, name.clone()));
        }
    }

    /// Puts lines of these ages in their places, unless we have heard them.
    fn catch_up(
        &mut self,
        room: &Room<Avatar>,
        from: PlayerId,
        lines: Vec<(u32, String)>,
        now: Tick,
    ) {
        if self.is_too_soon(self.caught_up.get(&from), from, now) {
            return;
        }
        self.caught_up.insert(from, now);
        for (age, text) in lines.into_iter().take(MAX_EARLIER_LINES) {
            let (age, text) = (age.min(MAX_EARLIER_TICKS), plain_text(&text, MAX_CHAT_CHARS));
            let line = Line::new(Some(speaker(room, from)), &text, Tick(now.0.wrapping_sub(age)));
            let is_known = self.lines.iter().any(|known| known.key == line.key);
            if !is_known && !text.is_empty() && self.is_allowed(room, &line) {
                let at = self.lines.partition_point(|line| line.age(now) > age);
                self.lines.insert(at, self.filtered(line));
            }
        }
        self.lines.drain(..self.lines.len().saturating_sub(MAX_LINES));
    }

    fn add(&mut self, line: Line) {
        if line.text.is_empty() {
            return;
        }
        let is_same = |known: &Line| {
            (known.key, known.is_for_table) == (line.key, line.is_for_table)
                && known.age(line.heard) < REPEAT_TICKS
        };
        let same = self.lines.iter().rposition(is_same).and_then(|at| self.lines.remove(at));
        let repeats = same.map_or(1, |same| same.repeats.saturating_add(1));
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(Line { repeats, ..line });
    }
}

/// A line can outrun its speaker's first frames, or arrive with its goodbye.
fn speaker(room: &Room<Avatar>, id: PlayerId) -> Person {
    People::of(room).get_or(id, tr!("Someone"))
}
