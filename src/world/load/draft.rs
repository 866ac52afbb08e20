//! Reads one map file into scenery, walls and markers. Its doors lead nowhere until it is linked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::builder::{Builder, Marks};
use super::entries::Entries;
use super::finder::Mention;
use super::frame::{Frame, check_size};
use super::layers::{self, Leaf};
use super::node::{caption, printable};
use super::object::{Form, Object};
use super::reader::Reader;
use super::stock::Stock;
use super::triggers::{Purpose, Triggers};
use super::{conventions, loader::Loader, within::Within};
use crate::world::geometry::{Rect, Transform, corners};
use crate::world::limits::{AREAS, REGIONS, TALK_AREAS};
use crate::world::scenery::Scenery;
use crate::world::walls::Solids;
use crate::world::{Map, TalkArea, TalkKind};

pub struct Draft {
    pub path: PathBuf,
    pub map: Map,
    /// Every object, with the pixels that it covers.
    pub markers: Vec<(Object, Rect)>,
    pub regions: BTreeMap<Purpose, Vec<Rect>>,
    pub entries: Entries,
}

impl Draft {
    pub fn read(loader: &mut Loader, path: &Path, zone: u16) -> Result<Self, String> {
        Self::build(loader, path, zone).within(path.display())
    }

    fn build(loader: &mut Loader, path: &Path, zone: u16) -> Result<Self, String> {
        let document = loader.files.document(path, "map")?;
        let root = document.root();
        let mut frame = Frame::declared(root)?;
        loader.first_size.get_or_insert(frame.size_in_tiles());
        if root.flag("infinite") != Some(true) {
            frame.pixels()?;
        }
        let mut leaves = layers::flatten(loader, path, root)?;
        if root.flag("infinite") == Some(true) {
            let filled =
                leaves.iter().fold(Rect::default(), |all, leaf| all.union(leaf.cells.area));
            frame.tiles = if filled.area() > 0 { filled } else { frame.tiles };
            loader.first_size =
                loader.first_size.filter(|_| zone > 0).or(Some(frame.size_in_tiles()));
        }
        let bounds = frame.pixels()?;
        let canvas = leaves.iter().fold(bounds, |canvas, Leaf { style, .. }| {
            let size = [f64::from(bounds.width), f64::from(bounds.height)];
            let shift = Transform::shift(style.offset);
            canvas.union(Rect::around(&corners(size).map(|corner| shift.apply(corner))))
        });
        check_size(canvas.width.into(), canvas.height.into()).within("with its layers' offsets")?;
        loader.map_pixels.spend(bounds.area())?;

        let mut stock = Stock::default();
        let mut reader = Reader { loader, stock: &mut stock, path, depth: 0 };
        let numbering = reader.tilesets(root)?;
        let scale = conventions::apply(&mut leaves, reader.stock, &numbering, frame.tile_size);
        let solids = Solids::new(bounds.width, bounds.height);
        let mut marks = Marks::default();
        let everywhere = Triggers { exit: None, website: None, ..Triggers::of(root) };
        marks.regions.add(&everywhere.purposes([]), bounds);
        let mut builder = Builder { reader, numbering, frame, canvas, solids, marks };
        let layers = builder.layers(leaves)?;
        let (solids, Marks { objects, strolls, regions, entries }) =
            (builder.solids, builder.marks);
        if regions.is_full() {
            let limit = format!("the limit of {REGIONS} pieces");
            loader.warn(path, format!("its entries, exits and links are past {limit}"));
        }
        let regions = regions.finish();
        let scenery = Scenery { canvas, tiles: stock.tiles, layers };
        let mut painted = 0;
        scenery.visit(canvas, 0, &mut |stamp| painted += stamp.bounds().overlap(canvas).area());
        loader.painted_pixels.spend(painted)?;

        let file_name = path.file_stem().unwrap_or_default().to_string_lossy();
        let script = root.property("rules").map(|name| {
            let file = loader.find(&Mention::new(path, name));
            loader.files.script(&file).within(file.display())
        });
        let script = script.transpose()?;
        let game = root.property("game").map(|name| loader.game(path, name));
        let named =
            objects.iter().filter(|(object, _)| object.is("area") && !object.name.is_empty());
        let map = Map {
            areas: named.take(AREAS).map(|(object, area)| (object.name.clone(), *area)).collect(),
            zone,
            name: caption(root.property("name").or(root.property("mapname")).unwrap_or(&file_name)),
            file: printable(&path.display().to_string()),
            scale,
            websites: websites(loader, path, &regions),
            door_labels: Vec::new(),
            fixtures: Vec::new(),
            talk_areas: talk_areas(loader, path, &objects),
            middle: root.property("middle").map(caption),
            game: script.as_ref().map(|_| "script".into()).or(game),
            script,
            background: root.colour("backgroundcolor")?,
            scenery,
            walls: solids.finish(scale),
            doors: Vec::new(),
            spawns: Vec::new(),
            strolls,
        };
        let used = stock.used.iter().map(|used| &**used).chain([path]);
        loader.files.note_use(used.map(Path::to_owned));
        Ok(Self { path: path.into(), map, markers: objects, regions, entries })
    }
}

/// A tile whose class is `table` is only furniture.
fn talk_areas(loader: &mut Loader, path: &Path, objects: &[(Object, Rect)]) -> Vec<TalkArea> {
    let mut areas = Vec::new();
    for &(ref object, bounds) in objects.iter().filter(|(it, _)| it.cell.0 == 0) {
        let kind = match object.class.as_deref() {
            Some("table") => TalkKind::Table,
            Some("stage") => TalkKind::Stage,
            _ => continue,
        };
        if areas.len() == TALK_AREAS {
            let problem = format!("it is past the limit of {TALK_AREAS} tables and stages");
            loader.warn(path, format!("{}: {problem}", object.label()));
            break;
        }
        areas.push(TalkArea { kind, bounds, is_round: matches!(object.form, Form::Ellipse) });
    }
    areas
}

/// Warns of whatever else the regions ask for that we don't do.
fn websites(
    loader: &mut Loader,
    path: &Path,
    regions: &BTreeMap<Purpose, Vec<Rect>>,
) -> Vec<(Rect, Arc<str>)> {
    let mut websites = Vec::new();
    for (purpose, areas) in regions {
        match purpose {
            Purpose::Website(url) => websites.extend(areas.iter().map(|&area| (area, url.clone()))),
            Purpose::Unsupported(feature) => loader.warn_unsupported(path, feature),
            Purpose::Entry(..) | Purpose::Exit(_) => {}
        }
    }
    websites
}
