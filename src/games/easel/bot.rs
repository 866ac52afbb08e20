//! How a bot plays at the easel. It draws a few things that it knows, if the list has one, and knows those when
//! another bot draws them. A person's picture it can't see, so it tries words of the list that fit the blanks.

use hobnob_net::TICKS_PER_SECOND;
use hobnob_net::text::translate;
use rand::seq::IteratorRandom;
use rand::{Rng, RngExt};

use super::rules::{Easel, Intent, Phase};
use super::words;
use crate::games::drawing::doodles::DOODLES;
use crate::games::drawing::picture::Op;

/// Ticks between guesses and before a choice, on average.
const GUESSING: u32 = 6 * TICKS_PER_SECOND;
const CHOOSING: u32 = TICKS_PER_SECOND;
/// Ticks between the points that it draws, on average.
const DRAWING: u32 = 3;

fn doodle_of(word: &str) -> Option<&'static [Op]> {
    DOODLES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(word) || translate(known) == word)
        .map(|(_, ops)| &ops[..])
}

/// It never starts a game: that is for people to decide.
pub fn play(easel: &Easel, rng: &mut impl Rng) -> Option<Intent> {
    let (turn, drawn) = (easel.turn()?, easel.picture.ops());
    match (easel.phase(), &easel.drawer) {
        (Phase::Choosing, Some(_)) if rng.random_ratio(1, CHOOSING) => {
            let drawable = easel.words.iter().filter(|word| doodle_of(word).is_some());
            Some(drawable.choose(rng).cloned().map_or(Intent::Pass, Intent::Choose))
        }
        (Phase::Drawing, Some(_)) if rng.random_ratio(1, DRAWING) => {
            doodle_of(easel.word()?)?.get(drawn.len()).copied().map(Intent::Draw)
        }
        (Phase::Drawing, None)
            if turn.drawer != easel.me
                && !turn.right.contains_key(&easel.me)
                && rng.random_ratio(1, GUESSING) =>
        {
            let known = easel.words.iter().find(|word| doodle_of(word) == Some(drawn));
            let fitting = easel.words.iter().filter(|word| words::fits(word, &turn.hint));
            Some(Intent::Line(known.or_else(|| fitting.choose(rng))?.clone()))
        }
        _ => None,
    }
}
