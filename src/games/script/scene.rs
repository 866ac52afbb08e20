//! What a script shows one player. The interface's own Lua has counted and checked all of it.

use ciborium::Value as Data;
use serde::{Deserialize, Serialize};

/// A player as a script knows it: 1 for the first who came, and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat(pub u16);

impl Seat {
    pub fn at(index: usize) -> Self {
        Self(index as u16 + 1)
    }

    pub fn index(self) -> usize {
        usize::from(self.0).wrapping_sub(1)
    }
}

/// Red, green and blue, from the high bits to the low.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rgb(pub u32);

/// Seconds since the game began.
pub type Seconds = f64;
pub type Point = [f32; 2];

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Scene {
    /// What the script's `view` gave.
    pub view: Option<Data>,
    pub banner: Option<String>,
    pub ends: Option<Seconds>,
    pub backdrop: Option<Rgb>,
    pub has_scores: bool,
    pub widgets: Vec<Widget>,
    /// On the map.
    pub shapes: Vec<Shape>,
    pub guide: Option<Point>,
    /// By seat.
    pub looks: Vec<Look>,
    pub album: Option<Vec<Vec<Card>>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct Look {
    pub ring: Option<Rgb>,
    pub caption: Option<String>,
    pub is_hidden: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Widget {
    Heading(String),
    Text(String),
    Card(Card),
    Button { label: String, action: String, value: Option<Data> },
    Field { action: String, hint: String },
    Paper { action: String },
    Canvas { size: Point, shapes: Vec<Shape>, action: Option<String> },
}

#[derive(Debug, Clone, Deserialize)]
pub struct Card {
    pub content: Content,
    pub by: Option<Seat>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    /// By its place among the match's pictures.
    Picture(u64),
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Rect { at: Point, size: Point, color: Rgb },
    Circle { at: Point, radius: f32, color: Rgb },
    Line { from: Point, to: Point, color: Rgb },
    Label { text: String, at: Point, color: Rgb },
    Sprite { rows: Vec<String>, at: Point, color: Rgb, size: f32 },
    Figure { of: Seat, at: Point },
}

/// What a player gives for a widget. `P` is a picture.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer<P> {
    /// What the button said, and which of those that say so it was. The rest of a scene may have changed meanwhile.
    Press {
        nth: usize,
        label: String,
    },
    Text(String),
    Picture(P),
    Tap(Point),
}

impl Scene {
    /// The buttons for an action: each one's label and value.
    pub fn buttons<'a>(
        &'a self,
        wanted: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Option<Data>)> {
        self.widgets.iter().filter_map(move |widget| match widget {
            Widget::Button { label, action, value } if action == wanted => {
                Some((label.as_str(), value))
            }
            _ => None,
        })
    }

    /// How to press the widget in this place, if it is a button.
    pub fn press<P>(&self, place: usize) -> Option<(String, Answer<P>)> {
        let Widget::Button { label, action, .. } = self.widgets.get(place)? else { return None };
        let is_alike = |it: &&Widget| matches!(it, Widget::Button { action: other, label: same, .. } if other == action && same == label);
        let nth = self.widgets[..place].iter().filter(is_alike).count();
        Some((action.clone(), Answer::Press { nth, label: label.clone() }))
    }
}
