//! The settings screen, with the player's look and voice on tabs of their own.

use egui::{Button, ComboBox, Event, Grid, Id, Key, Slider, TextEdit, Ui};
use hobnob_net::tr;
use hobnob_ui::theme;

use super::checks::sentence;
use super::keys::Action;
use super::voice::Talk;
use super::{dresser, voice_options};
use crate::dialog;
use crate::language::{ENGLISH, TRANSLATED};
use crate::preferences::Preferences;
use crate::sound::Speaker;
use crate::widgets::one_row;
use crate::{page_address, screen};

/// Below this width, tabs are tight, and names stand above what they name.
const NARROW: f32 = 310.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Look,
    Settings,
    Voice,
}

#[derive(Default)]
pub struct Options {
    tab: Option<Tab>,
    /// The action that waits for a key, and why the last one pressed would not do.
    binding: Option<(Action, String)>,
}

impl Options {
    pub fn open(&mut self, tab: Tab) {
        (self.tab, self.binding) = (Some(tab), None);
    }

    /// While it is open it takes this frame's keys, so call it before anything else reads them.
    pub fn show(
        &mut self,
        ui: &Ui,
        (talk, speaker): (&Talk, Option<&mut Speaker>),
        preferences: &mut Preferences,
    ) {
        let Some(shown) = self.tab else { return };
        self.take_key(ui, preferences);
        let mut chosen = shown;
        let tabs = |ui: &mut Ui| {
            if ui.available_width() < NARROW {
                (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (5.0, 2.0);
            }
            for (tab, name) in
                [(Tab::Look, tr!("Look")), (Tab::Settings, tr!("Game")), (Tab::Voice, tr!("Voice"))]
            {
                ui.selectable_value(&mut chosen, tab, name);
            }
        };
        let is_open = dialog::show(ui, tr!("Done"), tabs, |ui| match shown {
            Tab::Look => dresser::show(ui, preferences.outfit.get_or_insert_default()),
            Tab::Settings => self.settings(ui, preferences),
            Tab::Voice => voice_options::show(ui, talk, speaker, preferences),
        });
        self.tab = is_open.then_some(chosen);
        ui.input_mut(|input| {
            input.events.retain(|event| !matches!(event, Event::Key { .. } | Event::Paste(_)))
        });
    }

    pub fn is_open(&self) -> bool {
        self.tab.is_some()
    }

    fn take_key(&mut self, ui: &Ui, preferences: &mut Preferences) {
        let Some((action, _)) = self.binding else { return };
        let pressed = ui.input_mut(|input| {
            let keys = input.events.extract_if(.., |event| matches!(event, Event::Key { .. }));
            keys.fold(None, |last, event| match event {
                Event::Key { key, pressed: true, .. } => Some(key),
                _ => last,
            })
        });
        match pressed {
            Some(Key::Escape) => self.binding = None,
            Some(key) => {
                self.binding = action.bind(key, preferences).err().map(|why| (action, why))
            }
            None => {}
        }
    }

    fn settings(&mut self, ui: &mut Ui, preferences: &mut Preferences) {
        ui.spacing_mut().interact_size.y = 25.0;
        language(ui, &mut preferences.language);
        for (name, percent) in [
            (tr!("Volume"), &mut preferences.volume),
            (tr!("Music"), &mut preferences.music),
            (tr!("Voices"), &mut preferences.voices),
        ] {
            row(ui, name, (*percent).into(), |ui, label| {
                ui.spacing_mut().slider_width = ui.available_width() - 4.0;
                ui.add(Slider::new(percent, 0..=100).trailing_fill(true).show_value(false))
                    .labelled_by(label);
            });
        }
        stepper(ui, tr!("Map zoom"), &mut preferences.map_zoom, Preferences::MAP_ZOOM, 50);
        let [least, most] = Preferences::TEXT_SIZE;
        let most = most.min(screen::largest_text_size(ui));
        stepper(ui, tr!("Text size"), &mut preferences.text_size, [least, most], 10);
        ui.add_space(4.0);
        ui.checkbox(&mut preferences.reduced_motion, tr!("Reduce motion"))
            .on_hover_text(tr!("Stills the scenery, and leaves out fades, hops and confetti."));
        if !cfg!(target_family = "wasm") {
            page(ui, &mut preferences.page);
        }
        if screen::is_small(ui) && ui.input(|input| input.has_touch_screen()) {
            return;
        }
        ui.separator();
        let widest = (ui.available_width() - 10.0) / 2.0;
        Grid::new("keys").max_col_width(widest).show(ui, |ui| {
            for action in Action::ALL {
                let is_waiting =
                    self.binding.as_ref().is_some_and(|(waiting, _)| *waiting == action);
                let key = action.key_name(ui, preferences);
                let button = Button::new(if is_waiting { tr!("Press a key…") } else { &key });
                one_row(ui, action.label());
                let button = button.selected(is_waiting).truncate();
                let button = ui.add(button.min_size([widest.min(110.0), 0.0].into()));
                if button.accessible_name(tr!("Key for {label}", label = action.label())).clicked()
                {
                    self.binding = Some((action, String::new()));
                }
                ui.end_row();
            }
        });
        if let Some((_, why)) = &self.binding {
            ui.colored_label(theme::GOLD, why);
        } else if !preferences.keys.is_empty() && ui.button(tr!("Back to the usual keys")).clicked()
        {
            preferences.keys.clear();
        }
    }
}

fn language(ui: &mut Ui, chosen: &mut Option<String>) {
    let translated = TRANSLATED.iter().map(|language| (language.code, language.name));
    let all = Vec::from_iter([ENGLISH].into_iter().chain(translated));
    let known = all.iter().find(|(code, _)| Some(*code) == chosen.as_deref());
    ui.horizontal(|ui| {
        let (label, usual) = (ui.label(tr!("Language")).id, tr!("The system's choice"));
        let list = ComboBox::from_id_salt("language").width(ui.available_width()).truncate();
        let shown = list.selected_text(known.map_or(usual, |(_, name)| name)).show_ui(ui, |ui| {
            ui.selectable_value(chosen, None, usual);
            all.iter()
                .for_each(|&(code, name)| _ = ui.selectable_value(chosen, Some(code.into()), name));
        });
        shown.response.labelled_by(label);
    });
}

fn page(ui: &mut Ui, address: &mut String) {
    let label = ui.label(tr!("Links lead to the page at"));
    let hint = page_address::BUILT_IN.unwrap_or("https://…");
    let field = TextEdit::singleline(address).hint_text(hint).char_limit(page_address::MAX_CHARS);
    ui.add(field.desired_width(f32::INFINITY)).labelled_by(label.id);
    if let Some(why) = page_address::parse(address).err().filter(|_| !address.is_empty()) {
        ui.colored_label(theme::GOLD, sentence(why));
    }
}

/// A setting's name and its value, with its control beside or below them.
fn row(ui: &mut Ui, name: &str, percent: u16, control: impl FnOnce(&mut Ui, Id)) {
    const NAME_WIDTH: f32 = 130.0;
    let heading = |ui: &mut Ui| {
        ui.set_min_width(NAME_WIDTH);
        (ui.label(name).id, ui.weak(format!("{percent}%"))).0
    };
    let both = |ui: &mut Ui| {
        let label = ui.horizontal(heading).inner;
        ui.horizontal(|ui| control(ui, label));
    };
    if ui.available_width() < NARROW {
        ui.vertical(both)
    } else {
        ui.horizontal(both)
    };
    ui.add_space(4.0);
}

/// Buttons and no slider, which would move under the pointer as the size changed.
fn stepper(ui: &mut Ui, name: &str, percent: &mut u16, [least, most]: [u16; 2], step: u16) {
    let now = (*percent).min(most);
    row(ui, name, now, |ui, _| {
        for (label, to) in [
            (tr!("Smaller"), now.saturating_sub(step).max(least)),
            (tr!("Larger"), (now + step).min(most)),
        ] {
            let button = ui.add_enabled(to != now, Button::new(label));
            if button.accessible_name(format!("{name}: {label}")).clicked() {
                *percent = to;
            }
        }
    });
}
