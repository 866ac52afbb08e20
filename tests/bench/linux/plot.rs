//! A line chart, as SVG, in `docs/img`.

use crate::Fallible;

const SIZE: [f64; 2] = [440.0, 260.0];
/// Left, top, right and bottom of the area inside the axes.
const FRAME: [f64; 4] = [56.0, 36.0, 320.0, 220.0];
const COLOURS: [&str; 4] = ["#d1622b", "#3b6fb6", "#6b7280", "#2e8b57"];

/// The most steps between grid lines on a linear scale.
const MAX_STEPS: f64 = 6.0;

pub struct Chart {
    pub title: &'static str,
    /// What the horizontal axis counts, from zero.
    pub across: &'static str,
    pub scale: Scale,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: &'static str,
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
pub enum Scale {
    Linear,
    Logarithmic,
}

impl Scale {
    fn apply(self, figure: f64) -> f64 {
        match self {
            Self::Linear => figure,
            Self::Logarithmic => figure.max(0.1).log10(),
        }
    }

    /// Round figures, evenly spaced on this scale, that cover the range. There are at least two.
    fn grid(self, least: f64, most: f64) -> Vec<f64> {
        match self {
            Self::Linear => {
                let decade = 10_f64.powf((most.max(1.0) / MAX_STEPS).log10().floor());
                let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * decade);
                let step = steps.find(|step| most / step <= MAX_STEPS).unwrap_or(10.0 * decade);
                (0..=(most / step) as u32 + 1).map(|line| f64::from(line) * step).collect()
            }
            Self::Logarithmic => {
                let [low, high] = [least, most].map(|figure| self.apply(figure).floor() as i32);
                (low..=high + 1).map(|decade| 10_f64.powi(decade)).collect()
            }
        }
    }
}

impl Chart {
    pub fn save(&self, name: &str) -> Fallible {
        let path = format!("{}/docs/img/{name}.svg", env!("CARGO_MANIFEST_DIR"));
        Ok(std::fs::write(path, self.svg())?)
    }

    fn svg(&self) -> String {
        let ([width, height], [left, top, right, bottom]) = (SIZE, FRAME);
        let along = |axis: usize| {
            self.series.iter().flat_map(|series| &series.points).map(move |point| point[axis])
        };
        let most = along(1).fold(0.0, f64::max);
        let grid = self.scale.grid(along(1).fold(most, f64::min), most);
        let [low, high] = [grid[0], grid[grid.len() - 1]].map(|figure| self.scale.apply(figure));
        let widest = along(0).fold(1.0, f64::max);
        let x = |across: f64| left + (right - left) * across / widest;
        let y = |figure| bottom - (bottom - top) * (self.scale.apply(figure) - low) / (high - low);

        let mut parts = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
            ),
            r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
            text(left, 20.0, "start", "black", self.title),
            text(left.midpoint(right), bottom + 32.0, "middle", "black", self.across),
        ];
        for &figure in &grid {
            parts.push(format!(
                r#"<path d="M{left} {:.0}H{right}" stroke="gainsboro"/>"#,
                y(figure)
            ));
            parts.push(text(left - 6.0, y(figure) + 4.0, "end", "black", &figure.to_string()));
        }
        for [across, _] in self.series.iter().take(1).flat_map(|series| &series.points) {
            parts.push(text(x(*across), bottom + 16.0, "middle", "black", &across.to_string()));
        }
        for (row, (series, colour)) in self.series.iter().zip(COLOURS).enumerate() {
            let point = |&[across, figure]: &[f64; 2]| format!("{:.0},{:.0}", x(across), y(figure));
            parts.push(format!(
                r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
                Vec::from_iter(series.points.iter().map(point)).join(" ")
            ));
            let legend = top + 12.0 + 18.0 * row as f64;
            parts.push(text(right + 10.0, legend, "start", colour, series.name));
        }
        parts.join("\n") + "\n</svg>\n"
    }
}

fn text(x: f64, y: f64, anchor: &str, fill: &str, text: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}" fill="{fill}">{text}</text>"#)
}
