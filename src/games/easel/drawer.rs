//! Our own turn. The word is chosen here, and stays here until the reveal: guesses come to us to be judged. It
//! follows from our key and our pick, so we still have it after a reload.

use std::collections::BTreeMap;
use std::time::Duration;

use hobnob_net::{MatchTime, PlayerId};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use sha2::{Digest, Sha256};

use super::book::{Game, News, Pick, Turn, TurnId};
use super::guess::{self, Nearness};
use super::notes::Verdict;
use super::words::{self, CHOICES};
use crate::games::GameRoom;

/// A drawer who has drawn nothing by then is away.
const IDLE: Duration = Duration::from_secs(25);
/// The shares of the time that are left when a letter is shown, and the letters that a word needs for that.
const HINTS: [(f32, usize); 3] = [(0.6, 4), (0.28, 6), (0.15, 9)];
/// Messages that one player may have us answer in a turn. It is more than fingers can type.
const MAX_ASKED: u32 = 80;

pub struct Drawer {
    pub turn: TurnId,
    /// Whether `list` is the game's own.
    pub has_own_list: bool,
    /// In our secret order.
    list: Vec<String>,
    secret: [u8; 32],
    asked: BTreeMap<PlayerId, u32>,
}

impl Drawer {
    pub fn new(room: &GameRoom, turn: TurnId, list: &[String], has_own_list: bool) -> Self {
        let (secret, mut list) =
            (room.own_secret(format!("easel {turn:?}").as_bytes()), list.to_vec());
        // Not `shuffle`, whose order may differ in the build that we restart in.
        list.sort_by_cached_key(|word| {
            Sha256::new_with_prefix(secret).chain_update(word).finalize()
        });
        Self { turn, has_own_list, list, secret, asked: BTreeMap::new() }
    }

    /// Words that have been drawn in this game come last.
    pub fn choices(&self, game: &Game) -> Vec<String> {
        let is_used =
            |word: &&String| game.turns.iter().flat_map(|it| &it.reveal).any(|(_, it)| it == *word);
        let (fresh, used) =
            (self.list.iter().filter(|it| !is_used(it)), self.list.iter().filter(is_used));
        fresh.chain(used).take(CHOICES).cloned().collect()
    }

    pub fn choose(&self, word: &str) -> Option<News> {
        let pick: Pick = (self.has_own_list, self.list.iter().position(|it| it == word)?);
        Some(News::Chosen(pick, words::blanks(word, &[])))
    }

    pub fn word(&self, turn: &Turn) -> Option<&String> {
        let ((is_own, at), _) = turn.pick?;
        self.list.get(at).filter(|_| is_own == self.has_own_list)
    }

    /// What the room should be told now, if anything.
    pub fn news(&self, game: &Game, players: &[PlayerId], now: MatchTime) -> Option<News> {
        let turn = game.turns.last()?;
        let Some((_, since)) = turn.pick else {
            return if now >= turn.deadline() {
                self.choose(self.choices(game).first()?)
            } else {
                None
            };
        };
        let word = self.word(turn)?;
        let all_have_it = !turn.right.is_empty()
            && players.iter().all(|id| *id == turn.drawer || turn.right.contains_key(id));
        if all_have_it || now >= turn.deadline() || game.ops().len() == 0 && now - since >= IDLE {
            return Some(News::Reveal(word.clone()));
        }
        let signs = words::signs(word);
        let mut letters =
            Vec::from_iter((0..signs.len()).filter(|&at| words::is_letter(signs[at])));
        letters.shuffle(&mut StdRng::from_seed(self.secret));
        let is_due = |(share, least): &&(f32, usize)| {
            turn.deadline() - now <= turn.length().mul_f32(*share) && letters.len() >= *least
        };
        let hint = words::blanks(word, &letters[..HINTS.iter().filter(is_due).count()]);
        (hint.matches(words::BLANK).count() < turn.hint.matches(words::BLANK).count())
            .then_some(News::Hint(hint))
    }

    pub fn may_answer(&mut self, id: PlayerId) -> bool {
        let asked = self.asked.entry(id).or_default();
        *asked = asked.saturating_add(1);
        *asked <= MAX_ASKED
    }
}

pub fn judge(word: &str, line: &str, can_score: bool) -> Verdict {
    match guess::judge(word, line) {
        Nearness::Wrong => Verdict::Wrong,
        _ if !can_score => Verdict::Spoiler,
        Nearness::Near => Verdict::Near,
        Nearness::Right => Verdict::Right,
    }
}
