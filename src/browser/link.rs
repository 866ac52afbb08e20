//! The page's address. After its `#` come an invite, if any, and then options: `#INVITE&name=Fox&play`.

use hobnob_net::Invite;
use web_sys::UrlSearchParams;

pub struct Link(String);

impl Link {
    pub fn of_page() -> Self {
        let hash = web_sys::window().and_then(|window| window.location().hash().ok());
        Self(hash.unwrap_or_default().trim_start_matches('#').to_owned())
    }

    pub fn fragment(&self) -> &str {
        &self.0
    }

    pub fn invite(&self) -> &str {
        let first = self.0.split('&').next();
        first.filter(|text| !text.contains('=') && *text != "play").unwrap_or_default()
    }

    /// Empty for an option that has no value.
    pub fn option(&self, name: &str) -> Option<String> {
        UrlSearchParams::new_with_str(&self.0).ok()?.get(name)
    }
}

/// The link to this page, for another invite.
pub fn to(invite: &Invite) -> String {
    let here = web_sys::window().and_then(|window| window.location().href().ok());
    format!("{}#{invite}", here.unwrap_or_default().split('#').next().unwrap_or_default())
}

/// The addresses in `rendezvous.txt`, which the page's script leaves on the canvas.
pub fn rendezvous() -> String {
    let canvas = || web_sys::window()?.document()?.query_selector("canvas").ok()?;
    canvas().and_then(|canvas| canvas.get_attribute("data-rendezvous")).unwrap_or_default()
}
