//! Reads `.tmj`, `.tsj` and `.tj` into the nodes that their XML would give.

use serde_json::Value;

use super::node::Node;

/// `tag` is what the file should hold; old versions of Tiled don't say.
pub fn parse(text: &str, tag: &str) -> Result<Node, String> {
    let root: Value = serde_json::from_str(text)
        .map_err(|error| format!("the JSON is damaged ({error}); save it again from Tiled"))?;
    Ok(convert(root["type"].as_str().unwrap_or(tag), &root))
}

fn convert(tag: &str, object: &Value) -> Node {
    let mut node = Node::new(tag);
    for (key, value) in object.as_object().into_iter().flatten() {
        let each = |tag| items(value).map(move |item| convert(tag, item));
        let list = |tag, children| Node { children, ..Node::new(tag) };
        match (key.as_str(), value) {
            ("layers", _) => node.children.extend(items(value).map(layer)),
            ("tilesets", _) => node.children.extend(each("tileset")),
            ("objects", _) => node.children.extend(each("object")),
            ("tiles", Value::Array(_)) => node.children.extend(each("tile")),
            // Until Tiled 1.2, tiles and properties were keyed by ID and by name.
            ("tiles", Value::Object(tiles)) => {
                node.children
                    .extend(tiles.iter().map(|(id, tile)| convert("tile", tile).with("id", id)));
            }
            ("tileproperties", Value::Object(tiles)) => {
                let tile = |(id, own)| list("tile", vec![properties(own)]).with("id", id);
                node.children.extend(tiles.iter().map(tile));
            }
            ("properties", _) => node.children.push(properties(value)),
            ("animation", _) => node.children.push(list("animation", each("frame").collect())),
            ("data", _) if tag == "chunk" => node.text = cell_text(value),
            ("data", _) if object.get("chunks").is_some() => {}
            ("data" | "chunks", _) => node.children.push(data(object)),
            ("image", Value::String(source)) => node.children.push(image(object, source)),
            ("polygon" | "polyline", _) => {
                let points = items(value).map(|point| format!("{},{} ", point["x"], point["y"]));
                node.children.push(Node::new(key).with("points", points.collect::<String>()));
            }
            ("ellipse" | "point" | "capsule", Value::Bool(true)) => {
                node.children.push(Node::new(key))
            }
            (_, Value::Object(_)) => node.children.push(convert(key, value)),
            _ => node.attributes.push((key.clone(), scalar(value))),
        }
    }
    node
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

fn layer(object: &Value) -> Node {
    let kind = object["type"].as_str().filter(|&kind| kind != "tilelayer");
    convert(kind.unwrap_or("layer"), object)
}

fn properties(value: &Value) -> Node {
    let property =
        |name: &str, value| Node::new("property").with("name", name).with("value", scalar(value));
    let children = match value {
        Value::Object(named) => named.iter().map(|(name, value)| property(name, value)).collect(),
        _ => items(value).map(|item| property(&scalar(&item["name"]), &item["value"])).collect(),
    };
    Node { children, ..Node::new("properties") }
}

fn image(owner: &Value, source: &str) -> Node {
    Node::new("image")
        .with("source", source)
        .with("trans", scalar(&owner["transparentcolor"]))
        .with("width", scalar(&owner["imagewidth"]))
}

fn data(layer: &Value) -> Node {
    let children = items(&layer["chunks"]).map(|chunk| convert("chunk", chunk)).collect();
    Node { children, text: cell_text(&layer["data"]), ..Node::new("data") }
        .with("encoding", scalar(&layer["encoding"]))
        .with("compression", scalar(&layer["compression"]))
}

fn cell_text(data: &Value) -> String {
    match data {
        Value::Array(_) => data.to_string().replace(['[', ']'], ""),
        _ => scalar(data),
    }
}
