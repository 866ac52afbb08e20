//! Where the page is, for links that work from any home.

use std::net::Ipv4Addr;

use hobnob_net::tr;

/// The release workflow publishes the page, and builds its address into the downloads.
pub const BUILT_IN: Option<&str> = option_env!("HOBNOB_PAGE_URL");

/// A link must still fit a QR code that a phone can read from a screen.
pub const MAX_CHARS: usize = 200;

/// The error is for the player.
pub fn parse(text: &str) -> Result<String, &'static str> {
    let address = text.trim();
    let rest =
        address.strip_prefix("https://").or(address.strip_prefix("http://")).unwrap_or_default();
    let is_plain =
        address.len() <= MAX_CHARS && address.bytes().all(|byte| byte.is_ascii_graphic());
    match is_plain && !rest.is_empty() && !rest.starts_with(['/', '#']) {
        true => Ok(address.to_owned()),
        false => Err(tr!("the page's address looks like https://example.org/hobnob/")),
    }
}

/// Whether a link leads to a page that only this machine or its own network can fetch.
pub fn is_local(link: &str) -> bool {
    let host =
        link.split('/').nth(2).unwrap_or_default().split([':', '#']).next().unwrap_or_default();
    host == "localhost"
        || host.parse().is_ok_and(|ip: Ipv4Addr| ip.is_private() || ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_on_a_home_network_is_not_for_other_homes() {
        let links = [
            "http://192.168.1.2:4080/#a",
            "http://localhost/",
            "https://example.org/",
            "http://192.0.2.1/",
        ];
        assert_eq!(links.map(is_local), [true, true, false, false]);
    }

    #[test]
    fn only_a_web_address_will_do() {
        assert_eq!(parse(" https://example.org/a/\n").as_deref(), Ok("https://example.org/a/"));
        for text in
            ["", "example.org", "https://", "javascript:alert(1)", "http://a b", "http://#a"]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
