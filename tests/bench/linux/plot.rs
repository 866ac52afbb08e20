//! A line chart with a logarithmic scale, as SVG.

const SIZE: [f64; 2] = [440.0, 260.0];
/// Left, top, right and bottom of the area inside the axes.
const FRAME: [f64; 4] = [56.0, 36.0, 320.0, 220.0];
const COLOURS: [&str; 3] = ["#d1622b", "#3b6fb6", "#6b7280"];

pub struct Series {
    pub name: &'static str,
    /// Players, and the figure.
    pub points: Vec<(usize, f64)>,
}

pub fn chart(title: &str, series: &[Series]) -> String {
    let [left, top, right, bottom] = FRAME;
    let points = || series.iter().flat_map(|series| &series.points);
    let decades = || points().map(|(_, figure)| figure.max(0.1).log10());
    let low = decades().fold(f64::MAX, f64::min).floor();
    let high = decades().fold(low + 1.0, f64::max).ceil();
    let most = points().map(|(players, _)| *players).max().unwrap_or(1);
    let x = |players: usize| left + (right - left) * players as f64 / most as f64;
    let y = |figure: f64| bottom - (bottom - top) * (figure.max(0.1).log10() - low) / (high - low);
    let text = |x: f64, y: f64, anchor: &str, fill: &str, text: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{fill}">{text}</text>"#)
    };

    let [width, height] = SIZE;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(left, 20.0, "start", "black", title),
        text(left.midpoint(right), bottom + 32.0, "middle", "black", "players in one spot"),
    ];
    for figure in (low as i32..=high as i32).map(|decade| 10_f64.powi(decade)) {
        parts.push(format!(r#"<path d="M{left} {:.0}H{right}" stroke="gainsboro"/>"#, y(figure)));
        parts.push(text(left - 6.0, y(figure) + 4.0, "end", "black", &figure.to_string()));
    }
    for (players, _) in series.iter().take(1).flat_map(|series| &series.points) {
        parts.push(text(x(*players), bottom + 16.0, "middle", "black", &players.to_string()));
    }
    for (row, (series, colour)) in series.iter().zip(COLOURS).enumerate() {
        let line: Vec<_> = series
            .points
            .iter()
            .map(|&(players, figure)| format!("{:.0},{:.0}", x(players), y(figure)))
            .collect();
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            line.join(" ")
        ));
        parts.push(text(
            right + 10.0,
            top + 12.0 + 18.0 * row as f64,
            "start",
            colour,
            series.name,
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}
