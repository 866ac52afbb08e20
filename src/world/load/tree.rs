//! Holds a parsed file as one list and one string. A file may have millions of parts, so no part
//! gets an allocation of its own, and the whole stays within a few times the file's size.

use std::collections::BTreeMap;
use std::rc::Rc;

/// For each class of a Tiled project, the defaults of its properties. All names are in lower case.
pub type Classes = BTreeMap<String, BTreeMap<String, String>>;

/// The attribute that holds an element's text. No attribute in XML can have this name.
const TEXT: &str = "#text";

/// Offsets fit in 32 bits because files are limited.
#[derive(Clone, Copy)]
enum Entry {
    /// The next `inside` entries belong to it.
    Element { start: u32, tag_bytes: u8, inside: u32 },
    /// Its value follows its name in the string.
    Attribute { start: u32, name_bytes: u8, value_bytes: u32 },
}

/// Elements in the order of the file, each followed by all that is inside it.
#[derive(Default)]
pub struct Tree {
    entries: Vec<Entry>,
    text: String,
    classes: Rc<Classes>,
}

/// An element's place in a tree that is being built.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Tree {
    /// Begins an element. All that is added until it is closed goes inside it.
    pub fn open(&mut self, tag: &str) -> Mark {
        let (start, tag_bytes) = self.add_name(tag);
        self.entries.push(Entry::Element { start, tag_bytes, inside: 0 });
        Mark(self.entries.len() - 1)
    }

    pub fn close(&mut self, Mark(at): Mark) {
        let count = (self.entries.len() - at - 1) as u32;
        if let Entry::Element { inside, .. } = &mut self.entries[at] {
            *inside = count;
        }
    }

    /// Adds an element that has only attributes.
    pub fn leaf(&mut self, tag: &str, attributes: &[(&str, &str)]) {
        let leaf = self.open(tag);
        attributes.iter().for_each(|(name, value)| self.attribute(name, value));
        self.close(leaf);
    }

    /// Opens again a child of the open element, which moves behind its later siblings.
    pub fn reopen(&mut self, Mark(at): Mark) -> Mark {
        let length = self.entries[at].length();
        self.entries[at..].rotate_left(length);
        Mark(self.entries.len() - length)
    }

    pub fn rename(&mut self, Mark(at): Mark, tag: &str) {
        let name = self.add_name(tag);
        if let Entry::Element { start, tag_bytes, .. } = &mut self.entries[at] {
            (*start, *tag_bytes) = name;
        }
    }

    pub fn attribute(&mut self, name: &str, value: &str) {
        let (start, name_bytes) = self.add_name(name);
        self.text.push_str(value);
        self.entries.push(Entry::Attribute { start, name_bytes, value_bytes: value.len() as u32 });
    }

    /// Sets the text of the open element.
    pub fn content(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.attribute(TEXT, text);
        }
    }

    /// The first element, which every parser adds.
    pub fn root(&self) -> Node<'_> {
        Node { entries: &self.entries, text: &self.text, classes: &self.classes }
    }

    pub fn with_classes(self, classes: Rc<Classes>) -> Self {
        Self { classes, ..self }
    }

    /// Ends the string with a name. Those that Tiled uses are far too short to be cut.
    fn add_name(&mut self, name: &str) -> (u32, u8) {
        let name = &name[..name.floor_char_boundary(u8::MAX.into())];
        // A run of empty elements shares one tag.
        if !self.text.ends_with(name) {
            self.text.push_str(name);
        }
        ((self.text.len() - name.len()) as u32, name.len() as u8)
    }
}

impl Entry {
    /// How many entries it takes up, itself included.
    fn length(self) -> usize {
        match self {
            Self::Element { inside, .. } => 1 + inside as usize,
            Self::Attribute { .. } => 1,
        }
    }
}

/// An element of a tree. Looking for anything in it takes a step for each of its children.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// Its own entry, and those inside it.
    entries: &'a [Entry],
    text: &'a str,
    classes: &'a Classes,
}

impl<'a> Node<'a> {
    pub fn classes(self) -> &'a Classes {
        self.classes
    }

    pub fn tag(self) -> &'a str {
        self.name_and_value().0
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(|part| part.is_element())
    }

    /// An attribute as the file has it. Of two with one name the later counts, as is usual in JSON.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let attributes = self.parts().filter(|part| !part.is_element()).map(Self::name_and_value);
        attributes.filter(|&(own, _)| own == name).last().map(|(_, value)| value)
    }

    pub fn text(self) -> &'a str {
        self.attribute(TEXT).unwrap_or_default()
    }

    /// Its attributes and its children.
    fn parts(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.entries[1..];
        std::iter::from_fn(move || {
            let entries;
            (entries, rest) = rest.split_at(rest.first()?.length());
            Some(Self { entries, ..self })
        })
    }

    fn is_element(self) -> bool {
        matches!(self.entries[0], Entry::Element { .. })
    }

    fn name_and_value(self) -> (&'a str, &'a str) {
        let (start, name_bytes, value_bytes) = match self.entries[0] {
            Entry::Element { start, tag_bytes, .. } => (start, tag_bytes, 0),
            Entry::Attribute { start, name_bytes, value_bytes } => (start, name_bytes, value_bytes),
        };
        let (name, rest) = self.text[start as usize..].split_at(name_bytes.into());
        (name, &rest[..value_bytes as usize])
    }
}
