//! Reads `.tmx`, `.tsx` and `.tx` into a tree.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::tree::Tree;
use crate::world::limits::{NESTING, XML_NODES};

/// Attributes on one element. Tiled writes about twenty, and the parser compares every pair.
const ATTRIBUTES: usize = 128;
/// Namespace prefixes in one file. Tiled writes one at most, and the parser copies them all for
/// each element that declares one.
const PREFIXES: usize = 16;

pub fn parse(text: &str) -> Result<Tree, String> {
    // Tiled once wrote a DOCTYPE. Dropping it also leaves a file no way to define entities.
    let text: Cow<'_, str> = match text.split_once("<!DOCTYPE") {
        Some((before, after)) => {
            [before, after.split_once('>').unwrap_or_default().1].concat().into()
        }
        None => text.into(),
    };
    check_shape(&text)?;
    let options = roxmltree::ParsingOptions { nodes_limit: XML_NODES, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(&text, options).map_err(explain)?;
    let mut tree = Tree::default();
    convert(document.root_element(), &mut tree);
    Ok(tree)
}

fn explain(error: roxmltree::Error) -> String {
    match error {
        roxmltree::Error::NodesLimitReached => format!(
            "the XML is past the limit of {XML_NODES} nodes; in the map's properties in Tiled, \
             set the tile layer format to CSV"
        ),
        roxmltree::Error::NamespacesLimitReached => too_many_namespaces(),
        _ => format!("the XML is damaged ({error}); save it again from Tiled"),
    }
}

fn too_many_namespaces() -> String {
    format!("the XML is past the limit of {PREFIXES} namespaces; save it again from Tiled")
}

/// Refuses what would overflow the parser's stack, stall it or fill the memory.
fn check_shape(mut rest: &str) -> Result<(), String> {
    let (mut depth, mut prefixes) = (0_usize, BTreeSet::new());
    while let Some((_, tag)) = rest.split_once('<') {
        let skipped = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")]
            .into_iter()
            .find_map(|(start, end)| Some(tag.strip_prefix(start)?.split_once(end)));
        if let Some(parts) = skipped {
            rest = parts.unwrap_or_default().1;
            continue;
        }
        let (mut quote, mut attributes) = (None, 0);
        let end = tag.bytes().position(|byte| {
            if quote == Some(byte) {
                quote = None;
            } else if quote.is_none() && matches!(byte, b'"' | b'\'') {
                (quote, attributes) = (Some(byte), attributes + 1);
            }
            quote.is_none() && byte == b'>'
        });
        let (inside, after) = tag.split_at(end.unwrap_or(tag.len()));
        if inside.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !inside.ends_with('/') {
            depth += 1;
        }
        if depth > NESTING {
            return Err(format!(
                "elements are nested past the limit of {NESTING}; use fewer groups"
            ));
        }
        if attributes > ATTRIBUTES {
            return Err(format!("an element is past the limit of {ATTRIBUTES} attributes"));
        }
        for declaration in inside.split("xmlns:").skip(1) {
            prefixes.extend(declaration.split_once('=').map(|(prefix, _)| prefix.trim_end()));
            if prefixes.len() > PREFIXES {
                return Err(too_many_namespaces());
            }
        }
        rest = after;
    }
    Ok(())
}

fn convert(element: roxmltree::Node, tree: &mut Tree) {
    let tag = element.tag_name().name();
    let mark = tree.open(tag);
    element.attributes().for_each(|own| tree.attribute(own.name(), own.value()));
    let holds_cells = tag == "data" || tag == "chunk";
    let mut text = String::new();
    for child in element.children() {
        if child.is_text() {
            text.push_str(child.text().unwrap_or_default());
        } else if holds_cells && child.has_tag_name("tile") {
            // As CSV, cells are read by the same code in every format.
            text.extend([child.attribute("gid").unwrap_or("0"), ","]);
        } else if child.is_element() {
            convert(child, tree);
        }
    }
    tree.content(&text);
    tree.close(mark);
}
