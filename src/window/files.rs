//! Files that the player saves or opens: in the folder for downloads, or through the browser.

#[cfg(not(target_family = "wasm"))]
pub use self::native::{Chooser, save};
#[cfg(target_family = "wasm")]
pub use self::page::{Chooser, save};

/// A title, as the name of a file on any system.
pub fn file_name(title: &str) -> String {
    let words =
        title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(["hobnob"].into_iter().chain(words)).join("-").to_lowercase()
}

#[cfg(not(target_family = "wasm"))]
mod native {
    use std::fs::{self, File};
    use std::io::{self, ErrorKind, Write};
    use std::path::PathBuf;
    use std::pin::Pin;
    use std::sync::Mutex;
    use std::task::{Context, Poll, Waker};

    use hobnob_net::tr;
    use rfd::{AsyncFileDialog, FileHandle};

    use crate::games::script::Script;

    /// Saves `stem` and `ending`, which may name a file in a folder. It never writes over a file. Says what it did.
    pub fn save(stem: &str, ending: &str, bytes: &[u8]) -> String {
        let write = || {
            let folder = dirs::download_dir()
                .or_else(dirs::home_dir)
                .ok_or(io::Error::other(tr!("there is no folder for it")))?;
            let paths = (1..1000).map(|copy| {
                folder.join(if copy == 1 {
                    format!("{stem}{ending}")
                } else {
                    format!("{stem}-{copy}{ending}")
                })
            });
            let path: PathBuf =
                paths.into_iter().find(|path| !path.exists()).ok_or(ErrorKind::AlreadyExists)?;
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            File::create_new(&path)?.write_all(bytes).map(|()| path)
        };
        write().map_or_else(
            |error| tr!("It can't be saved: {error}.", error),
            |path| tr!("Saved as {path}", path = path.display()),
        )
    }

    type Dialog = Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>>;

    /// Asks the player for a game's file, or takes a file or a folder that is dropped on the window.
    #[derive(Default)]
    pub struct Chooser(Option<Mutex<Dialog>>);

    impl Chooser {
        pub fn ask(&mut self) {
            self.0 = Some(Mutex::new(Box::pin(
                AsyncFileDialog::new().add_filter(tr!("Games"), &["lua"]).pick_file(),
            )));
        }

        /// The window draws on and on, so nothing needs to wake it.
        pub fn take(&mut self, ctx: &egui::Context) -> Option<Result<Script, String>> {
            if let Some(path) = ctx
                .input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()))
            {
                return Some(Script::read(&path));
            }
            let dialog = self.0.as_mut()?.get_mut().ok()?;
            let Poll::Ready(chosen) = dialog.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            else {
                return None;
            };
            self.0 = None;
            Some(chosen.map_or(
                Err(tr!("no file was chosen; you can also drop a game on this list").into()),
                |file| Script::read(file.path()),
            ))
        }
    }
}

#[cfg(target_family = "wasm")]
mod page {
    use hobnob_net::tr;
    use wasm_bindgen::prelude::*;

    use crate::games::script::Script;

    #[wasm_bindgen(js_namespace = hobnobFiles)]
    extern "C" {
        fn download(name: &str, bytes: &[u8]);
        fn choose();
        fn chosen() -> Option<Vec<u8>>;
    }

    pub fn save(stem: &str, ending: &str, bytes: &[u8]) -> String {
        download(&format!("{stem}{ending}"), bytes);
        tr!("Your browser is saving {stem}{ending}", stem, ending)
    }

    #[derive(Default)]
    pub struct Chooser(());

    impl Chooser {
        pub fn ask(&mut self) {
            choose();
        }

        pub fn take(&mut self, _: &egui::Context) -> Option<Result<Script, String>> {
            Some(Script::parse(&chosen()?).map_err(|why| tr!("can't open that file: {why}", why)))
        }
    }
}
