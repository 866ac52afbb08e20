//! Draws Hebrew and Arabic in the right order. egui lays all text out from left to right, so at the end of each
//! frame any text that has such letters is laid out again. Only the picture changes: what is copied, typed or
//! read aloud stays in the order in which it was written.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::text::{ByteIndex, LayoutJob, LayoutSection, TextFormat, TextWrapping};
use egui::layers::ShapeIdx;
use egui::{Color32, Context, Galley, LayerId, Plugin, Shape, Ui};
use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};
use unicode_segmentation::UnicodeSegmentation;

/// Each is drawn as its partner where text runs from right to left.
const MIRRORED: [[&str; 2]; 5] = [["(", ")"], ["[", "]"], ["{", "}"], ["<", ">"], ["«", "»"]];

pub(crate) struct Bidi;

impl Plugin for Bidi {
    fn debug_name(&self) -> &'static str {
        "hobnob bidi"
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        let layers = ui.memory(|memory| Vec::from_iter(memory.layer_ids()));
        for layer in layers.into_iter().chain([LayerId::background()]) {
            let texts = ui.graphics(|graphics| {
                let shapes = graphics.get(layer).into_iter().flat_map(|list| list.all_entries());
                Vec::from_iter(shapes.enumerate().filter_map(
                    |(at, clipped)| match &clipped.shape {
                        Shape::Text(text) if has_right_to_left(text.galley.text()) => {
                            Some((ShapeIdx(at), text.clone()))
                        }
                        _ => None,
                    },
                ))
            });
            for (at, mut old) in texts {
                let mut new = old.clone();
                new.galley = reordered(ui, &old.galley.job);
                // The old one stays for its background, which is where a selection shows.
                old.override_text_color = Some(Color32::TRANSPARENT);
                let both = Shape::Vec(vec![old.into(), new.into()]);
                ui.graphics_mut(|graphics| {
                    graphics.entry(layer).mutate_shape(at, |it| it.shape = both)
                });
            }
        }
    }
}

fn has_right_to_left(text: &str) -> bool {
    !text.is_ascii() && text.chars().any(|c| matches!(bidi_class(c), BidiClass::R | BidiClass::AL))
}

/// Arabic letters in their joined forms, without vowel marks. A page draws each letter alone.
fn joined(text: &str) -> String {
    let is_arabic = |c: &char| bidi_class(*c) == BidiClass::AL;
    let letters =
        Vec::from_iter(text.chars().filter(|c| !matches!(c, '\u{064B}'..='\u{065F}' | '\u{0670}')));
    let is_plain = |c: &char| is_arabic(c) && matches!(c, '\u{0621}'..='\u{06D3}');
    let runs = letters.chunk_by(|a, b| is_plain(a) == is_plain(b));
    runs.map(|run| match String::from_iter(run) {
        word if is_plain(&run[0]) => ar_reshaper::reshape_line(word),
        other => other,
    })
    .collect()
}

/// A section of its own for each letter, or egui's shaper would turn each word round once more.
fn push(job: &mut LayoutJob, letter: &str, format: &TextFormat) {
    let start = ByteIndex(job.text.len());
    job.text += letter;
    job.sections.push(LayoutSection::new(start..ByteIndex(job.text.len()), format.clone()));
}

/// Each section has a direction of its own, so that a name can't turn the line after it round.
fn reordered(ctx: &Context, job: &LayoutJob) -> Arc<Galley> {
    let blank = || LayoutJob { text: String::new(), sections: Vec::new(), ..job.clone() };
    let (mut logical, mut parts) = (blank(), Vec::new());
    for section in &job.sections {
        let text = joined(&job.text[section.byte_range.start.0..section.byte_range.end.0]);
        let start = logical.text.len();
        text.graphemes(true).for_each(|letter| push(&mut logical, letter, &section.format));
        parts.push((start..logical.text.len(), &section.format));
    }
    // Rows are broken in the written order, and only then is each turned round.
    let wrapped = ctx.fonts_mut(|fonts| fonts.layout_job(logical));
    let text = wrapped.text();
    let parts = Vec::from_iter(parts.into_iter().map(|(range, format)| {
        (ParagraphBidiInfo::new(&text[range.clone()], None), range, format)
    }));
    let mut visual =
        LayoutJob { wrap: TextWrapping::no_max_width(), break_on_newline: true, ..blank() };
    let mut start = 0;
    for (number, row) in wrapped.rows.iter().enumerate() {
        let is_last = number + 1 == wrapped.rows.len();
        let count = match (is_last, wrapped.elided) {
            (true, false) => usize::MAX,
            (_, is_cut) => row.glyphs.len().saturating_sub(usize::from(is_last && is_cut)),
        };
        let end = text[start..].char_indices().nth(count).map_or(text.len(), |(at, _)| start + at);
        for (info, part, format) in &parts {
            let (from, to) = (start.max(part.start), end.min(part.end));
            if from < to {
                push_row(&mut visual, info, from - part.start..to - part.start, format);
            }
        }
        if let Some((.., format)) = parts.last().filter(|_| !is_last || wrapped.elided) {
            push(&mut visual, if is_last { "…" } else { "\n" }, format);
        }
        start = end + usize::from(row.ends_with_newline && text[end..].starts_with('\n'));
    }
    ctx.fonts_mut(|fonts| fonts.layout_job(visual))
}

fn push_row(
    job: &mut LayoutJob,
    info: &ParagraphBidiInfo<'_>,
    row: Range<usize>,
    format: &TextFormat,
) {
    let (levels, runs) = info.visual_runs(row);
    for run in runs {
        let letters = info.text[run.clone()].graphemes(true);
        if levels[run.start].is_ltr() {
            letters.for_each(|letter| push(job, letter, format));
            continue;
        }
        for letter in letters.rev() {
            let partner = MIRRORED
                .iter()
                .find_map(|pair| Some(pair[1 - pair.iter().position(|it| *it == letter)?]));
            push(job, partner.unwrap_or(letter), format);
        }
    }
}

#[cfg(test)]
mod tests {
    use egui::{FontId, RawInput};

    use super::*;

    /// The rows of a label as they are drawn, from left to right.
    fn drawn(ctx: &Context, width: f32, sections: &[&str]) -> Vec<String> {
        let mut job = LayoutJob::default();
        for (shade, text) in (100..).zip(sections) {
            job.append(
                text,
                0.0,
                TextFormat::simple(FontId::proportional(14.0), Color32::from_gray(shade)),
            );
        }
        let output = ctx.run_ui(RawInput::default(), |ui| {
            ui.set_max_width(width);
            ui.label(job.clone());
        });
        let text = output.shapes.iter().find_map(|clipped| match &clipped.shape {
            Shape::Vec(both) => both.last(),
            shape => matches!(shape, Shape::Text(_)).then_some(shape),
        });
        let Some(Shape::Text(text)) = text else { panic!("nothing is drawn") };
        let rows = text.galley.rows.iter().map(|row| row.text().trim().to_owned()).collect();
        output.drop_without_applying_deltas();
        rows
    }

    fn context() -> Context {
        let ctx = Context::default();
        crate::theme::install(&ctx);
        ctx
    }

    #[test]
    fn words_run_from_the_right_and_numbers_and_latin_from_the_left() {
        let ctx = context();
        assert_eq!(drawn(&ctx, 900.0, &["Fox: ", "אבג (דה) 120!"]), ["Fox: !120 (הד) גבא"]);
        assert_eq!(drawn(&ctx, 900.0, &["אב", ": ", "say גד now"]), ["בא: say דג now"]);
        assert_eq!(drawn(&ctx, 900.0, &["plain text"]), ["plain text"]);
    }

    #[test]
    fn arabic_is_joined() {
        let (initial_beh, medial_yeh, final_teh) = ('\u{FE91}', '\u{FEF4}', '\u{FE96}');
        assert_eq!(
            drawn(&context(), 900.0, &["بَيت ١٢"]),
            [format!("١٢ {final_teh}{medial_yeh}{initial_beh}")]
        );
    }

    #[test]
    fn the_first_word_is_on_the_first_row() {
        assert_eq!(drawn(&context(), 60.0, &["אבגדהו זחטיכל"]), ["והדגבא", "לכיטחז"]);
    }

    #[test]
    fn no_mixture_of_letters_marks_and_joiners_is_a_fault() {
        let (ctx, pieces) = (
            context(),
            [
                "ل", "ا", "ه", "\u{0651}", "\u{200D}", "א", "\u{05B8}", " ", "1", "(", "a", "\n",
                "الله", "ـ", "\u{2029}",
            ],
        );
        for seed in 1..400_u64 {
            let random = std::iter::successors(Some(seed), |it| {
                Some(it.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1))
            });
            let text: String = random
                .skip(1)
                .take(14)
                .map(|it| pieces[(it >> 40) as usize % pieces.len()])
                .collect();
            assert!(!drawn(&ctx, 50.0, &["x", &text]).is_empty());
        }
    }
}
