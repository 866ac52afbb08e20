//! The sliders that make the player's own line worse, and the sign that says that it is.

use std::time::Duration;

use egui::{Button, Grid, RichText, Slider, SliderClamping, Ui};
use hobnob_net::{Conditioner, LinkConditions};

use crate::theme;

/// The sliders' ends: a satellite link, a crowded Wi-Fi, and a line on which little still works.
const MAX_DELAY_MS: f64 = 500.0;
const MAX_JITTER_MS: f64 = 200.0;
const MAX_LOSS_PERCENT: f64 = 50.0;
const MIN_KBIT: f64 = 32.0;
/// More than any room sends, so this end stands for no limit.
const MAX_KBIT: f64 = 10_000.0;
/// What a row needs beside its slider, for its name and its figure.
const TEXT_WIDTH: f32 = 160.0;

pub(crate) fn sliders(ui: &mut Ui, conditioner: &Conditioner) {
    let before = conditioner.get();
    ui.horizontal(|ui| {
        ui.label("Try a poor line")
            .on_hover_text("Delay, jitter and loss apply in each direction.");
        let reset = Button::new("Reset").small();
        if ui.add_enabled(before != LinkConditions::default(), reset).clicked() {
            conditioner.set(LinkConditions::default());
        }
    });
    let mut line = before;
    let [delay, jitter, loss, uplink] = figures(line);
    let width = ui.available_width() - TEXT_WIDTH;
    Grid::new("poor line").show(ui, |ui| {
        ui.spacing_mut().slider_width = width;
        let millis = |span: Duration| span.as_secs_f64() * 1e3;
        if let Some(ms) = row(ui, delay, millis(line.delay), [0.0, MAX_DELAY_MS]) {
            line.delay = Duration::from_millis(ms as u64);
        }
        if let Some(ms) = row(ui, jitter, millis(line.jitter), [0.0, MAX_JITTER_MS]) {
            line.jitter = Duration::from_millis(ms as u64);
        }
        if let Some(percent) = row(ui, loss, line.loss * 100.0, [0.0, MAX_LOSS_PERCENT]) {
            line.loss = percent / 100.0;
        }
        // From fast to slow, so that every slider is clean at the left.
        if let Some(kbit) =
            row(ui, uplink, line.rate_kbit.map_or(MAX_KBIT, f64::from), [MAX_KBIT, MIN_KBIT])
        {
            line.rate_kbit = (kbit < MAX_KBIT).then_some(kbit as u32);
        }
    });
    if line != before {
        conditioner.set(line);
    }
}

/// Returns the new value, if the player moved the slider. The figure can't be typed in, since a
/// game would take the digits as its own keys.
fn row(
    ui: &mut Ui,
    (name, figure): Figure,
    mut value: f64,
    [clean, worst]: [f64; 2],
) -> Option<f64> {
    let label = ui.weak(name);
    let slider = Slider::new(&mut value, clean..=worst).clamping(SliderClamping::Edits);
    let slider = slider.logarithmic(clean > worst).fixed_decimals(0).show_value(false);
    let is_moved = ui.add(slider).labelled_by(label.id).changed();
    match figure {
        Some(figure) => ui.colored_label(theme::GOLD, figure),
        None => ui.weak(if clean > worst { "no limit" } else { "none" }),
    };
    ui.end_row();
    is_moved.then_some(value)
}

pub(crate) fn sign(ui: &mut Ui, conditioner: &Conditioner) {
    let figures = figures(conditioner.get()).into_iter();
    let faults: Vec<_> = figures
        .filter_map(|(name, figure)| Some(format!("{} {}", figure?, name.to_lowercase())))
        .collect();
    if faults.is_empty() {
        return;
    }
    theme::card().stroke((1.0, theme::GOLD)).inner_margin(8).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.horizontal(|ui| {
            ui.colored_label(theme::GOLD, "Your line is made worse");
            if ui.small_button("Stop").clicked() {
                conditioner.set(LinkConditions::default());
            }
        });
        ui.label(RichText::new(faults.join(", ")).small());
    });
}

/// A condition's name, and its size unless it does nothing.
type Figure = (&'static str, Option<String>);

fn figures(line: LinkConditions) -> [Figure; 4] {
    let millis = |span: Duration| (!span.is_zero()).then(|| format!("{} ms", span.as_millis()));
    [
        ("Delay", millis(line.delay)),
        ("Jitter", millis(line.jitter)),
        ("Loss", (line.loss > 0.0).then(|| format!("{}%", (line.loss * 1e4).round() / 1e2))),
        ("Uplink", line.rate_kbit.map(|kbit| format!("{kbit} kbit/s"))),
    ]
}
