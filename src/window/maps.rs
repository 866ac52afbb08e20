//! The lobby's map picker. A map is used only after the player has seen which of its files guests are sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::thread::JoinHandle;

use egui::{Button, Image, Key, RichText, ScrollArea, TextEdit, TextureHandle, TextureOptions};
use egui::{Ui, vec2};
use hobnob_net::text::translate;
use hobnob_net::{msg, tr};
use hobnob_ui::theme;
use rfd::{AsyncFileDialog, FileHandle};

use super::art;
use super::checks::sentence;
use super::waiting::size;
use crate::dialog;
use crate::games::Games;
use crate::preferences::Keeper;
use crate::widgets::{main_button, one_row, title};
use crate::world::{MapError, RgbaImage, Source, World};

/// With these, the list fits the settings file.
const MAX_RECENT: usize = 6;
const MAX_PATH_BYTES: usize = 1024;
/// The longer side of a map's picture, in pixels.
const PICTURE_SIDE: u32 = 320;

const NO_FILE: &str =
    msg!("No file was chosen. If no window for choosing one appeared, type the file's path below.");

/// A map that has loaded, with why guests can't be sent it, if so.
struct Loaded {
    path: PathBuf,
    world: Arc<World>,
    trouble: Option<String>,
    picture: RgbaImage,
}

enum Stage {
    Closed,
    /// With what was wrong with the last file.
    Listing(Vec<String>),
    /// The lock is only there to keep `App` `Sync`.
    Browsing(Mutex<Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>>>),
    Loading(JoinHandle<Result<Loaded, MapError>>),
    Reviewing(Loaded, TextureHandle),
}

enum Choice {
    Town,
    Browse,
    Open(PathBuf),
    Accept,
    Back,
}

pub struct Picker {
    folder: Option<PathBuf>,
    stage: Stage,
    /// A path, which serves where the system has no dialog for files.
    typed: String,
    /// Of the recent maps, by their paths.
    pictures: BTreeMap<String, Option<TextureHandle>>,
}

impl Picker {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, stage: Stage::Closed, typed: String::new(), pictures: BTreeMap::new() }
    }

    pub fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Closed)
    }

    pub fn button(&mut self, ui: &mut Ui, world: &World, invite: &str) {
        let name = match (world.is_town(), invite.trim()) {
            (true, "") => tr!("town"),
            (true, _) => tr!("the room's"),
            (false, _) => world.maps()[0].name(),
        };
        if ui.add(Button::new(tr!("Map: {name}", name)).truncate()).clicked() {
            self.stage = Stage::Listing(Vec::new());
        }
    }

    /// Takes a dropped file even while closed. Returns the world that the player has settled on.
    pub fn show(&mut self, ui: &Ui, keeper: &mut Keeper) -> Option<Arc<World>> {
        let mut choice =
            ui.input(|input| Some(Choice::Open(input.raw.dropped_files.first()?.path().into())));
        self.advance(ui);
        let title = |ui: &mut Ui| title(ui, tr!("Choose a map"));
        let stays = self.is_open()
            && dialog::show(ui, tr!("Cancel"), title, |ui| {
                let chosen = match &self.stage {
                    Stage::Listing(problems) => {
                        problems.iter().for_each(|it| drop(ui.colored_label(theme::RED, it)));
                        self.list(ui, &keeper.current.maps)
                    }
                    Stage::Reviewing(map, picture) => review(ui, map, picture),
                    Stage::Browsing(_) => busy(ui, tr!("Choose the file in the other window.")),
                    _ => busy(ui, tr!("Reading the map…")),
                };
                choice = choice.take().or(chosen);
            });
        let stage = std::mem::replace(&mut self.stage, Stage::Closed);
        self.stage = match (choice, stage) {
            (Some(Choice::Town), _) => return Some(Arc::new(World::town())),
            (Some(Choice::Accept), Stage::Reviewing(map, _)) => {
                self.remember(&map, keeper);
                return Some(map.world);
            }
            (Some(Choice::Browse), _) => {
                let dialog =
                    AsyncFileDialog::new().add_filter(tr!("Tiled maps"), &["tmx", "tmj", "json"]);
                Stage::Browsing(Mutex::new(Box::pin(dialog.pick_file())))
            }
            (Some(Choice::Open(path)), _) => load(path),
            (Some(Choice::Back | Choice::Accept), _) => Stage::Listing(Vec::new()),
            (None, stage) if stays => stage,
            (None, _) => Stage::Closed,
        };
        None
    }

    /// The window draws on and on, so nothing needs to wake it.
    fn advance(&mut self, ui: &Ui) {
        self.stage = match std::mem::replace(&mut self.stage, Stage::Closed) {
            Stage::Browsing(mut file) => {
                let answer = file.get_mut().unwrap_or_else(PoisonError::into_inner);
                match answer.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(Some(file)) => load(file.path().into()),
                    // The system does not say whether the player cancelled, or it had no dialog to show.
                    Poll::Ready(None) => Stage::Listing(vec![translate(NO_FILE).into()]),
                    Poll::Pending => Stage::Browsing(file),
                }
            }
            Stage::Loading(thread) if thread.is_finished() => match thread.join() {
                Ok(Ok(map)) => {
                    let picture = art::upload(ui, &map.picture, TextureOptions::LINEAR);
                    Stage::Reviewing(map, picture)
                }
                Ok(Err(error)) => Stage::Listing(error.problems().to_vec()),
                Err(_) => Stage::Listing(vec![tr!("The map could not be read.").into()]),
            },
            stage => stage,
        };
    }

    fn list(&mut self, ui: &mut Ui, recent: &[String]) -> Option<Choice> {
        let wide =
            |ui: &mut Ui, button| ui.add_sized([ui.available_width(), 32.0], button).clicked();
        let mut choice = wide(ui, main_button(tr!("Open a map file…"))).then_some(Choice::Browse);
        ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.typed)
                .hint_text(tr!("Or type its path"))
                .char_limit(MAX_PATH_BYTES);
            let field = ui
                .add(field.desired_width(ui.available_width() - 70.0))
                .accessible_name(tr!("Path"));
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let path = self.typed.trim().trim_matches(['"', '\'']);
            if ui.add_enabled(!path.is_empty(), Button::new(tr!("Open"))).clicked()
                || is_entered && !path.is_empty()
            {
                let in_home = path.strip_prefix("~/").zip(dirs::home_dir());
                let path = in_home.map_or(path.into(), |(path, home)| home.join(path));
                choice = Some(Choice::Open(path));
            }
        });
        ui.weak(tr!(
            "Or drop one on this window. Any Tiled map will do, even one made for WorkAdventure."
        ));
        if wide(ui, Button::new(tr!("The town"))) {
            choice = Some(Choice::Town);
        }
        for path in recent.iter().take(MAX_RECENT) {
            let file = self.picture_file(path);
            let read = || {
                let picture = image::open(file?).ok()?.into_rgba8();
                let is_ours = picture.width().max(picture.height()) <= PICTURE_SIDE;
                is_ours.then(|| art::upload(ui, &picture, TextureOptions::LINEAR))
            };
            let picture = self.pictures.entry(path.clone()).or_insert_with(read).as_ref();
            let picture = picture.map(|it| Image::new(it).fit_to_exact_size(vec2(96.0, 64.0)));
            let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
            let button = match picture {
                Some(picture) => Button::new((picture, name)),
                None => Button::new(name),
            };
            let button = button.truncate().min_size(vec2(ui.available_width(), 32.0));
            if ui.add(button).on_hover_text(path).clicked() {
                choice = Some(Choice::Open(path.into()));
            }
        }
        choice
    }

    fn picture_file(&self, map: &str) -> Option<PathBuf> {
        let name = crate::cache::file_name(map.as_bytes());
        Some(self.folder.as_ref()?.join(name).with_extension("png"))
    }

    /// Without its picture a map is still listed.
    fn remember(&mut self, map: &Loaded, keeper: &mut Keeper) {
        let Some(path) = map.path.to_str().filter(|path| path.len() <= MAX_PATH_BYTES) else {
            return;
        };
        self.pictures.clear();
        self.folder.as_ref().map(std::fs::create_dir_all);
        self.picture_file(path).map(|file| map.picture.save(file));
        keeper.edit_lists(|lists| {
            lists.maps.retain(|known| known != path);
            lists.maps.insert(0, path.into());
            for old in lists.maps.split_off(lists.maps.len().min(MAX_RECENT)) {
                self.picture_file(&old).map(std::fs::remove_file);
            }
        });
    }
}

fn load(path: PathBuf) -> Stage {
    let load = move || {
        let (world, trouble) = World::load_to_send(Source::Disk, &path, &Games::town().names())?;
        let picture = world.minimap(&world.maps()[0], PICTURE_SIDE);
        Ok(Loaded { path, world: Arc::new(world), trouble, picture })
    };
    let thread = std::thread::Builder::new().name("hobnob-map".into()).spawn(load);
    thread.map_or_else(|error| Stage::Listing(vec![error.to_string()]), Stage::Loading)
}

fn busy(ui: &mut Ui, text: &str) -> Option<Choice> {
    ui.horizontal(|ui| (ui.spinner(), ui.label(text)));
    None
}

fn review(ui: &mut Ui, map: &Loaded, picture: &TextureHandle) -> Option<Choice> {
    let Loaded { path, world, trouble, .. } = map;
    let folder = path.parent().unwrap_or(path);
    ui.vertical_centered(|ui| {
        ui.add(Image::new(picture).fit_to_exact_size(vec2(ui.available_width(), 170.0)));
        one_row(ui, RichText::new(world.maps()[0].name()).strong());
    });
    if let Some(why) = trouble {
        let trouble = tr!("friends need their own copy, since {why}", why);
        ui.colored_label(theme::RED, sentence(&trouble));
    }
    if let Some(bundle) = world.bundle() {
        ui.label(tr!(
            "Whoever joins gets what it takes to draw and play these files, {bytes} in all:",
            bytes = size(bundle.bytes.len())
        ));
        ScrollArea::vertical().id_salt("files").max_height(150.0).show(ui, |ui| {
            ui.set_width(ui.available_width());
            // Those from outside the map's folder come first, and stand out.
            let mut files = Vec::from_iter(&bundle.files);
            files.sort_by_key(|(file, _)| file.starts_with(folder));
            for (file, bytes) in files {
                let (shown, colour) = match file.strip_prefix(folder) {
                    Ok(inside) => (inside, theme::MUTED),
                    Err(_) => (&**file, theme::GOLD),
                };
                let line = format!("{} ({})", shown.display(), size(*bytes));
                ui.label(RichText::new(line).small().color(colour));
            }
        });
    }
    if !world.warnings().is_empty() {
        ui.collapsing(tr!("Warnings: {warnings}", warnings = world.warnings().len()), |ui| {
            let beside = folder.join("").display().to_string();
            for warning in world.warnings() {
                ui.small(warning.trim_start_matches(&beside));
            }
        });
    }
    let buttons =
        ui.horizontal(|ui| (ui.add(main_button(tr!("Use this map"))), ui.button(tr!("Back"))));
    let (accept, back) = buttons.inner;
    accept.clicked().then_some(Choice::Accept).or(back.clicked().then_some(Choice::Back))
}
