//! How a bot plays any script: it walks where the script's `bot` says, and uses whatever it is offered.

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt};
use serde::Deserialize;

use super::scene::{Answer, Content, Point, Scene, Widget};
use crate::games::drawing::doodles::DOODLES;
use crate::games::drawing::picture::Op;

/// It thinks twice a second, and answers at one thought in this many.
const HESITATION: u32 = 5;

/// What the script's `bot` has asked for.
#[derive(Default, Deserialize)]
pub struct Wish {
    pub walk: Option<Point>,
    /// For a field. It may be empty.
    pub text: String,
}

/// `seen` is the picture that the scene shows, if any.
pub fn answer(
    scene: &Scene,
    wish: Wish,
    seen: Option<&[Op]>,
    rng: &mut impl Rng,
) -> Option<(String, Answer<Vec<Op>>)> {
    let takes_answer = |widget: &Widget| {
        !matches!(
            widget,
            Widget::Heading(_)
                | Widget::Text(_)
                | Widget::Card(_)
                | Widget::Canvas { action: None, .. }
        )
    };
    let place =
        (0..scene.widgets.len()).filter(|&at| takes_answer(&scene.widgets[at])).choose(rng)?;
    let (any_word, any_doodle) = DOODLES.choose(rng).filter(|_| rng.random_ratio(1, HESITATION))?;
    match &scene.widgets[place] {
        Widget::Field { action, .. } => {
            let known =
                DOODLES.iter().find(|(_, ops)| Some(&ops[..]) == seen).map(|(word, _)| *word);
            let text = match (known, wish.text) {
                (None, text) if !text.is_empty() => text,
                (word, _) => format!("a {}", word.unwrap_or(any_word)),
            };
            Some((action.clone(), Answer::Text(text)))
        }
        Widget::Paper { action } => {
            let mentions = |word: &str| {
                scene.widgets.iter().any(|it| matches!(it, Widget::Card(card) if matches!(&card.content, Content::Text(text) if text.contains(word))))
            };
            let fitting = DOODLES.iter().find(|(word, _)| mentions(word)).map(|(_, ops)| ops);
            Some((action.clone(), Answer::Picture(fitting.unwrap_or(any_doodle).clone())))
        }
        Widget::Canvas { size, action, .. } => {
            Some((action.clone()?, Answer::Tap(size.map(|side| side * rng.random::<f32>()))))
        }
        _ => scene.press(place),
    }
}
