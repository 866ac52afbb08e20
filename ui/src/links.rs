//! Web links in players' text. One opens only after a click on a card that shows where it goes.

use egui::{Id, Label, Modal, OpenUrl, RichText, Ui};
use hobnob_net::tr;
use linkify::{LinkFinder, LinkKind};

use crate::theme;

const MAX_PER_LINE: usize = 3;
const CARD_WIDTH: f32 = 380.0;

/// A link whose site is plain to see.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Link {
    site: String,
    url: String,
}

impl Link {
    /// `None` if its site could pass for another's: by a user's name before it, or by lookalike letters.
    fn read(url: &str) -> Option<Self> {
        let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
        let site = rest.split(['/', '?', '#']).next()?;
        let is_plain = !site.is_empty()
            && site.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
        is_plain.then(|| Self { site: site.to_ascii_lowercase(), url: url.to_owned() })
    }
}

fn find(text: &str) -> Vec<Link> {
    let mut finder = LinkFinder::new();
    finder
        .kinds(&[LinkKind::Url])
        .links(text)
        .filter_map(|link| Link::read(link.as_str()))
        .take(MAX_PER_LINE)
        .collect()
}

/// A button that names a link's site, and opens the link on a click. There is none for a link that is not
/// to the web, or whose site could pass for another's.
pub fn link_button(ui: &mut Ui, url: &str) {
    let Some(Link { site, url }) = Link::read(url) else { return };
    let label = RichText::new(tr!("Open {site}", site)).color(theme::INK);
    let button = egui::Button::new(label).fill(theme::GOLD).truncate();
    if ui.add(button).on_hover_text(&url).clicked() {
        ui.open_url(OpenUrl::new_tab(url));
    }
}

fn asked() -> Id {
    Id::unique("hobnob link")
}

/// A button for each link in a line.
pub(crate) fn offer(ui: &mut Ui, text: &str) {
    for link in find(text) {
        let label =
            RichText::new(tr!("Link to {site}", site = link.site)).small().color(theme::BLUE);
        if ui.add(egui::Button::new(label).small().truncate()).clicked() {
            ui.data_mut(|data| data.insert_temp(asked(), link));
        }
    }
}

/// The card, once a link's button has been clicked.
pub(crate) fn confirm(ui: &Ui) {
    let Some(Link { site, url }) = ui.data(|data| data.get_temp(asked())) else { return };
    let shown = Modal::new(asked()).frame(theme::card().fill(theme::PANEL)).show(ui, |ui| {
        ui.set_width(CARD_WIDTH.min(ui.content_rect().width() - 50.0));
        ui.label(tr!("This link from another player goes to"));
        ui.add(Label::new(RichText::new(site).heading().color(theme::GOLD)).wrap());
        ui.add(Label::new(RichText::new(&url).small().weak()).wrap());
        ui.horizontal(|ui| {
            let opens = ui.button(tr!("Open in the browser")).clicked();
            if opens {
                ui.open_url(OpenUrl::new_tab(&url));
            }
            ui.button(tr!("Cancel")).clicked() || opens
        })
        .inner
    });
    if shown.inner || shown.should_close() {
        ui.data_mut(|data| data.remove::<Link>(asked()));
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_web_links_with_a_plain_site_are_offered() {
        let sites = |text| Vec::from_iter(super::find(text).into_iter().map(|link| link.site));
        assert_eq!(
            sites("see (https://A.example/x?y=@z), or http://b.example:80."),
            ["a.example", "b.example:80"]
        );
        for bad in [
            "file:///etc/passwd",
            "javascript://x.example/%0a1",
            "https://bank.example@evil.example",
            "https://bаnk.example",
        ] {
            assert_eq!(sites(bad), [""; 0], "{bad}");
        }
    }
}
