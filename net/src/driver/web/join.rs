//! Joining a room from a page.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::contacts::{self, Contact, Contacts};
use super::driver::WebDriver;
use super::pump::Pump;
use super::timer;
use crate::find::address::is_public;
use crate::{Config, Identity, JoinError, Room};

impl<S: Serialize + DeserializeOwned + Clone> Room<S> {
    /// Starts dialling the players and nodes that `config` names. The others then arrive as
    /// [`Event::Joined`](crate::Event::Joined).
    ///
    /// # Errors
    /// If an address in `config` is malformed, or the browser runs no Worker.
    pub fn join(mut config: Config) -> Result<Self, JoinError> {
        let contacts = config.contacts()?;
        // A page can't list its networks, but a link that leads beyond them has a public IPv4 address
        // or no private address at all.
        let is_distant = |Contact { sockets, .. }: &Contact| {
            sockets.iter().any(|at| at.is_ipv4() && is_public(at.ip()))
                || sockets.iter().all(|at| is_public(at.ip()))
        };
        config.decide_lan_only(contacts[0].values().any(is_distant));
        if !timer::is_available() {
            return Err(JoinError::System(std::io::Error::other("the browser runs no Worker")));
        }
        let identity = config.identity.clone().unwrap_or_else(Identity::generate);
        let driver = Arc::new(WebDriver::new(config.clone(), identity.clone()));
        wasm_bindgen_futures::spawn_local(
            Pump::new(driver.clone(), identity, &config, contacts).run(),
        );
        Ok(Self::over(driver))
    }
}

impl Config {
    /// Finds what [`Room::join`] would refuse, without dialling.
    ///
    /// # Errors
    /// If an address is malformed, or the secret is empty or too long.
    pub fn check(&self) -> Result<(), JoinError> {
        self.contacts().map(drop)
    }

    /// The players, and then the nodes.
    fn contacts(&self) -> Result<[Contacts; 2], JoinError> {
        self.check_secret()?;
        self.servers.check()?;
        let parse = |texts| contacts::parse(texts, &self.certificates);
        Ok([parse(&self.peers)?, parse(&self.rendezvous)?])
    }
}
