//! The sliders that make the player's own line worse, and the sign that says that it is.

use std::time::Duration;

use egui::{Button, Frame, Grid, Sides, Slider, SliderClamping, TextStyle, Ui, vec2};
use hobnob_net::{Conditioner, LinkConditions, tr};

use crate::theme;

/// The sliders' ends: a satellite link, a crowded Wi-Fi, and a line on which little still works.
const MAX_DELAY_MS: f64 = 500.0;
const MAX_JITTER_MS: f64 = 200.0;
const MAX_LOSS_PERCENT: f64 = 50.0;
const MIN_KBIT: f64 = 32.0;
/// More than any room sends, so this end stands for no limit.
const MAX_KBIT: f64 = 10_000.0;
/// The longest figure beside a slider.
const WIDEST_FIGURE: &str = "9999 kbit/s";

/// What a row needs beside its slider, for its name and its figure.
fn text_width(ui: &Ui) -> f32 {
    let widest = |texts: &[&str]| {
        let font = TextStyle::Body.resolve(ui.style());
        let lay_out =
            |text: &&str| ui.painter().layout_no_wrap((*text).into(), font.clone(), theme::INK);
        texts.iter().map(|text| lay_out(text).size().x).fold(ui.spacing().interact_size.x, f32::max)
    };
    widest(&[tr!("Delay"), tr!("Jitter"), tr!("Loss"), tr!("Uplink")])
        + widest(&[tr!("no limit"), tr!("none"), WIDEST_FIGURE])
        + 3.0 * ui.spacing().item_spacing.x
}

pub(crate) fn sliders(ui: &mut Ui, conditioner: &Conditioner) {
    ui.horizontal(|ui| {
        ui.label(tr!("Try a poor line"))
            .on_hover_text(tr!("Delay, jitter and loss apply in both directions."));
        reset_button(ui, tr!("Reset"), conditioner);
    });
    let line = conditioner.get();
    ui.spacing_mut().slider_width = ui.available_width() - text_width(ui);
    Grid::new("poor line").show(ui, |ui| {
        let (millis, span) =
            (|span: Duration| span.as_millis() as f64, |ms| Duration::from_millis(ms as u64));
        if let Some(ms) = row(ui, tr!("Delay"), millis(line.delay), " ms", [0.0, MAX_DELAY_MS]) {
            conditioner.set(line.delay(span(ms)));
        }
        if let Some(ms) = row(ui, tr!("Jitter"), millis(line.jitter), " ms", [0.0, MAX_JITTER_MS]) {
            conditioner.set(line.jitter(span(ms)));
        }
        if let Some(percent) = row(ui, tr!("Loss"), line.loss * 100.0, "%", [0.0, MAX_LOSS_PERCENT])
        {
            conditioner.set(line.loss(percent / 100.0));
        }
        // From fast to slow, so that every slider is clean at the left.
        let kbit = line.rate_kbit.map_or(MAX_KBIT, f64::from);
        if let Some(kbit) = row(ui, tr!("Uplink"), kbit, " kbit/s", [MAX_KBIT, MIN_KBIT]) {
            let mut line = line;
            line.rate_kbit = (kbit < MAX_KBIT).then_some(kbit as u32);
            conditioner.set(line);
        }
    });
}

/// Returns the new value, if the player moved the slider. The figure can't be typed in, since a
/// game would take the digits as its own keys.
fn row(
    ui: &mut Ui,
    name: &str,
    mut value: f64,
    unit: &str,
    [clean, worst]: [f64; 2],
) -> Option<f64> {
    let (label, is_limit) = (ui.weak(name), clean > worst);
    let slider = Slider::new(&mut value, clean..=worst).clamping(SliderClamping::Edits);
    let slider = slider.logarithmic(is_limit).fixed_decimals(0).show_value(false);
    let is_moved = ui.add(slider.trailing_fill(true)).labelled_by(label.id).changed();
    if value == clean {
        ui.weak(if is_limit { tr!("no limit") } else { tr!("none") });
    } else {
        ui.colored_label(theme::GOLD, format!("{}{unit}", (value * 100.0).round() / 100.0));
    }
    ui.end_row();
    is_moved.then_some(value)
}

/// One row, so that it fits beside a game in the smallest window.
pub(crate) fn sign(ui: &mut Ui, conditioner: &Conditioner) {
    if conditioner.get() != LinkConditions::default() {
        let sign = Frame::new().fill(theme::GOLD).corner_radius(6).inner_margin(vec2(8.0, 3.0));
        let text = |ui: &mut Ui| ui.colored_label(theme::INK, tr!("Simulating a poor line"));
        let stop = |ui: &mut Ui| reset_button(ui, tr!("Stop"), conditioner);
        sign.show(ui, |ui| Sides::new().shrink_left().truncate().show(ui, text, stop));
    }
}

fn reset_button(ui: &mut Ui, text: &str, conditioner: &Conditioner) {
    let clean = LinkConditions::default();
    if ui.add_enabled(conditioner.get() != clean, Button::new(text).small()).clicked() {
        conditioner.set(clean);
    }
}
