//! Finds the Tiled project that a map belongs to, and reads the defaults of its classes.

use std::path::{Path, PathBuf};

use super::finder::{Mention, tidy};
use super::loader::Loader;
use super::node::DEFAULTED;
use super::tree::{Classes, Node};

/// How many folders above a map its project may be.
const LEVELS: usize = 8;

pub fn classes(loader: &mut Loader, map: &Path) -> Classes {
    let whole = loader.files.finder.identity(map);
    for (level, folder) in whole.ancestors().skip(1).take(LEVELS).enumerate() {
        let names = loader.files.finder.list(folder).into_iter().flatten();
        let names = names.filter(|(name, _)| name.ends_with(".tiled-project"));
        for path in Vec::from_iter(names.map(|(_, name)| folder.join(name))) {
            match loader.files.document(&path, "project") {
                Ok(tree) if level == 0 || covers(tree.root(), &path, &whole) => {
                    return read(tree.root());
                }
                Ok(_) => {}
                Err(problem) => {
                    loader.warn(&path, format_args!("{problem}; its classes are not used"))
                }
            }
        }
    }
    Classes::new()
}

fn covers(project: Node, path: &Path, map: &Path) -> bool {
    let folders = project.attribute("folders").unwrap_or_default().lines();
    let whole = |name: &str| -> PathBuf { Mention::new(path, name).literal() };
    folders.map(whole).any(|folder| tidy(map).starts_with(folder))
}

fn read(project: Node) -> Classes {
    let defaults = |class: Node| {
        let known = class.properties().filter(|(name, _)| DEFAULTED.contains(&name.as_str()));
        let members = known.map(|(name, value)| (name, value.to_owned()));
        Some((class.get("name")?.to_lowercase(), members.collect()))
    };
    let mut classes: Classes = project.all("class").filter_map(defaults).collect();
    classes.retain(|_, members| !members.is_empty());
    classes
}
