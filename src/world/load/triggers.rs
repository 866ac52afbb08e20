//! WorkAdventure's properties that act where a player stands, and the parts of a map that have them.

use std::collections::BTreeMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::node::{Node, caption, printable};
use crate::world::Rect;
use crate::world::limits::{REGIONS, URL_BYTES};

const SCRIPTS: &str = "scripts (script, zone, variables)";
const CALLS: &str = "video calls (jitsiRoom, bbbMeeting, megaphones)";
const EMBEDDED: &str = "websites drawn on the map (class website)";
const REMOTE_EXITS: &str = "remote exits (an exitUrl that is not a file beside the map)";
const LOCAL_PAGES: &str = "pages that are not on the web (an openWebsite without https://)";

/// What a layer, a tile, an object or a map says.
#[derive(Clone, Default)]
pub struct Triggers {
    pub exit: Option<Purpose>,
    pub website: Option<Purpose>,
    /// On a tile, the name of an entry point. On an area, whether it is one.
    pub start: Option<String>,
    pub unsupported: Vec<&'static str>,
}

impl Triggers {
    pub fn of(node: Node) -> Self {
        let mut own = Self::default();
        own.unsupported.extend(match node.class().as_deref() {
            Some("website") => Some(EMBEDDED),
            Some("variable") => Some(SCRIPTS),
            _ => None,
        });
        for (name, value) in node.properties().filter(|(_, value)| !["", "false"].contains(value)) {
            let mut lacks = |feature| {
                if !own.unsupported.contains(&feature) {
                    own.unsupported.push(feature);
                }
            };
            match name.as_str() {
                "exiturl" | "exitsceneurl" => own.exit = own.exit.or_else(|| Some(exit(value))),
                "openwebsite" | "opentab" => {
                    own.website = own.website.or_else(|| Some(website(value)))
                }
                "start" => own.start = own.start.or_else(|| Some(caption(value))),
                "script" | "zone" => lacks(SCRIPTS),
                "jitsiroom" | "bbbmeeting" | "speakermegaphone" | "listenermegaphone" => {
                    lacks(CALLS)
                }
                "playaudio" | "playaudioloop" => lacks("a map's own sounds (playAudio)"),
                "silent" => lacks("silent zones (silent)"),
                "focusable" => lacks("camera zones (focusable)"),
                _ => {}
            }
        }
        own
    }

    pub fn or(self, other: &Self) -> Self {
        let mut unsupported = [self.unsupported, other.unsupported.clone()].concat();
        unsupported.sort_unstable();
        unsupported.dedup();
        Self {
            exit: self.exit.or(other.exit.clone()),
            website: self.website.or(other.website.clone()),
            start: self.start.or(other.start.clone()),
            unsupported,
        }
    }

    /// `entries` names the entry points that are here too.
    pub fn purposes(&self, entries: impl IntoIterator<Item = Purpose>) -> Vec<Purpose> {
        let own = [self.exit.clone(), self.website.clone()];
        let unsupported = self.unsupported.iter().copied().map(Purpose::Unsupported);
        own.into_iter().flatten().chain(entries).chain(unsupported).collect()
    }
}

fn exit(url: &str) -> Purpose {
    Destination::of(url).map_or(Purpose::Unsupported(REMOTE_EXITS), |to| Purpose::Exit(to.into()))
}

fn website(url: &str) -> Purpose {
    if is_web_page(url) {
        Purpose::Website(printable(url).into())
    } else {
        Purpose::Unsupported(LOCAL_PAGES)
    }
}

pub fn is_web_page(url: &str) -> bool {
    url.len() <= URL_BYTES && (url.starts_with("https://") || url.starts_with("http://"))
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Entry(Marker, String),
    Exit(Arc<Destination>),
    Website(Arc<str>),
    Unsupported(&'static str),
}

/// What marks an entry point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Marker {
    Area,
    Layer,
    Tile,
}

impl Marker {
    pub fn named(self, name: &str) -> Purpose {
        Purpose::Entry(self, entry_name(name))
    }
}

/// A layer in a group may be named with its groups before it.
pub fn entry_name(name: &str) -> String {
    caption(name.rsplit('/').next().unwrap_or_default()).to_lowercase()
}

/// Where an exit leads.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Destination {
    /// `None` for this map.
    pub map: Option<String>,
    pub entry: Option<String>,
}

impl Destination {
    /// `None` if it is on a server.
    pub fn of(url: &str) -> Option<Self> {
        /// Another host, or one of WorkAdventure's own kinds of room.
        const REMOTE: [&str; 6] = ["//", "/_/", "/@/", "/~", "\\", "~"];
        let (address, fragment) = url.split_once('#').unwrap_or((url, ""));
        let path = address.split('?').next().unwrap_or_default();
        if url.len() > URL_BYTES
            || path.contains("://")
            || REMOTE.iter().any(|it| path.starts_with(it))
        {
            return None;
        }
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let entry = fragment.split('&').find(|part| !part.is_empty() && !part.contains('='));
        let map = (!path.is_empty()).then(|| decoded(path));
        Some(Self {
            map,
            entry: entry.map(|name| entry_name(&decoded(name))).filter(|name| !name.is_empty()),
        })
    }
}

impl std::fmt::Display for Destination {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.map.as_deref().unwrap_or_default())?;
        self.entry.iter().try_for_each(|entry| write!(f, "#{entry}"))
    }
}

/// The parts of a map that have a purpose, each as a few rectangles.
#[derive(Default)]
pub struct Regions {
    areas: BTreeMap<Purpose, Vec<Rect>>,
    count: usize,
}

impl Regions {
    /// Give it a layer's tiles row by row.
    pub fn add(&mut self, purposes: &[Purpose], area: Rect) {
        for purpose in purposes {
            if let Purpose::Unsupported(_) = purpose {
                // It is only warned of, so it takes none of the limit.
                self.areas.entry(purpose.clone()).or_default();
                continue;
            }
            let last = self.areas.get_mut(purpose).and_then(|areas| areas.last_mut());
            match last.filter(|it| (it.right(), it.y, it.height) == (area.x, area.y, area.height)) {
                Some(run) => *run = run.union(area),
                None if self.count == REGIONS => {}
                None => {
                    self.count += 1;
                    self.areas.entry(purpose.clone()).or_default().push(area);
                }
            }
        }
    }

    pub fn is_full(&self) -> bool {
        self.count == REGIONS
    }

    /// Joins runs that lie one under another.
    pub fn finish(mut self) -> BTreeMap<Purpose, Vec<Rect>> {
        for areas in self.areas.values_mut() {
            areas.sort_by_key(|area| (area.x, area.width, area.y));
            areas.dedup_by(|below, above| {
                let joins =
                    (below.x, below.width) == (above.x, above.width) && below.y <= above.bottom();
                if joins {
                    *above = above.union(*below);
                }
                joins
            });
        }
        self.areas
    }
}
