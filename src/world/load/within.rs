//! Says where a problem is, from the outside in: `town.tmx: layer "Doors": ...`.

pub trait Within<T> {
    fn within(self, place: impl std::fmt::Display) -> Result<T, String>;
}

impl<T> Within<T> for Result<T, String> {
    fn within(self, place: impl std::fmt::Display) -> Self {
        self.map_err(|problem| format!("{place}: {problem}"))
    }
}
