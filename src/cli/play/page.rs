//! The page of a player with a window: served from the start with `--web`, or else from the first
//! press of Invite phones.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Mutex, OnceLock, PoisonError};

use hobnob_net::Invite;

use crate::cli::Failure;
use crate::cli::join::JoinArgs;
use crate::web::Site;

/// The same port each time lets a phone remember its player's name. Failing that, any.
const PORTS: [u16; 2] = [4080, 0];

pub struct Page {
    join: JoinArgs,
    site: OnceLock<Site>,
    addresses: Mutex<Vec<String>>,
    /// The last that was made, since the window asks at each frame.
    link: Mutex<Option<(Invite, String)>>,
}

impl Page {
    pub fn new(join: &JoinArgs) -> Result<Self, Failure> {
        let site = join.web.map(|at| join.serve(at)).transpose()?;
        let site = site.map_or_else(OnceLock::new, OnceLock::from);
        Ok(Self { join: join.clone(), site, addresses: Mutex::default(), link: Mutex::default() })
    }

    /// Where the present room listens.
    pub fn set_addresses(&self, addresses: Vec<String>) {
        *self.addresses.lock().unwrap_or_else(PoisonError::into_inner) = addresses;
    }

    pub fn addresses(&self) -> Vec<String> {
        self.addresses.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn link(&self, invite: &Invite) -> Result<String, String> {
        let mut made = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, link)) = made.as_ref().filter(|(known, _)| known == invite) {
            return Ok(link.clone());
        }
        let site = match self.site.get() {
            Some(site) => site,
            None => {
                let serve = |port| self.join.serve(SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)));
                let site = serve(PORTS[0]).or_else(|_| serve(PORTS[1]));
                let site = site.map_err(|failure| failure.to_string())?;
                self.site.get_or_init(|| site)
            }
        };
        let link = site.link_for_neighbours(&self.addresses(), &invite.to_string());
        *made = Some((invite.clone(), link.clone()));
        Ok(link)
    }
}
