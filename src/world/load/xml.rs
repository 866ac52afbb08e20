//! Reads `.tmx`, `.tsx` and `.tx` into nodes.

use super::node::Node;
use crate::world::limits::{NESTING, XML_NODES};

/// Attributes on one element. Tiled writes about twenty, and the parser compares every pair.
const ATTRIBUTES: usize = 128;

pub fn parse(text: &str) -> Result<Node, String> {
    // Tiled once wrote a DOCTYPE. Dropping it also leaves a file no way to define entities.
    let text = match text.split_once("<!DOCTYPE") {
        Some((before, after)) => [before, after.split_once('>').unwrap_or_default().1].concat(),
        None => text.into(),
    };
    check_shape(&text)?;
    let options = roxmltree::ParsingOptions { nodes_limit: XML_NODES, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(&text, options)
        .map_err(|error| format!("the XML is damaged ({error}); save it again from Tiled"))?;
    Ok(convert(document.root_element()))
}

/// Refuses what would overflow the parser's stack, or stall it.
fn check_shape(mut rest: &str) -> Result<(), String> {
    let mut depth = 0_usize;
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
        rest = after;
    }
    Ok(())
}

fn convert(element: roxmltree::Node) -> Node {
    let mut node = Node::new(element.tag_name().name());
    node.attributes =
        element.attributes().map(|own| (own.name().into(), own.value().into())).collect();
    let holds_cells = node.tag == "data" || node.tag == "chunk";
    for child in element.children() {
        if child.is_text() {
            node.text.push_str(child.text().unwrap_or_default());
        } else if holds_cells && child.has_tag_name("tile") {
            // As CSV, a cell takes a few bytes instead of a node.
            node.text.extend([child.attribute("gid").unwrap_or("0"), ","]);
        } else if child.is_element() {
            node.children.push(convert(child));
        }
    }
    node
}
