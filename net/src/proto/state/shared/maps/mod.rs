//! Maps that anyone edits. An edit goes at once to all who have the map open. Digests go round, and a
//! peer whose copy differs pulls the difference, from one member at a time.

mod pull;
pub(crate) mod save;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde_bytes::ByteBuf;

use self::pull::Pull;
use self::table::{Full, KeyHash, Table};
use super::scope::{RoundRobin, Scope, check_opening, pages};
use crate::proto::context::RETRY;
use crate::proto::instant::Cooldown;
use crate::proto::limits::{MAX_FRESH_EDITS, MAX_MAP_BYTES, MAX_MAP_KEYS, MAX_PAGE};
use crate::proto::timers::Timer;
use crate::proto::wire::{KeyRange, MapDigest, MapEntry, MapPage, MapQuery, Packet, Summary};
use crate::{DropReason, PlayerId, Progress, Refused};

const FULL: Refused = Refused::TooMany("entries in the map");

#[derive(Default)]
pub(crate) struct Maps {
    open: BTreeMap<String, Map>,
    digests: RoundRobin,
    gathering: Cooldown,
}

#[derive(Default)]
pub(crate) struct Map {
    name: String,
    table: Table,
    /// Since the game last asked, and of our own edits, since they were last sent.
    changed: BTreeSet<KeyHash>,
    unsent: BTreeSet<KeyHash>,
    watchers: BTreeMap<PlayerId, Watcher>,
    pull: Option<Pull>,
    last_source: Option<PlayerId>,
}

/// A member that has the map open.
#[derive(Default)]
struct Watcher {
    /// Its latest summary, until we have looked into it.
    announced: Option<Summary>,
    /// The last that we pulled in full. Our copy may differ for good, if it has more or is full.
    pulled: Option<Summary>,
}

impl Maps {
    pub fn open(&mut self, scope: &mut Scope<'_>, name: &str) -> Result<(), Refused> {
        if !self.open.contains_key(name) {
            check_opening(name, self.open.len(), "maps")?;
            let map = Map { name: name.into(), ..Map::default() };
            for id in scope.members() {
                map.send_digest(scope, id, true);
            }
            self.open.insert(name.into(), map);
            scope.wake_soon(Timer::Maps);
        }
        Ok(())
    }

    pub fn get(&mut self, name: &str) -> &mut Map {
        self.open.get_mut(name).expect("a map is never closed")
    }

    pub(in crate::proto) fn poll(&mut self, scope: &mut Scope<'_>) {
        if self.open.is_empty() {
            return;
        }
        let due = self.digests.due(scope, Timer::Maps);
        let has_edits = self.open.values().any(|map| !map.unsent.is_empty());
        if has_edits && scope.is_time_for_news(&mut self.gathering, Timer::Maps) {
            self.send_edits(scope);
        }
        for map in self.open.values_mut() {
            // A copy that is still mostly missing would only be compared in vain.
            let is_behind = map
                .pull
                .as_ref()
                .is_some_and(|it| it.is_bringing_more(scope.cx.now, map.summary()));
            due.into_iter().filter(|_| !is_behind).for_each(|id| map.send_digest(scope, id, false));
            map.go_on_pulling(scope);
        }
    }

    pub(super) fn send_edits(&mut self, scope: &mut Scope<'_>) {
        self.open.values_mut().for_each(|map| map.send_edits(scope));
    }

    pub(super) fn greet(&self, scope: &mut Scope<'_>, id: PlayerId) {
        self.open.values().for_each(|map| map.send_digest(scope, id, true));
    }

    pub(super) fn forget(&mut self, id: PlayerId) {
        for map in self.open.values_mut() {
            map.watchers.remove(&id);
            map.pull.take_if(|pull| pull.source() == id);
        }
    }

    pub(super) fn watcher_count(&self) -> usize {
        self.open.values().map(|map| map.watchers.len()).max().unwrap_or(0)
    }

    pub(super) fn on_digest(&mut self, scope: &mut Scope<'_>, from: PlayerId, digest: &MapDigest) {
        let Some(map) = self.open.get_mut(&digest.map) else { return };
        if digest.asks {
            map.send_digest(scope, from, false);
        }
        map.watchers.entry(from).or_default().announced = Some(digest.summary);
        map.go_on_pulling(scope);
    }

    pub(super) fn on_query(&self, scope: &mut Scope<'_>, from: PlayerId, query: MapQuery) {
        let MapQuery { map, number, range, most } = query;
        let Some(Map { table, .. }) = self.open.get(&map) else { return };
        if !scope.may_serve(from, table.work_for(range)) {
            return;
        }
        let (mut entries, mut parts) = (Vec::new(), Vec::new());
        if table.summary(range).1 <= most.into() || range.0 == KeyRange::MAX_DIGITS {
            let mut pages = pages(table.entries(range).cloned(), MapEntry::size, MAX_PAGE);
            entries = pages.next().unwrap_or_default();
        } else {
            parts.extend((0..KeyRange::PARTS).map(|digit| table.summary(range.part(digit))));
        }
        if scope.may_serve(from, entries.iter().map(MapEntry::size).sum()) {
            let page = MapPage { map, number: Some(number), entries, parts };
            scope.send_bulk(from, Packet::MapPage(page));
        }
    }

    pub(super) fn on_page(&mut self, scope: &mut Scope<'_>, from: PlayerId, page: MapPage) {
        let Some(map) = self.open.get_mut(&page.map) else { return };
        let mut has_gained = false;
        for entry in page.entries {
            match map.merge(entry) {
                Ok(won) => has_gained |= won.is_some(),
                Err(Full) => scope.cx.discard(from, DropReason::TableFull),
            }
        }
        let pull = map.pull.as_mut().filter(|pull| pull.source() == from);
        if let Some((pull, number)) = pull.zip(page.number) {
            pull.on_page(scope.cx.now, &map.table, number, &page.parts, has_gained);
            map.go_on_pulling(scope);
        }
    }
}

impl Map {
    pub fn value(&self, key: &[u8]) -> Option<&[u8]> {
        Some(self.table.get(KeyHash::of(key))?.2.as_ref()?)
    }

    /// Removed keys too.
    pub fn entries(&self) -> impl Iterator<Item = &MapEntry> {
        self.table.entries(KeyRange::default())
    }

    pub fn take_changes(&mut self) -> impl Iterator<Item = &MapEntry> {
        std::mem::take(&mut self.changed).into_iter().filter_map(|hash| self.table.get(hash))
    }

    pub fn progress(&self) -> Option<Progress> {
        self.pull.as_ref().map(Pull::progress)
    }

    /// With `None`, removes the key.
    pub fn set(
        &mut self,
        scope: &mut Scope<'_>,
        key: Vec<u8>,
        value: Option<Vec<u8>>,
    ) -> Result<(), Refused> {
        if self.value(&key) == value.as_deref() {
            return Ok(());
        }
        let version = self.table.get(KeyHash::of(&key)).map_or(0, |old| old.1);
        let version = version.checked_add(1).ok_or(Refused::TooMany("changes to that key"))?;
        self.edit(scope, MapEntry(ByteBuf::from(key), version, value.map(ByteBuf::from)))
    }

    /// Merges all of a save, or none of it.
    pub fn load(&mut self, scope: &mut Scope<'_>, entries: Vec<MapEntry>) -> Result<(), Refused> {
        let Summary(count, bytes, _) = self.summary();
        let (mut count, mut bytes) = (count as usize, bytes as usize);
        for entry in &entries {
            let old = self.table.get(KeyHash::of(&entry.0));
            count += usize::from(old.is_none());
            bytes += entry.size().saturating_sub(old.map_or(0, MapEntry::size));
        }
        if count > MAX_MAP_KEYS || bytes > MAX_MAP_BYTES {
            return Err(FULL);
        }
        entries.into_iter().try_for_each(|entry| self.edit(scope, entry))
    }

    fn edit(&mut self, scope: &mut Scope<'_>, entry: MapEntry) -> Result<(), Refused> {
        let won = self.merge(entry).map_err(|Full| FULL)?;
        self.unsent.extend(won.filter(|_| self.unsent.len() <= MAX_FRESH_EDITS));
        scope.wake_soon(Timer::Maps);
        Ok(())
    }

    /// Returns the key, if the entry has won.
    fn merge(&mut self, entry: MapEntry) -> Result<Option<KeyHash>, Full> {
        let hash = KeyHash::of(&entry.0);
        let won = self.table.merge(hash, entry)?.then_some(hash);
        self.changed.extend(won);
        Ok(won)
    }

    fn summary(&self) -> Summary {
        self.table.summary(KeyRange::default())
    }

    fn send_digest(&self, scope: &mut Scope<'_>, to: PlayerId, asks: bool) {
        let digest = MapDigest { map: self.name.clone(), summary: self.summary(), asks };
        scope.send(to, Packet::MapDigest(digest));
    }

    fn send_edits(&mut self, scope: &mut Scope<'_>) {
        let unsent = std::mem::take(&mut self.unsent);
        let entries = Vec::from_iter(unsent.iter().filter_map(|&it| self.table.get(it).cloned()));
        let bytes: usize = entries.iter().map(MapEntry::size).sum();
        for &id in self.watchers.keys().filter(|_| !entries.is_empty()) {
            // So many are left for each to pull, at the pace of its own line.
            if entries.len() > MAX_FRESH_EDITS || bytes > MAX_PAGE {
                self.send_digest(scope, id, false);
            } else {
                let (map, entries) = (self.name.clone(), entries.clone());
                let page = MapPage { map, number: None, entries, parts: Vec::new() };
                scope.send_news(id, Packet::MapPage(page));
            }
        }
    }

    fn go_on_pulling(&mut self, scope: &mut Scope<'_>) {
        if let Some(over) = self.pull.take_if(|pull| pull.is_over(scope.cx.now))
            && let Some(watcher) = self.watchers.get_mut(&over.source())
        {
            watcher.pulled = over.completed();
        }
        if self.pull.is_none() {
            self.pull = self.next_source(scope).map(|(id, goal)| Pull::new(scope.cx, id, goal));
        }
        if let Some(pull) = &mut self.pull {
            pull.ask(scope, &self.name);
            scope.cx.set_timer(Timer::Maps, scope.cx.now + RETRY);
        }
    }

    /// Each in turn, so that none can keep us to itself. Those with a link to us come first.
    fn next_source(&mut self, scope: &Scope<'_>) -> Option<(PlayerId, Summary)> {
        let ours = self.summary();
        let with_news = self.watchers.iter_mut().filter_map(|(&id, watcher)| {
            watcher
                .announced
                .take_if(|&mut it| it.0 == 0 || it == ours || watcher.pulled == Some(it));
            watcher.announced.is_some().then_some((id, watcher))
        });
        let turn = |id| (scope.helper_of(id).is_some(), Some(id) <= self.last_source);
        let (id, watcher) = with_news.min_by_key(|(id, _)| turn(*id))?;
        self.last_source = Some(id);
        Some((id, watcher.announced.take()?))
    }
}
