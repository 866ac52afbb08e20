//! Maps a world of pixels onto the screen. Each of them covers a whole number of the display's
//! own, so that they stay crisp at any window size and scale.

use egui::emath::GuiRounding;
use egui::{Pos2, Rect, Vec2, pos2};

/// How far past a centred view a camera may look, in pixels. It keeps the player clear of the
/// screen's edges, and of what is drawn there.
const LOOK_BEYOND: f32 = 100.0;
/// The least that a fitted world is shrunk to. Without it, a screen squeezed flat would have an
/// endless stretch of the world in sight, for a game to fill.
const MIN_ZOOM: f32 = 1.0 / 32.0;

/// Where the world lies on the screen, for one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    screen: Rect,
    /// Where the world's (0, 0) is on the screen.
    origin: Pos2,
    scale: f32,
    pixels_per_point: f32,
}

impl Camera {
    /// Shows all of a world of this size, centred in `screen` and as large as stays crisp.
    /// It is never shrunk to less than a 32nd.
    pub fn fit(screen: Rect, world: Vec2, pixels_per_point: f32) -> Self {
        let most = (screen.size() * pixels_per_point / world).min_elem();
        let zoom = if most >= 1.0 { most.floor() } else { most.max(MIN_ZOOM) };
        Self::centred(screen, (world / 2.0).to_pos2(), zoom, pixels_per_point)
    }

    /// Like [`Self::fit`], but as large as `screen` allows, so its pixels may differ in size by one of the display's.
    pub fn fill(screen: Rect, world: Vec2, pixels_per_point: f32) -> Self {
        let zoom = (screen.size() * pixels_per_point / world).min_elem().max(MIN_ZOOM);
        Self::centred(screen, (world / 2.0).to_pos2(), zoom, pixels_per_point)
    }

    /// Fills `screen` with at most `view` of the world around `target`: give it the size that
    /// [`Config::view`](hobnob_net::Config::view) was given. It stops at the edges of `world` and
    /// centres a small one, within reason. Unless the room
    /// [hears all at full rate](hobnob_net::Room::hears_all_at_full_rate), give [`Rect::EVERYTHING`]
    /// as the world, so that it looks no further than the view.
    pub fn follow(
        screen: Rect,
        view: Vec2,
        target: Pos2,
        world: Rect,
        pixels_per_point: f32,
    ) -> Self {
        let pixels = screen.size() * pixels_per_point;
        let zoom = (pixels / view).max_elem().ceil().max(1.0);
        let half = pixels / zoom / 2.0;
        let along = |axis: usize| {
            let (low, high) = (world.min[axis] + half[axis], world.max[axis] - half[axis]);
            let inside =
                if low < high { target[axis].clamp(low, high) } else { world.center()[axis] };
            let slack = view[axis] / 2.0 + LOOK_BEYOND - half[axis];
            inside.min(target[axis] + slack).max(target[axis] - slack)
        };
        Self::centred(screen, pos2(along(0), along(1)), zoom, pixels_per_point)
    }

    fn centred(screen: Rect, centre: Pos2, zoom: f32, pixels_per_point: f32) -> Self {
        let scale = zoom / pixels_per_point;
        let middle = screen.center().round_to_pixels(pixels_per_point);
        // Rounded as `to_screen` rounds, so that a followed player never wobbles by a pixel.
        let origin = middle - (centre.to_vec2() * scale).round_to_pixels(pixels_per_point);
        Self { screen, origin, scale, pixels_per_point }
    }

    /// How many points one pixel of the world covers.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// The part of the world that is on the screen.
    pub fn visible(&self) -> Rect {
        Rect::from_min_max(self.to_world(self.screen.min), self.to_world(self.screen.max))
    }

    /// Where a point of the world is drawn, on a whole pixel of the display.
    pub fn to_screen(&self, world: Pos2) -> Pos2 {
        self.origin + (world.to_vec2() * self.scale).round_to_pixels(self.pixels_per_point)
    }

    /// Where a rectangle of the world is drawn.
    pub fn rect_to_screen(&self, world: Rect) -> Rect {
        Rect::from_min_size(self.to_screen(world.min), world.size() * self.scale)
    }

    /// The point of the world under a point of the screen.
    pub fn to_world(&self, screen: Pos2) -> Pos2 {
        ((screen - self.origin) / self.scale).to_pos2()
    }
}

#[cfg(test)]
mod tests {
    use egui::vec2;

    use super::*;

    const VIEW: Vec2 = vec2(560.0, 350.0);
    const WORLD: Rect = Rect::from_min_max(Pos2::ZERO, pos2(2000.0, 1500.0));

    fn is_whole(value: f32) -> bool {
        (value - value.round()).abs() < 0.01
    }

    #[test]
    fn pixels_stay_whole_and_the_view_is_never_exceeded() {
        for pixels_per_point in [1.0, 1.25, 1.5, 2.0] {
            for size in [vec2(301.0, 203.0), vec2(1121.0, 700.0), vec2(3440.0, 900.0)] {
                let screen = Rect::from_min_size(pos2(3.3, 7.0), size);
                let target = pos2(900.4, 700.7);
                let camera = Camera::follow(screen, VIEW, target, WORLD, pixels_per_point);
                let corner = camera.to_screen(pos2(880.0, 690.0)) * pixels_per_point;
                assert!(is_whole(camera.scale() * pixels_per_point));
                assert!(is_whole(corner.x) && is_whole(corner.y), "{corner:?}");
                assert!((camera.visible().size() - VIEW).max_elem() < 0.01);
                assert!(camera.visible().center().distance(target) < 1.5);
            }
        }
    }

    #[test]
    fn it_stops_at_the_edge_and_centres_a_small_world() {
        let screen = Rect::from_min_size(Pos2::ZERO, vec2(1120.0, 700.0));
        let at_edge = Camera::follow(screen, VIEW, pos2(200.0, 90.0), WORLD, 1.0);
        assert_eq!(at_edge.visible().min, Pos2::ZERO);
        let in_corner = Camera::follow(screen, VIEW, Pos2::ZERO, WORLD, 1.0);
        assert_eq!(in_corner.visible().max, pos2(380.0, 275.0));
        let in_a_crowd = Camera::follow(screen, VIEW, Pos2::ZERO, Rect::EVERYTHING, 1.0);
        assert_eq!(in_a_crowd.visible(), Rect::from_center_size(Pos2::ZERO, VIEW));
        let room = Rect::from_min_size(Pos2::ZERO, vec2(100.0, 80.0));
        let indoors = Camera::follow(screen, VIEW, pos2(5.0, 5.0), room, 1.0);
        assert_eq!(indoors.to_screen(room.center()), screen.center());
    }

    #[test]
    fn a_fitted_world_is_all_in_sight() {
        for size in [vec2(700.0, 500.0), vec2(100.0, 90.0)] {
            let camera = Camera::fit(Rect::from_min_size(Pos2::ZERO, size), VIEW, 1.0);
            let world = Rect::from_min_size(Pos2::ZERO, VIEW).shrink(3.0);
            assert!(camera.visible().contains_rect(world));
        }
    }
}
