//! Who may be in the room. Only an organiser can decide that for others, so each player must make these calls itself.

use crate::find::invite::MAX_SECRET_BYTES;
use crate::{PlayerId, Refused, Room, Secret, cbor};

impl<S> Room<S> {
    /// Whether we are a [guest](crate::Config::take_edition) in a room of another edition than the game has.
    /// Until [`Self::hold_edition`] succeeds, what we record reaches nobody. All else works.
    pub fn lacks_edition(&self) -> bool {
        self.driver.peer().lacks_edition()
    }

    /// Says that the game now has this [edition](crate::Config::edition). `false`, and nothing changes, if
    /// that is not the room's: so a guest checks what it was handed.
    #[must_use]
    pub fn hold_edition(&mut self, edition: impl AsRef<[u8]>) -> bool {
        self.driver.peer().hold_edition(edition.as_ref())
    }

    /// Whether this player, who may be ourselves, [keeps to its LAN](crate::Config::lan_only).
    pub fn is_lan_only(&self, id: PlayerId) -> bool {
        self.driver.peer().is_lan_only(id)
    }

    /// Whether the whole room may be told this player's name or ID. It may not if the player keeps to its LAN
    /// and we don't, or if the ID is only a [stand-in](PlayerId::is_stand_in).
    pub fn may_name(&self, id: PlayerId) -> bool {
        !id.is_stand_in() && !self.stand_ins.must_hide(id)
    }

    /// Changes the [view](crate::Config::view), to go with such an edition.
    pub fn set_view(&mut self, width: u32, height: u32) {
        self.driver.peer().set_view([width, height]);
    }

    /// Drops a player as [misbehaving](crate::Departure::Misbehaved), and takes nothing from its key for
    /// six hours. It can come back under another key, unless the room [changes its secret](Self::change_secret).
    pub fn shut_out(&mut self, id: PlayerId) {
        self.change(|peer, now| peer.shut_out(now, id));
    }

    /// The secret that a newcomer needs now. `None` in a public room.
    pub fn secret(&self) -> Option<Secret> {
        self.driver.peer().secret()
    }

    /// A new secret for a private room. A hosted room's spells a new [code](Self::code). `None` in a public room.
    pub fn next_secret(&self) -> Option<Secret> {
        self.driver.peer().secret()?;
        let code = self.invite().and_then(|invite| invite.code());
        Some(code.map_or_else(Secret::generate, |code| code.renewed().secret()))
    }

    /// Has a private room ask for this secret from now on, so that earlier invites are dead. Play goes on
    /// unbroken with the players in `keep`, and everyone else is dropped. Hand the secret to each of those
    /// with [`Self::send_private`]: one who does not change it too still lets the old invite in.
    ///
    /// # Errors
    /// If the room is public, or the secret is empty or over 1,024 bytes.
    pub fn change_secret(&mut self, secret: Secret, keep: &[PlayerId]) -> Result<(), Refused> {
        cbor::within(secret.expose().len(), "a secret", MAX_SECRET_BYTES)?;
        if secret.expose().is_empty() || self.driver.peer().secret().is_none() {
            return Err(Refused::NoSecret);
        }
        self.change(|peer, now| peer.change_secret(now, secret, keep));
        Ok(())
    }
}
