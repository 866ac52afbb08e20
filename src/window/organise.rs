//! What an organiser can do to the whole room. What is done to one player is in that player's menu.

use egui::{TextEdit, Ui};
use hobnob_net::{Door, MAX_ROOM_CHARS, tr};

use crate::dialog;
use crate::orders::{MAX_PIN_CHARS, Order, Orders, Switch};
use crate::session::{Input, USUAL_SLOW_SECONDS, View};
use crate::widgets::{aside, title};

/// The texts as they are being typed.
pub struct Organise {
    title: String,
    pin: String,
}

impl Organise {
    pub fn open(orders: &Orders) -> Self {
        Self { title: orders.title.clone(), pin: orders.pin.clone() }
    }

    /// Returns whether it stays open, and what the player wants of the room.
    pub fn show(&mut self, ui: &Ui, view: &View) -> (bool, Vec<Input>) {
        let (orders, mut given, mut gathers) = (&view.orders, Vec::new(), false);
        let heading = |ui: &mut Ui| title(ui, tr!("Organise"));
        let stays = dialog::show(ui, tr!("Done"), heading, |ui| {
            ui.spacing_mut().interact_size.y = 26.0;
            let is_titled = field(ui, tr!("The room's name"), &mut self.title, MAX_ROOM_CHARS);
            let is_pinned = field(ui, tr!("A message to pin"), &mut self.pin, MAX_PIN_CHARS);
            given.extend(is_titled.then(|| Order::Title(self.title.clone())));
            given.extend(is_pinned.then(|| Order::Pin(self.pin.clone())));
            gathers = ui.button(tr!("Gather everyone")).clicked();
            ui.separator();
            given.extend(door(ui, orders.door));
            ui.separator();
            given.extend(switches(ui, orders));
            ui.label(aside(tr!("For one player, press … beside its name.")));
        }) && !gathers;
        if !stays {
            given.extend((self.title != orders.title).then(|| Order::Title(self.title.clone())));
            given.extend((self.pin != orders.pin).then(|| Order::Pin(self.pin.clone())));
        }
        let inputs = given.into_iter().map(Input::Order).chain(gathers.then_some(Input::Gather));
        (stays && view.is_organiser(), inputs.collect())
    }
}

/// Returns whether the player has finished with it.
fn field(ui: &mut Ui, name: &str, text: &mut String, most: usize) -> bool {
    let label = ui.label(name).id;
    let edit = TextEdit::singleline(text).char_limit(most).desired_width(f32::INFINITY).margin(6);
    ui.add(edit).labelled_by(label).lost_focus()
}

fn door(ui: &mut Ui, now: Door) -> Option<Order> {
    let mut chosen = now;
    ui.radio_value(&mut chosen, Door::Open, tr!("Anyone with the code comes in"));
    ui.radio_value(&mut chosen, Door::Knock, tr!("Newcomers knock"));
    ui.radio_value(&mut chosen, Door::Locked, tr!("Lock the room"));
    (chosen != now).then_some(Order::Door(chosen))
}

fn switches(ui: &mut Ui, orders: &Orders) -> Option<Order> {
    let mut flips = |mut is_on: bool, label| ui.checkbox(&mut is_on, label).changed();
    let other = if orders.slow > 0 { 0 } else { USUAL_SLOW_SECONDS };
    let mut order = flips(orders.slow > 0, tr!("Slow the chat")).then_some(Order::Slow(other));
    for (switch, label) in [
        (Switch::Filter, tr!("Hide rude words")),
        (Switch::ClosedStage, tr!("We choose who is heard from the stage")),
        (Switch::OnlyOrganisersStart, tr!("Only organisers start games")),
        (Switch::OnlyOrganisersBring, tr!("Only organisers bring their own games")),
    ] {
        if flips(orders.has(switch), label) {
            order = Some(Order::Switch(switch, !orders.has(switch)));
        }
    }
    order
}
