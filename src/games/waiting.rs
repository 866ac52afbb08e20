//! The card that says whom a game waits for, and offers to go on without them.

use egui::{Align2, Area, Id, Order, Rect, RichText, Ui};
use hobnob_net::tr;
use hobnob_ui::theme;

use super::Person;
use crate::widgets::title;

const WIDTH: f32 = 300.0;
/// Any more are only counted.
const MAX_NAMED: usize = 3;

/// Shows it over the middle of `game`. Returns whether the player has chosen to go on.
pub(crate) fn show(ui: &Ui, game: Rect, awaited: &[Person]) -> bool {
    let card = |ui: &mut Ui| {
        ui.set_width(WIDTH.min(game.width() - 44.0).max(100.0));
        title(ui, tr!("Waiting for the others"));
        ui.label(tr!("We have lost touch with {awaited}. You will be back in the game as soon as that mends.", awaited = names(awaited)));
        let goes_on = ui.button(tr!("Go on without them")).clicked();
        ui.label(
            RichText::new(tr!(
                "If they have played on meanwhile, their game is the one that counts."
            ))
            .small()
            .weak(),
        );
        goes_on
    };
    let area = Area::new(Id::unique("waiting")).order(Order::Middle).pivot(Align2::CENTER_CENTER);
    let shown = area
        .fixed_pos(game.center())
        .show(ui, |ui| theme::card().fill(theme::PANEL).show(ui, card));
    shown.inner.inner
}

fn names(people: &[Person]) -> String {
    let mut names =
        Vec::from_iter(people.iter().take(MAX_NAMED).map(|person| person.name.to_string()));
    if people.len() > MAX_NAMED {
        names.push(tr!("{count} more", count = people.len() - MAX_NAMED));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            tr!("{rest} and {last}", rest = rest.join(", "), last)
        }
        _ => names.concat(),
    }
}
