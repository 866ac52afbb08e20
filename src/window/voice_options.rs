//! The settings' tab for voice.

use egui::{Button, ComboBox, ProgressBar, Ui};
use hobnob_net::text::translate;
use hobnob_net::{msg, tr};
use hobnob_ui::theme;
use hobnob_voice::{Direction, Microphone, Test, VoiceChat};

use super::keys::Action;
use super::voice::Talk;
use crate::games::Sound;
use crate::preferences::Preferences;
use crate::screen;
use crate::sound::Speaker;
use crate::widgets::aside;

const DEFAULT: &str = msg!("The system's choice");

pub fn show(
    ui: &mut Ui,
    talk: &Talk,
    speaker: Option<&mut Speaker>,
    preferences: &mut Preferences,
) {
    let (chat, status) = (talk.chat.as_ref(), talk.status());
    ui.spacing_mut().interact_size.y = 27.0;
    device(ui, tr!("Microphone"), chat, Direction::Input, &mut preferences.microphone);
    ui.horizontal(|ui| {
        let test = ui.add_enabled(status.test.is_none(), Button::new(tr!("Test")));
        if test.accessible_name(tr!("Test the microphone")).clicked() {
            chat.iter().for_each(|chat| chat.test_microphone());
        }
        let meter = ProgressBar::new(status.level).desired_height(12.0).fill(theme::GREEN);
        ui.add(meter).accessible_name(tr!("The microphone's level"));
    });
    match (status.input_trouble, status.test) {
        (Some(trouble), _) => ui.colored_label(theme::RED, trouble.to_string()),
        (_, Some(Test::Recording)) => {
            ui.colored_label(theme::GOLD, tr!("Say something. Nobody else hears it."))
        }
        (_, Some(Test::Playing)) => ui.colored_label(theme::GOLD, tr!("This is how you sound.")),
        _ if status.microphone == Microphone::Off => {
            ui.label(aside(tr!("It is off until you turn it on in a room.")))
        }
        _ => ui.label(aside(tr!("It is on."))),
    };
    ui.radio_value(&mut preferences.talks_on_key, false, tr!("Send when I speak"));
    let key = Action::Talk.key_name(ui, preferences);
    let held = if screen::is_for_fingers(ui) { tr!("a button") } else { &key };
    ui.radio_value(&mut preferences.talks_on_key, true, tr!("Send while I hold {held}", held));
    ui.separator();
    device(ui, tr!("Speakers"), chat, Direction::Output, &mut preferences.speakers);
    if ui.button(tr!("Test")).accessible_name(tr!("Test the speakers")).clicked() {
        speaker.into_iter().for_each(|speaker| speaker.play(Sound::Call, 1.0));
    }
    if let Some(trouble) = status.output_trouble {
        ui.colored_label(theme::RED, trouble.to_string());
    }
    ui.checkbox(&mut preferences.has_headphones, tr!("I wear headphones"));
    ui.label(aside(tr!("You then sound clearer when two talk at once. With speakers, friends would hear their own echo.")));
}

fn device(
    ui: &mut Ui,
    label: &str,
    chat: Option<&VoiceChat>,
    direction: Direction,
    chosen: &mut Option<String>,
) {
    let devices = chat.map(|chat| chat.devices(direction)).unwrap_or_default();
    let present = devices.iter().find(|device| Some(&device.id) == chosen.as_ref());
    let label = ui.label(label).id;
    let list = ComboBox::from_id_salt(direction as u8).width(ui.available_width()).truncate();
    let list = list.selected_text(present.map_or(translate(DEFAULT), |device| &device.name));
    let shown = list.show_ui(ui, |ui| {
        ui.selectable_value(chosen, None, translate(DEFAULT));
        for device in &devices {
            ui.selectable_value(chosen, Some(device.id.clone()), &device.name);
        }
    });
    shown.response.labelled_by(label);
}
