//! The page's address. After its `#` come an invite, if any, and then options: `#INVITE&name=Fox&play`.

use std::task::Poll;

use hobnob_net::text::translate;
use hobnob_net::{Invite, msg};
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

const SERVER_GONE: &str = msg!(
    "the computer that this page came from can't be reached, so its link no longer \
    works; a friend who has the game on a computer can press Invite phones there"
);

/// The options that belong to the invite before them.
const OF_THE_INVITE: [&str; 3] = ["nostr=", "stun=", "via="];
/// The options that have no value, and so could be taken for an invite.
const SWITCHES: [&str; 4] = ["play", "host", "events", "trace"];

#[wasm_bindgen]
extern "C" {
    /// `undefined` until the page's script has asked.
    #[wasm_bindgen(js_name = hobnobIsServed)]
    fn is_served() -> Option<bool>;

    /// Loads the page again, if its host has a newer one.
    #[wasm_bindgen(js_name = hobnobUpdate)]
    pub fn update();
}

pub struct Link(String);

impl Link {
    pub fn of_page() -> Self {
        let hash = web_sys::window().and_then(|window| window.location().hash().ok());
        Self(hash.unwrap_or_default().trim_start_matches('#').to_owned())
    }

    pub fn fragment(&self) -> &str {
        &self.0
    }

    /// As the lobby's field should hold it.
    pub fn invite(&self) -> String {
        let first = self.first_part();
        let whole =
            Some(&self.0).filter(|_| !first.is_empty()).and_then(|it| it.parse::<Invite>().ok());
        whole.map_or(first.to_owned(), |invite| invite.to_string())
    }

    fn first_part(&self) -> &str {
        let first = self.0.split('&').next();
        first.filter(|text| !text.contains('=') && !SWITCHES.contains(text)).unwrap_or_default()
    }

    /// Puts this invite in the address bar, if it is a code, or the bar has one whose secret no longer opens the room.
    pub fn follow(&mut self, invite: &Invite) {
        let is_due = match self.first_part().parse::<Invite>() {
            Ok(old) if old.room() == invite.room() => old.secret() != invite.secret(),
            _ => invite.is_code(),
        };
        if !is_due {
            return;
        }
        let is_kept = |option: &&str| {
            !["", "host"].contains(option)
                && !OF_THE_INVITE.iter().any(|name| option.starts_with(name))
        };
        let options = self.0[self.first_part().len()..].split('&').filter(is_kept);
        let new = options.fold(invite.link(""), |link, option| format!("{link}&{option}"));
        let history = web_sys::window().and_then(|window| window.history().ok());
        if history
            .is_some_and(|it| it.replace_state_with_url(&JsValue::NULL, "", Some(&new)).is_ok())
        {
            *self = Self::of_page();
        }
    }

    /// Each value of an option that may be repeated.
    pub fn options(&self, name: &str) -> Vec<String> {
        let all = UrlSearchParams::new_with_str(&self.0).map(|options| options.get_all(name));
        all.iter().flat_map(|all| all.iter()).filter_map(|value| value.as_string()).collect()
    }

    /// Empty for an option that has no value.
    pub fn option(&self, name: &str) -> Option<String> {
        UrlSearchParams::new_with_str(&self.0).ok()?.get(name)
    }
}

/// The link to this page, for an invite.
pub fn of(invite: &Invite) -> String {
    let here = web_sys::window().and_then(|window| window.location().href().ok());
    invite.link(&here.unwrap_or_default())
}

/// The same, as long as the page is still served.
pub fn to(invite: &Invite) -> Poll<Result<String, String>> {
    let link = of(invite);
    is_served().map_or(Poll::Pending, |is_served| {
        is_served.then_some(link).ok_or(translate(SERVER_GONE).into()).into()
    })
}

/// The addresses in `rendezvous.txt`, which the page's script leaves on the canvas.
pub fn rendezvous() -> String {
    let canvas = || web_sys::window()?.document()?.query_selector("canvas").ok()?;
    canvas().and_then(|canvas| canvas.get_attribute("data-rendezvous")).unwrap_or_default()
}
