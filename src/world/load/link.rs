//! Follows doors from map to map, and finds the spot where each door and spawn puts a player.

use std::collections::BTreeMap;
use std::path::Path;

use super::draft::Draft;
use super::node::quoted;
use super::object::Object;
use super::{loader::Loader, within::Within};
use crate::world::limits::{self, Allowance};
use crate::world::walls::{BODY, outwards};
use crate::world::{Door, Map, Place, Rect};

/// How far outside a marker a player may be put: enough for a marker that is only near a wall.
const MARKER_LEEWAY: i32 = 5;
/// The same for a door that is another door's target, which a player must come out beside.
const DOOR_LEEWAY: i32 = 32;
/// How far from a marker's centre to look, however large the marker.
const MARKER_REACH: i32 = 512;
/// The gap between the spots tried in a map with no spawn: finer than any corridor.
const SCAN_STEP: i32 = 4;
/// How far players are spread about that spot, so that they don't stand on each other.
const DEFAULT_SPREAD: i32 = 16;

/// A door whose far side is not yet known.
struct Link {
    /// How an error names it: its file and its object.
    label: String,
    from: usize,
    door: usize,
    to: usize,
    target: Option<String>,
}

pub fn follow_doors(loader: &mut Loader, first: &Path) -> Result<Vec<Map>, Vec<String>> {
    let mut drafts = vec![Draft::read(loader, first, 0).map_err(|problem| vec![problem])?];
    let mut zones = BTreeMap::from([(loader.files.identity(first), Ok(0))]);
    let (mut links, mut problems) = (Vec::new(), Vec::new());
    let mut from = 0;
    while let Some(draft) = drafts.get_mut(from) {
        let path = draft.path.clone();
        let doors =
            add_doors(loader, draft).within(path.display()).map_err(|problem| vec![problem])?;
        if let Err(problem) = add_spawns(draft, &mut loader.wall_steps).within(path.display()) {
            problems.push(problem);
        }
        for (door, object) in doors.into_iter().enumerate() {
            let label = format!("{}: {}", path.display(), object.label());
            let to = match (&object.map, &object.target) {
                (None, None) => {
                    Err("it leads nowhere; give it a `map` or a `target` property".into())
                }
                (None, Some(_)) => Ok(from),
                (Some(other), _) => {
                    let zone = zones.entry(loader.files.identity(other));
                    zone.or_insert_with(|| add_map(loader, &mut drafts, other)).clone()
                }
            };
            match to.within(&label) {
                Ok(to) => links.push(Link { label, from, door, to, target: object.target }),
                Err(problem) => problems.push(problem),
            }
        }
        from += 1;
    }
    for link in links {
        match arrival(&drafts[link.to], link.target.as_deref(), &mut loader.wall_steps) {
            Ok(place) => drafts[link.from].map.doors[link.door].arrival = place,
            Err(problem) => problems.push(format!("{}: {problem}", link.label)),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok(drafts.into_iter().map(|draft| draft.map).collect())
}

fn add_map(loader: &mut Loader, drafts: &mut Vec<Draft>, path: &Path) -> Result<usize, String> {
    if drafts.len() == limits::MAPS {
        return Err(format!("it leads past the limit of {} maps", limits::MAPS));
    }
    drafts.push(Draft::read(loader, path, drafts.len() as u16).within("it leads nowhere")?);
    Ok(drafts.len() - 1)
}

/// The feet of every body that touches `area`, so that a door drawn on a wall still opens.
fn touching(area: Rect) -> Rect {
    let (width, height) = (area.width + BODY.width + 1, area.height + BODY.height + 1);
    Rect::new(area.x - BODY.right(), area.y - BODY.bottom(), width, height)
}

fn add_doors(loader: &mut Loader, draft: &mut Draft) -> Result<Vec<Object>, String> {
    let mut objects = Vec::new();
    for (object, area) in &draft.markers {
        if !object.is("door") {
            if object.target.is_some() || object.map.is_some() {
                let label = object.label();
                loader.warn(
                    &draft.path,
                    format!("{label}: to make it a door, set its class to door"),
                );
            }
            continue;
        }
        if objects.len() == limits::DOORS {
            return Err(format!(
                "{}: it is past the limit of {} doors",
                object.label(),
                limits::DOORS
            ));
        }
        let area = touching(*area);
        if spot_near(area, 0, &mut loader.wall_steps, 1, |x, y| draft.map.is_free(x, y))?.is_none()
        {
            loader.warn(
                &draft.path,
                format!("{}: it is inside a wall, out of reach", object.label()),
            );
        }
        draft.map.doors.push(Door { area, arrival: Place::default() });
        objects.push(object.clone());
    }
    Ok(objects)
}

fn add_spawns(draft: &mut Draft, work: &mut Allowance) -> Result<(), String> {
    let map = &mut draft.map;
    for (object, area) in &draft.markers {
        if object.is("spawn")
            || (object.class.is_none() && object.name.eq_ignore_ascii_case("spawn"))
        {
            let spot = open_spot(map, *area, MARKER_LEEWAY, work).within(object.label())?;
            map.spawns.push((*area, spot));
        }
    }
    if map.spawns.is_empty() {
        let (x, y) = most_central_spot(map, work)?;
        map.spawns.push((Rect::new(x, y, 1, 1).grown(DEFAULT_SPREAD, DEFAULT_SPREAD), (x, y)));
    }
    Ok(())
}

fn most_central_spot(map: &Map, work: &mut Allowance) -> Result<(i32, i32), String> {
    let bounds = map.bounds();
    let (middle_x, middle_y) = bounds.centre();
    let mut spots = outwards((0, 0), (bounds.width + bounds.height) / SCAN_STEP / 2 + 1)
        .map(|(x, y)| (middle_x + x * SCAN_STEP, middle_y + y * SCAN_STEP));
    first_fitting(&mut spots, work, map.doors.len(), |x, y| map.is_open(x, y))?
        .ok_or("there is nowhere to stand: it is all walls; add a spawn on open ground".into())
}

fn arrival(draft: &Draft, target: Option<&str>, work: &mut Allowance) -> Result<Place, String> {
    let Draft { map, path, markers } = draft;
    let (x, y) = match target {
        // With no spawn there is already an error, so any spot will do.
        None => map.spawns.first().map_or((0, 0), |&(_, spot)| spot),
        Some(target) => {
            work.spend(markers.len() as u64)?;
            let by_name = markers.iter().find(|(object, _)| object.name == target);
            let id = target.parse().ok();
            let by_id = || markers.iter().find(|(object, _)| id.is_some() && object.id == id);
            let (object, area) = by_name.or_else(by_id).ok_or_else(|| {
                format!(
                    "it leads nowhere: {} has no object named {}",
                    path.display(),
                    quoted(target)
                )
            })?;
            let label = format!("its target, {} in {}", object.label(), path.display());
            // The target may well be the door back, and then the player comes out beside it.
            let (x, y) = area.centre();
            match map.door_at(x, y) {
                Some(door) => open_spot(map, door.area, DOOR_LEEWAY, work),
                None => open_spot(map, *area, MARKER_LEEWAY, work),
            }
            .within(label)?
        }
    };
    Ok(Place { zone: map.zone, x, y })
}

fn open_spot(
    map: &Map,
    area: Rect,
    leeway: i32,
    work: &mut Allowance,
) -> Result<(i32, i32), String> {
    spot_near(area, leeway, work, map.doors.len(), |x, y| map.is_open(x, y))?
        .ok_or("it is in a wall, in a door or off the map; move it to open ground".into())
}

/// The fitting spot nearest to the centre of `area`, and at most `leeway` outside it.
fn spot_near(
    area: Rect,
    leeway: i32,
    work: &mut Allowance,
    cost: usize,
    fits: impl Fn(i32, i32) -> bool,
) -> Result<Option<(i32, i32)>, String> {
    let reach = (area.width / 2 + area.height / 2).min(MARKER_REACH) + leeway;
    let allowed = area.grown(leeway, leeway);
    let mut spots = outwards(area.centre(), reach);
    first_fitting(&mut spots, work, cost, |x, y| allowed.contains(x, y) && fits(x, y))
}

/// `cost` is the number of doors that `fits` may look at.
fn first_fitting(
    spots: &mut dyn Iterator<Item = (i32, i32)>,
    work: &mut Allowance,
    cost: usize,
    fits: impl Fn(i32, i32) -> bool,
) -> Result<Option<(i32, i32)>, String> {
    for (x, y) in spots {
        work.spend(1 + cost as u64)?;
        if fits(x, y) {
            return Ok(Some((x, y)));
        }
    }
    Ok(None)
}
