//! The network panel: each peer's round trip and route, and plots of the last minute.

use std::collections::VecDeque;

use egui::{Color32, Grid, Label, RichText, ScrollArea, Sense, Ui, vec2};
use egui_plot::{Bar, BarChart, Line, Plot};
use hobnob_net::{Conditioner, Member, PlayerId, Stats, tr};

use crate::{paint_crown, poor_line, theme};

/// Seconds between samples: long enough to span several buffers, so that rates are steady.
const SAMPLE_SECONDS: f64 = 0.5;
/// How far back the plots reach.
const HISTORY_SECONDS: f64 = 60.0;
const KILOBITS_PER_BYTE: f64 = 0.008;
const PLOT_HEIGHT: f32 = 56.0;
const PEER_ROW_HEIGHT: f32 = 18.0;
/// More peers than this scroll.
const PEER_ROWS: f32 = 5.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Sample {
    seconds: f64,
    kilobits_up: f64,
    kilobits_down: f64,
    mean_depth: f64,
}

/// Keeps the history that it plots.
#[derive(Debug, Clone, Default)]
pub struct NetworkPanel {
    samples: VecDeque<Sample>,
    last: Option<(f64, Stats)>,
    conditioner: Option<Conditioner>,
}

impl NetworkPanel {
    /// A panel with sliders that make the line worse. Give a clone of `conditioner` to
    /// [`Config::conditioner`](hobnob_net::Config::conditioner), and call [`Self::show_sign`].
    pub fn with_conditioner(conditioner: Conditioner) -> Self {
        Self { conditioner: Some(conditioner), ..Self::default() }
    }

    /// While the line is being made worse, shows a sign that says so, with a button to stop it.
    /// Call it each frame, somewhere that stays in view when the panel is closed.
    pub fn show_sign(&self, ui: &mut Ui) {
        self.conditioner.iter().for_each(|conditioner| poor_line::sign(ui, conditioner));
    }

    /// Takes a sample when one is due. Call it each frame, shown or not, with egui's time.
    pub fn observe(&mut self, seconds: f64, stats: Stats, members: &[Member]) {
        let (then, before) = *self.last.get_or_insert((seconds, stats));
        if seconds - then < SAMPLE_SECONDS {
            return;
        }
        let rate = |now: u64, before| {
            now.saturating_sub(before) as f64 * KILOBITS_PER_BYTE / (seconds - then)
        };
        let buffered: usize = members.iter().map(|member| member.buffered_frames).sum();
        self.samples.push_back(Sample {
            seconds,
            kilobits_up: rate(stats.bytes_sent, before.bytes_sent),
            kilobits_down: rate(stats.bytes_received, before.bytes_received),
            mean_depth: buffered as f64 / members.len().saturating_sub(1).max(1) as f64,
        });
        self.samples.retain(|sample| seconds - sample.seconds <= HISTORY_SECONDS);
        self.last = Some((seconds, stats));
    }

    /// Shows the panel, with names in the colours of `color_of`, such as
    /// [`player_color`](crate::player_color).
    pub fn show(&self, ui: &mut Ui, members: &[Member], color_of: impl Fn(PlayerId) -> Color32) {
        members.iter().filter(|member| member.is_vip).for_each(|member| vip(ui, member));
        peers(ui, members, color_of);
        if let Some(conditioner) = &self.conditioner {
            ui.separator();
            ui.scope(|ui| poor_line::sliders(ui, conditioner));
            ui.separator();
        }
        let now = self.samples.back().copied().unwrap_or_default();
        let stats = self.last.map(|(_, stats)| stats).unwrap_or_default();

        ui.horizontal(|ui| {
            ui.label(tr!("Traffic"));
            ui.colored_label(
                theme::GOLD,
                tr!("{kilobits_up} kbit/s up", kilobits_up = format!("{:.0}", now.kilobits_up)),
            );
            ui.colored_label(
                theme::BLUE,
                tr!(
                    "{kilobits_down} kbit/s down",
                    kilobits_down = format!("{:.0}", now.kilobits_down)
                ),
            );
            self.peak(ui, |sample| sample.kilobits_up.max(sample.kilobits_down));
        });
        if let Some(limit) = stats.upload_limit {
            let limit = limit as f64 * KILOBITS_PER_BYTE;
            let text = tr!(
                "Your line carries only {limit} kbit/s up, so others see you late",
                limit = format!("{:.0}", limit)
            );
            ui.label(RichText::new(text).small().color(theme::RED));
        }
        let up = self.line("up", theme::GOLD, |sample| sample.kilobits_up);
        let down = self.line("down", theme::BLUE, |sample| sample.kilobits_down);
        history(ui, "traffic", vec![up, down]);

        ui.horizontal(|ui| {
            ui.label(tr!("Buffer depth"));
            ui.colored_label(
                theme::GREEN,
                tr!("{mean_depth} frames", mean_depth = format!("{:.1}", now.mean_depth)),
            );
            self.peak(ui, |sample| sample.mean_depth);
        });
        history(ui, "depth", vec![self.line("depth", theme::GREEN, |sample| sample.mean_depth)]);

        ui.label(tr!("Buffers sent on the eight channels"));
        let bars =
            (1..).zip(stats.buffers_by_channel).map(|(at, sent)| Bar::new(at.into(), sent as f64));
        let chart = BarChart::new("buffers", bars.collect()).color(theme::GOLD).width(0.7);
        plot("channels").show(ui, |plot| plot.bar_chart(chart));

        let Stats { buffers_received, dropped, dry_ticks, .. } = stats;
        let totals = tr!(
            "{buffers_received} buffers in, {dropped} dropped, {dry_ticks} dry ticks",
            buffers_received,
            dropped,
            dry_ticks
        );
        ui.label(RichText::new(totals).small().weak());
        let rate = format!("{:.0}", ui.input(|input| input.stable_dt).recip());
        ui.label(RichText::new(tr!("Frame rate: {rate}", rate)).small().weak());
        for (reason, count) in stats.drops() {
            ui.label(
                RichText::new(tr!("{count} dropped: {reason}", count, reason))
                    .small()
                    .color(theme::RED),
            );
        }
    }

    /// Gives a plot its scale, in less room than an axis takes.
    fn peak(&self, ui: &mut Ui, value: fn(&Sample) -> f64) {
        let peak = self.samples.iter().map(value).fold(0.0, f64::max);
        ui.label(RichText::new(tr!("peak {peak}", peak = format!("{:.0}", peak))).small().weak());
    }

    fn line(&self, name: &str, color: Color32, value: fn(&Sample) -> f64) -> Line<'static> {
        let now = self.samples.back().map_or(0.0, |sample| sample.seconds);
        let points = self.samples.iter().map(|sample| [sample.seconds - now, value(sample)]);
        Line::new(name, points.collect::<Vec<_>>()).color(color).width(1.5)
    }
}

fn vip(ui: &mut Ui, member: &Member) {
    ui.horizontal(|ui| {
        let (badge, _) = ui.allocate_exact_size(vec2(19.0, 14.0), Sense::hover());
        paint_crown(ui.painter(), badge);
        ui.add(Label::new(tr!("{name} is the VIP", name = member.name)).truncate());
    });
    let duty = tr!("The VIP only tidies up after those who drop out. It is no host.");
    ui.label(RichText::new(duty).small().weak());
}

fn peers(ui: &mut Ui, members: &[Member], color_of: impl Fn(PlayerId) -> Color32) {
    let others: Vec<_> = members.iter().filter(|member| !member.is_me).collect();
    if others.is_empty() {
        ui.weak(tr!("No peers yet."));
        return;
    }
    let list = ScrollArea::vertical().id_salt("peers").auto_shrink([false, true]);
    let list = list.max_height(PEER_ROWS * (PEER_ROW_HEIGHT + ui.spacing().item_spacing.y));
    list.show_rows(ui, PEER_ROW_HEIGHT, others.len(), |ui, rows| {
        let grid = Grid::new("peers").min_col_width(64.0).max_col_width(130.0);
        grid.min_row_height(PEER_ROW_HEIGHT).show(ui, |ui| {
            for member in others.iter().take(rows.end).skip(rows.start) {
                let name = RichText::new(&*member.name).color(color_of(member.id));
                ui.add(Label::new(name).truncate());
                ui.label(member.round_trip.map_or(tr!("no ping").into(), |trip| {
                    format!("{:.1} ms", trip.as_secs_f64() * 1e3)
                }));
                ui.weak(member.route.map(|route| route.to_string()).unwrap_or_default());
                ui.end_row();
            }
        });
    });
}

fn history(ui: &mut Ui, id: &str, lines: Vec<Line<'static>>) {
    plot(id).include_x(-HISTORY_SECONDS).include_x(0.0).show(ui, |plot| {
        lines.into_iter().for_each(|line| plot.line(line));
    });
}

/// A small plot that starts at zero and can't be panned away.
fn plot<'a>(id: &str) -> Plot<'a> {
    Plot::new(id)
        .height(PLOT_HEIGHT)
        .include_y(0.0)
        .include_y(1.0)
        .show_axes(false)
        .show_grid(false)
        .sense(egui::Sense::hover())
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_axis_zoom_drag(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn traffic_is_a_rate_and_only_the_last_minute_is_kept() {
        let (mut panel, mut stats) = (NetworkPanel::default(), Stats::default());
        for quarter in 0..1000 {
            stats.bytes_sent += 250;
            panel.observe(f64::from(quarter) / 4.0, stats, &[]);
        }
        assert_eq!(panel.samples.len(), 121);
        assert!(panel.samples.iter().all(|sample| (sample.kilobits_up - 8.0).abs() < 1e-9));
    }
}
