//! The page's address. After its `#` come an invite, if any, and then options: `#INVITE&name=Fox&play`.

use std::task::Poll;

use hobnob_net::Invite;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

const SERVER_GONE: &str = "the computer that this page came from can't be reached, so its link no longer \
    works; a friend who has the game on a computer can press Invite phones there";

#[wasm_bindgen]
extern "C" {
    /// `undefined` until the page's script has asked.
    #[wasm_bindgen(js_name = hobnobIsServed)]
    fn is_served() -> Option<bool>;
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

    pub fn invite(&self) -> &str {
        let first = self.0.split('&').next();
        first.filter(|text| !text.contains('=') && *text != "play").unwrap_or_default()
    }

    /// Puts this invite in the address bar, if that has one whose secret no longer opens the room.
    pub fn follow(&mut self, invite: &Invite) {
        let old = self.invite();
        if old
            .parse()
            .is_ok_and(|old: Invite| old.room() == invite.room() && old.secret() != invite.secret())
        {
            let new = format!("{invite}{}", &self.0[old.len()..]);
            let history = web_sys::window().and_then(|window| window.history().ok());
            let replace = |history: web_sys::History| {
                history.replace_state_with_url(&JsValue::NULL, "", Some(&format!("#{new}")))
            };
            if history.is_some_and(|history| replace(history).is_ok()) {
                self.0 = new;
            }
        }
    }

    /// Empty for an option that has no value.
    pub fn option(&self, name: &str) -> Option<String> {
        UrlSearchParams::new_with_str(&self.0).ok()?.get(name)
    }
}

/// The link to this page, for another invite, as long as the page is still served.
pub fn to(invite: &Invite) -> Poll<Result<String, String>> {
    let here = web_sys::window().and_then(|window| window.location().href().ok());
    let link =
        format!("{}#{invite}", here.unwrap_or_default().split('#').next().unwrap_or_default());
    is_served().map_or(Poll::Pending, |is_served| {
        is_served.then_some(link).ok_or(SERVER_GONE.into()).into()
    })
}

/// The addresses in `rendezvous.txt`, which the page's script leaves on the canvas.
pub fn rendezvous() -> String {
    let canvas = || web_sys::window()?.document()?.query_selector("canvas").ok()?;
    canvas().and_then(|canvas| canvas.get_attribute("data-rendezvous")).unwrap_or_default()
}
