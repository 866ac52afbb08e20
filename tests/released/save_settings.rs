//! Built against the released crate: saves a name, a node and rooms, as its window would.

use hobnob::settings::{Settings, SettingsError};

fn main() -> Result<(), SettingsError> {
    let mut words = std::env::args().skip(1);
    let mut settings = Settings::default();
    settings.name = words.next();
    settings.rendezvous.extend(words.next());
    words.for_each(|room| settings.remember_room(&room));
    settings.save()
}
