//! How big a map may be. Each limit is checked before the memory or time that it guards is spent.

/// Bytes in one file: several times the largest map that the other limits allow in CSV.
pub const FILE_BYTES: u64 = 16 << 20;
/// The one budget for reading and decoding all the files of a world, in bytes of memory that this takes.
pub const DECODED_BYTES: u64 = 384 << 20;
/// XML nodes in one file: a 1000 by 1000 layer, saved as one element for each tile.
pub const XML_NODES: u32 = 2_100_000;
/// Elements inside one another. The parser recurses, so this guards the stack.
pub const NESTING: usize = 48;
/// Maps that doors may join into one world.
pub const MAPS: usize = 64;
/// Pixels along a side of a map. `f32` is exact far beyond it.
pub const MAP_SIDE: i32 = 16_384;
/// Pixels in one map, which is 256 MiB when rendered.
pub const MAP_PIXELS: u64 = 8192 * 8192;
/// Pixels in all maps. Walls take a bit for each.
pub const WORLD_PIXELS: u64 = 4 * MAP_PIXELS;
/// Cells in all tile layers, at four bytes each; repeats of an image layer count too.
pub const CELLS: u64 = 4 << 20;
/// Layers in all maps. Each is visited for every frame drawn.
pub const LAYERS: u64 = 2048;
/// Tiles in all tilesets, each counted once for every map that uses it.
pub const TILES: u64 = 1 << 19;
/// Objects and tile collision shapes in all maps.
pub const OBJECTS: u64 = 100_000;
/// Bytes of names, paths and outlines in all objects, which templates can multiply.
pub const OBJECT_BYTES: u64 = 32 << 20;
/// Doors in one map. Each is tested at every step.
pub const DOORS: usize = 256;
/// Seats, games and boards in one map. Each is looked at for every frame drawn.
pub const FIXTURES: usize = 1024;
/// Named areas in one map, which scripts can ask about.
pub const AREAS: usize = 256;
/// Tables and stages in one map.
pub const TALK_AREAS: usize = 256;
/// Townsfolk in one map. Each is placed for every frame drawn.
pub const TOWNSFOLK: usize = 256;
/// Pixels along a side of an image, so that its coordinates are like any others.
pub const IMAGE_SIDE: u32 = COORDINATE as u32;
/// Pixels in one image.
pub const IMAGE_PIXELS: u64 = 8192 * 8192;
/// Pixels painted to draw every map once, overlaps included.
pub const PAINTED_PIXELS: u64 = 1 << 30;
/// Steps to trace all walls and find room beside them: a few seconds' work at most.
pub const WALL_STEPS: u64 = 1 << 26;
/// Templates made from templates. Tiled makes none, so a long chain is a loop.
pub const TEMPLATE_DEPTH: usize = 4;
/// How far from the origin anything may lie, so that sums of coordinates can't overflow.
pub const COORDINATE: f64 = 1_000_000.0;
/// Bytes in a world that is sent to guests: one blob.
pub const BUNDLE_BYTES: usize = 32 << 20;
/// Bytes in the list of its files, which is parsed before anything else is known of it.
pub const BUNDLE_INDEX_BYTES: usize = 1 << 20;
/// Folders that are searched for a name in another letter case, and names looked at in each.
pub const FOLDERS: usize = 256;
pub const FOLDER_ENTRIES: usize = 10_000;
/// Runs of tiles and areas that are an entry point, an exit or a link, in one map.
pub const REGIONS: usize = 16_384;
/// Parts of one entry point that players are put on.
pub const SPAWNS: usize = 256;
/// Bytes in the address of an exit or a website.
pub const URL_BYTES: usize = 2048;
/// Errors or warnings listed. More would only bury the first.
pub const MESSAGES: usize = 50;
/// Characters kept of a name or a townsperson's line: what a bubble holds.
pub const TEXT_CHARS: usize = 200;

pub fn decoding_budget() -> Allowance {
    Allowance::new(DECODED_BYTES, "bytes to decode all files and images")
}

/// What is left of one limit.
pub struct Allowance {
    left: u64,
    limit: u64,
    what: &'static str,
}

impl Allowance {
    pub fn new(limit: u64, what: &'static str) -> Self {
        Self { left: limit, limit, what }
    }

    /// For work that is done before it is paid for. Once it has failed, nothing is left.
    pub fn spend_or_exhaust(&mut self, amount: u64) -> Result<(), String> {
        self.spend(amount).inspect_err(|_| self.left = 0)
    }

    pub fn spend(&mut self, amount: u64) -> Result<(), String> {
        let Self { left, limit, what } = self;
        *left = left
            .checked_sub(amount)
            .ok_or_else(|| format!("this goes past the limit of {limit} {what}; use fewer"))?;
        Ok(())
    }
}
