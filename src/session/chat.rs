//! The chat log: what players said, who came and went, and whom we have muted.

use std::collections::VecDeque;
use std::sync::Arc;

use hobnob_net::{Departure, Event, Message, PlayerId, Room, TICKS_PER_SECOND, Tick, plain_text};

use super::Avatar;
use crate::games::{People, Person};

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
/// The kind of the messages that carry chat.
const KIND: &str = "chat";

/// One line of the log, free of control characters.
#[derive(Debug, Clone)]
pub struct Line {
    /// Who said it, as it was then; nobody, for a remark of the game's own.
    pub speaker: Option<Person>,
    /// What was said.
    pub text: Arc<str>,
    heard: Tick,
}

#[derive(Debug, Default)]
pub(super) struct Chat {
    pub lines: VecDeque<Line>,
    pub muted: Vec<PlayerId>,
}

/// The line in a message, if it is chat.
pub fn said(message: &Message) -> Option<String> {
    message.read::<String>(KIND).map(|text| plain_text(&text, MAX_CHAT_CHARS))
}

impl Line {
    fn is_by(&self, id: PlayerId) -> bool {
        self.speaker.as_ref().is_some_and(|speaker| speaker.id == id)
    }
}

impl Chat {
    pub fn say(&mut self, room: &mut Room<Avatar>, text: &str, now: Tick) {
        let text = plain_text(text, MAX_CHAT_CHARS);
        match room.broadcast(KIND, &text) {
            Ok(()) => self.add(Some(speaker(room, room.me())), &text, now),
            Err(refused) => self.add(None, &format!("Not sent: {refused}"), now),
        }
    }

    pub fn hear(&mut self, room: &Room<Avatar>, event: &Event, now: Tick) {
        let is_small = || room.players().nth(MAX_ANNOUNCED_PLAYERS).is_none();
        match event {
            Event::Message(message) if !self.muted.contains(&message.from()) => {
                if let Some(text) = said(message) {
                    let speaker = speaker(room, message.from());
                    self.add(Some(speaker), &plain_text(&text, MAX_CHAT_CHARS), now);
                }
            }
            Event::Joined { name, .. } if is_small() => {
                self.add(None, &format!("{name} is here"), now);
            }
            Event::Left { name, reason, .. } if is_small() => {
                let how = if *reason == Departure::Quit { "left" } else { "was disconnected" };
                self.add(None, &format!("{name} {how}"), now);
            }
            Event::Rejoined => self.add(None, "You were cut off, and have joined again", now),
            _ => {}
        }
    }

    /// Muting also takes away what the player has already said.
    pub fn toggle_mute(&mut self, id: PlayerId) {
        if let Some(at) = self.muted.iter().position(|&muted| muted == id) {
            self.muted.remove(at);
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
        let is_fresh = |line: &&Line| now.0.wrapping_sub(line.heard.0) < BUBBLE_TICKS;
        let mut fresh = self.lines.iter().rev().take_while(is_fresh);
        fresh.find(|line| line.is_by(id)).map(|line| line.text.clone())
    }

    fn add(&mut self, speaker: Option<Person>, text: &str, heard: Tick) {
        if text.is_empty() {
            return;
        }
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(Line { speaker, text: text.into(), heard });
    }
}

/// A line can outrun its speaker's first frames, or arrive with its goodbye.
fn speaker(room: &Room<Avatar>, id: PlayerId) -> Person {
    People::of(room).get_or(id, "Someone")
}
