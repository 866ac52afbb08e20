//! Where a wave's enemies are at any moment. It is a function of the seed and the match's clock
//! alone, so no enemy is ever sent, and a late joiner has nothing to catch up on but the kills.

use std::time::Duration;

use hobnob_net::MatchTime;

/// The width and height of the field, in its own pixels. y grows downward.
pub const FIELD: [f32; 2] = [304.0, 224.0];
/// The game is lost when an enemy gets down to this line.
pub const GROUND: f32 = 200.0;
pub const ROWS: u8 = 5;
/// The fewest and the most enemies in a row.
const ROW_LENGTHS: [u8; 2] = [20, 23];
/// From one enemy to the next, both ways.
const PITCH: f32 = 12.0;
/// How near a laser must pass to an enemy's middle, across and along.
const REACH: [f32; 2] = [5.0, 4.0];
const TOP_ROW: f32 = 14.0;
/// How far a wave sways to each side, and in how many seconds of the first wave it comes back.
const SWAY: f32 = 13.0;
const SWAY_PERIOD: f32 = 9.0;
/// Pixels a second in the first wave: one player who aims has about twice the time it needs.
const DESCENT: f32 = 2.0;
/// Each wave is this much faster than the last, so that every game ends.
const SPEED_UP: f32 = 1.25;
/// From a wave's announcement to its start: time to get ready.
const INTRO: Duration = Duration::from_secs(2);
/// Seconds between bombs in the first wave, and at the least.
const BOMB_PERIOD: f32 = 0.9;
const MIN_BOMB_PERIOD: f32 = 0.15;
/// Pixels a second.
const BOMB_SPEED: f32 = 70.0;

/// An enemy's place in its wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Enemy {
    /// From 0 at the top.
    pub row: u8,
    /// From 0 at the left.
    pub column: u8,
}

impl Enemy {
    /// A number that no other enemy of a wave has.
    pub fn index(self) -> usize {
        usize::from(self.row) * usize::from(ROW_LENGTHS[1]) + usize::from(self.column)
    }

    /// What its kill is worth: more, the further back it sits.
    pub fn points(self) -> u32 {
        10 * u32::from(ROWS - self.row)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wave {
    /// From 1.
    pub number: u32,
    pub announced: MatchTime,
    seed: u64,
    lengths: [u8; ROWS as usize],
    /// How many times as fast as the first wave.
    speed: f32,
}

/// SplitMix64's last step. Every build must make the same waves, which `rand` does not promise.
fn mix(seed: u64, with: u64) -> u64 {
    let mut bits = seed.wrapping_add(with.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Wave {
    pub(super) fn new(game_seed: u64, number: u32, announced: MatchTime) -> Self {
        let seed = mix(game_seed, number.into());
        let [fewest, most] = ROW_LENGTHS;
        let length = |row| fewest + (mix(seed, row as u64) % u64::from(most - fewest + 1)) as u8;
        // Not `powi`, whose last bit may differ from one machine to the next.
        let speed = (1..number).fold(1.0, |speed, _| speed * SPEED_UP);
        Self { number, announced, seed, lengths: std::array::from_fn(length), speed }
    }

    /// When it begins to move, and can be hit.
    pub fn start(&self) -> MatchTime {
        self.announced + INTRO
    }

    /// All its enemies, dead or alive, from the top left.
    pub fn enemies(&self) -> impl DoubleEndedIterator<Item = Enemy> + use<> {
        let lengths = self.lengths;
        (0..ROWS).flat_map(move |row| {
            (0..lengths[usize::from(row)]).map(move |column| Enemy { row, column })
        })
    }

    /// The enemy with this [index](Enemy::index), if the wave has it.
    pub fn enemy(&self, index: usize) -> Option<Enemy> {
        let (row, column) =
            (index / usize::from(ROW_LENGTHS[1]), index % usize::from(ROW_LENGTHS[1]));
        let length = usize::from(*self.lengths.get(row)?);
        (column < length).then_some(Enemy { row: row as u8, column: column as u8 })
    }

    /// Where an enemy's middle is.
    pub fn position(&self, enemy: Enemy, at: MatchTime) -> [f32; 2] {
        let [x, y] = self.row_origin(enemy.row, at);
        [x + f32::from(enemy.column) * PITCH, y]
    }

    /// When this row reaches the [ground](GROUND).
    pub fn landing(&self, row: u8) -> MatchTime {
        let height = GROUND - REACH[1] - TOP_ROW - f32::from(row) * PITCH;
        self.start() + Duration::from_secs_f32(height / DESCENT / self.speed)
    }

    /// The enemies, dead or alive, that a laser at `x` meets between two heights, the lowest first.
    pub(super) fn in_path(
        &self,
        x: f32,
        [top, bottom]: [f32; 2],
        at: MatchTime,
    ) -> impl Iterator<Item = Enemy> {
        (0..ROWS).rev().filter_map(move |row| {
            let [left, y] = self.row_origin(row, at);
            let column = ((x - left) / PITCH).round();
            let is_hit = (top - REACH[1]..=bottom + REACH[1]).contains(&y)
                && (0.0..f32::from(self.lengths[usize::from(row)])).contains(&column)
                && (left + column * PITCH - x).abs() <= REACH[0];
            is_hit.then_some(Enemy { row, column: column as u8 })
        })
    }

    /// The bombs in the air, given whether an enemy was alive at the moment of its attack.
    pub(super) fn bombs(
        &self,
        at: MatchTime,
        was_alive: impl Fn(Enemy, MatchTime) -> bool,
    ) -> impl Iterator<Item = [f32; 2]> {
        let period = (BOMB_PERIOD / self.speed).max(MIN_BOMB_PERIOD);
        let elapsed = (at - self.start()).as_secs_f32();
        let oldest = ((elapsed - FIELD[1] / BOMB_SPEED) / period).max(1.0) as u32;
        (oldest..=(elapsed / period) as u32).filter_map(move |number| {
            let seconds = number as f32 * period;
            let dropped = self.start() + Duration::from_secs_f32(seconds);
            let column = (mix(!self.seed, number.into()) % u64::from(ROW_LENGTHS[1])) as u8;
            let rows = (0..ROWS).rev().filter(|&row| column < self.lengths[usize::from(row)]);
            let bomber =
                rows.map(|row| Enemy { row, column }).find(|&enemy| was_alive(enemy, dropped))?;
            let [x, y] = self.position(bomber, dropped);
            Some([x, y + (elapsed - seconds) * BOMB_SPEED]).filter(|[_, y]| *y < FIELD[1])
        })
    }

    /// Where the first enemy of a row is.
    fn row_origin(&self, row: u8, at: MatchTime) -> [f32; 2] {
        let seconds = (at - self.start()).as_secs_f32() * self.speed;
        let swing = (seconds / SWAY_PERIOD + 0.25).fract();
        let sway = SWAY * (1.0 - 4.0 * (swing - 0.5).abs());
        let width = f32::from(self.lengths[usize::from(row)] - 1) * PITCH;
        [(FIELD[0] - width) / 2.0 + sway, TOP_ROW + f32::from(row) * PITCH + seconds * DESCENT]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn wave(seed: u64, number: u32) -> Wave {
        Wave::new(seed, number, MatchTime::from_millis(5_000))
    }

    #[test]
    fn rows_have_20_to_23_enemies_that_stay_on_the_field() {
        let waves: Vec<_> = (0..20).map(|seed| wave(seed, 1)).collect();
        let lengths: BTreeSet<_> = waves.iter().flat_map(|wave| wave.lengths).collect();
        assert_eq!(lengths, BTreeSet::from([20, 21, 22, 23]));
        for (wave, quarter) in waves.iter().flat_map(|wave| (0..40).map(move |at| (wave, at))) {
            let at = wave.start() + Duration::from_millis(250 * quarter);
            for enemy in wave.enemies() {
                assert!((REACH[0]..FIELD[0] - REACH[0]).contains(&wave.position(enemy, at)[0]));
                assert_eq!(wave.enemy(enemy.index()), Some(enemy));
            }
        }
    }

    #[test]
    fn a_row_lands_as_it_touches_the_ground_and_sooner_in_each_wave() {
        for number in 1..10 {
            let (wave, next) = (wave(1, number), wave(1, number + 1));
            let [_, y] = wave.position(Enemy { row: 4, column: 0 }, wave.landing(4));
            assert!((y + REACH[1] - GROUND).abs() < 0.1, "{y}");
            assert!(next.landing(4) < wave.landing(4));
        }
    }

    #[test]
    fn a_laser_meets_the_lowest_enemy_first_and_none_beside_the_wave() {
        let wave = wave(3, 1);
        let at = wave.start() + Duration::from_secs(7);
        let target = Enemy { row: 4, column: 9 };
        let [x, _] = wave.position(target, at);
        assert_eq!(wave.in_path(x, [0.0, GROUND], at).next(), Some(target));
        assert_eq!(wave.in_path(x, [150.0, GROUND], at).next(), None);
        assert_eq!(wave.in_path(FIELD[0], [0.0, GROUND], at).next(), None);
    }

    #[test]
    fn only_the_living_drop_bombs() {
        let wave = wave(3, 1);
        let at = wave.start() + Duration::from_secs(10);
        assert!(wave.bombs(at, |_, _| true).count() > 0);
        assert_eq!(wave.bombs(at, |_, _| false).count(), 0);
        assert_eq!(wave.bombs(wave.announced, |_, _| true).count(), 0);
    }
}
