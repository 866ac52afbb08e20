//! Writes a map, a tileset or a template anew for guests, with only what is needed to draw and play it.
//! Each name of a file becomes a number, and notes, unknown properties and editors' settings stay behind.

use std::collections::BTreeSet;
use std::fmt::Write;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::node::{DEFAULTED, Node};
use super::triggers::{Destination, entry_name, is_web_page};
use super::{cells, conventions, pixels};

/// Stands for a name that leads nowhere, or to something that hobnob does not use.
const NOWHERE: &str = "~";

/// What guests are to make of the name of a file.
pub enum Named {
    /// This, which the index leads to a file, unless that is missing here too.
    As(String),
    /// The file is there, and nothing uses it.
    Unused,
}

const STYLE: &str = "class type offsetx offsety x y width height tintcolor opacity visible \
    draworder repeatx repeaty";

/// The attributes and the children that the loader reads in an element.
fn grammar(tag: &str) -> [&'static str; 2] {
    match tag {
        "map" => [
            "orientation width height tilewidth tileheight infinite renderorder backgroundcolor class type",
            "properties tileset layer objectgroup imagelayer group",
        ],
        "template" => ["", "tileset object"],
        "tileset" => [
            "firstgid tilewidth tileheight margin spacing objectalignment tilerendersize fillmode",
            "image tileoffset tile",
        ],
        "tile" => ["id x y width height class type", "properties image objectgroup animation"],
        "animation" => ["", "frame"],
        "frame" => ["tileid duration", ""],
        "tileoffset" => ["x y", ""],
        "image" => ["trans", ""],
        "layer" => [STYLE, "properties data"],
        "objectgroup" => [STYLE, "properties object"],
        "imagelayer" => [STYLE, "properties image"],
        "group" => [STYLE, "properties layer objectgroup imagelayer group"],
        "data" => ["encoding compression", "chunk"],
        "chunk" => ["x y width height", ""],
        "object" => [
            "id name class type x y width height rotation opacity visible gid",
            "properties ellipse capsule polygon polyline",
        ],
        "polygon" | "polyline" => ["points", ""],
        _ => ["", ""],
    }
}

pub struct Rewriter<'a> {
    xml: String,
    /// For a name by which this document uses a file.
    file: &'a dyn Fn(&str) -> Named,
    /// For the name of a map, whichever document it counts from.
    map: &'a dyn Fn(&str) -> Option<String>,
    named_entries: &'a BTreeSet<String>,
}

impl<'a> Rewriter<'a> {
    pub fn rewrite(
        root: Node,
        file: &'a dyn Fn(&str) -> Named,
        map: &'a dyn Fn(&str) -> Option<String>,
        named_entries: &'a BTreeSet<String>,
    ) -> String {
        let mut rewriter = Self { xml: String::new(), file, map, named_entries };
        rewriter.element(root);
        rewriter.xml
    }

    fn element(&mut self, node: Node) {
        let (tag, [attributes, children]) = (node.tag(), grammar(node.tag()));
        let embedded = node.child("data").filter(|_| tag == "image");
        let link = if tag == "object" { "template" } else { "source" };
        let is_linked = matches!(tag, "object" | "tileset" | "image") && embedded.is_none();
        let named = node.get(link).filter(|_| is_linked).map(self.file);
        if tag == "image" && matches!(named, Some(Named::Unused)) {
            return;
        }
        self.xml.extend(["<", tag]);
        for name in attributes.split_whitespace() {
            if let Some(value) = node.get(name) {
                self.attribute(name, value);
            }
        }
        if let Some(name) = node.get("name").filter(|name| self.needs_name(node, name)) {
            self.attribute("name", name);
        }
        if let Some(Named::As(name)) = &named {
            self.attribute(link, name);
        }
        self.xml.push('>');
        if let Some(data) = embedded {
            let image = pixels::bare(&cells::base64(data.text()).unwrap_or_default());
            self.xml.extend(["<data>", &data_encoding::BASE64.encode(&image), "</data>"]);
        } else if matches!(tag, "data" | "chunk") {
            self.text(node.text());
        }
        let is_child = |tag: &str| children.split(' ').any(|own| own == tag);
        if is_child("properties") {
            self.properties(node);
        }
        for child in node.children().filter(|it| it.tag() != "properties" && is_child(it.tag())) {
            self.element(child);
        }
        self.xml.extend(["</", tag, ">"]);
    }

    /// Whether this is a layer whose name means something in play.
    fn needs_name(&self, node: Node, name: &str) -> bool {
        match node.tag() {
            "layer" if self.named_entries.contains(&entry_name(name)) => true,
            "layer" | "objectgroup" | "group" => conventions::goes_by_name(node),
            _ => false,
        }
    }

    /// With the defaults of its class, since the project is not sent.
    fn properties(&mut self, node: Node) {
        let is_read = |name: &str| {
            DEFAULTED.contains(&name) || ["mapname", "middle", "rules"].contains(&name)
        };
        let mut properties = node.properties().filter(|(name, _)| is_read(name)).peekable();
        if properties.peek().is_none() {
            return;
        }
        self.xml.push_str("<properties>");
        for (name, value) in properties {
            let value = match name.as_str() {
                _ if ["", "false"].contains(&value) => Some(value.into()),
                "map" | "rules" => (self.map)(value),
                "exiturl" | "exitsceneurl" => self.exit(value),
                "openwebsite" | "opentab" if !is_web_page(value) => None,
                _ => Some(value.into()),
            };
            self.xml.push_str("<property");
            self.attribute("name", &name);
            self.attribute("value", value.as_deref().unwrap_or(NOWHERE));
            self.xml.push_str("/>");
        }
        self.xml.push_str("</properties>");
    }

    fn exit(&self, url: &str) -> Option<String> {
        let Destination { map, entry } = Destination::of(url)?;
        let map = map.map_or(Some(String::new()), |name| (self.map)(&name))?;
        Some(format!("{map}#{}", utf8_percent_encode(&entry.unwrap_or_default(), NON_ALPHANUMERIC)))
    }

    fn attribute(&mut self, name: &str, value: &str) {
        self.xml.extend([" ", name, "=\""]);
        self.text(value);
        self.xml.push('"');
    }

    fn text(&mut self, text: &str) {
        for letter in text.chars() {
            match letter {
                '<' | '>' | '&' | '"' | '\t' | '\n' | '\r' => {
                    _ = write!(self.xml, "&#{};", u32::from(letter))
                }
                // XML can't hold these, which JSON can. The loader blanks every control character alike.
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => self.xml.push('\u{80}'),
                _ => self.xml.push(letter),
            }
        }
    }
}
