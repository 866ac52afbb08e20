//! Messages that a player who forwards them can't read. Each is an ordinary message whose body is the true
//! kind and body, sealed.

use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::player::sealed::{Seal, Sealed};
use crate::proto::limits::MAX_MESSAGE;
use crate::{Event, Identity, PlayerId, Refused, Room, cbor};

const KIND: &str = "hobnob/private";
/// Leaves room in a message for the kind, the nonce and the tag.
const MAX_BODY: usize = 3900;

fn seal(me: &Identity, to: PlayerId, kind: &str, body: Vec<u8>) -> Option<Sealed> {
    let mut plain = Vec::new();
    cbor::append(&mut plain, &(kind, ByteBuf::from(body)));
    Seal { purpose: KIND, from: me.id(), to }.close(me, rand::random(), &plain)
}

/// Turns a private message, to us or of ours, into the one that it holds. Any other event stays as it is.
pub(super) fn open(me: &Identity, event: &mut Event) {
    let (to, message) = match event {
        Event::Message(message) => (me.id(), message),
        Event::Undelivered { to, message } => (*to, message),
        _ => return,
    };
    let seal = Seal { purpose: KIND, from: message.from, to };
    let opened = message.read(KIND).and_then(|sealed: Sealed| {
        cbor::decode_whole::<(String, ByteBuf)>(&seal.open(me, &sealed)?)
    });
    if let Some((kind, body)) = opened {
        (message.kind, message.body) = (kind, body.into_vec());
    }
}

impl<S> Room<S> {
    /// [Sends](Self::send) a message that nobody else can read, not even a player who passes it on. It arrives as
    /// any other does.
    ///
    /// # Errors
    /// As for [`Self::send`], or if `body` takes over 3,900 bytes.
    pub fn send_private(
        &mut self,
        to: PlayerId,
        kind: &str,
        body: &impl Serialize,
    ) -> Result<(), Refused> {
        let (kind, me) = (self.public_key(kind)?, self.driver.peer().identity().clone());
        let sealed = seal(&me, to, &kind, self.encode(body, MAX_BODY)?);
        let body = cbor::encode(&sealed.ok_or(Refused::Absent(to))?, "a value", MAX_MESSAGE)?;
        self.driver.share(|shared, scope| shared.messages.send(scope, Some(to), KIND, body))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Message;

    #[test]
    fn only_the_recipient_opens_it_and_only_as_its_senders_and_undamaged() {
        let [ann, bo, cy] = [1, 2, 3].map(|seed| Identity::from_seed([seed; 32]));
        let (mut word, mut body) = (Vec::new(), Vec::new());
        cbor::append(&mut word, &"giraffe");
        cbor::append(&mut body, &seal(&ann, bo.id(), "guess", word).unwrap());
        assert!(!body.windows(5).any(|part| part == b"giraf" || part == b"guess"));
        let read = |reader: &Identity, from: &Identity, body: &[u8]| {
            let mut event =
                Event::Message(Message { from: from.id(), kind: KIND.into(), body: body.into() });
            open(reader, &mut event);
            let Event::Message(message) = event else { panic!("it is still a message") };
            message.read::<String>("guess")
        };
        assert_eq!(read(&bo, &ann, &body).as_deref(), Some("giraffe"));
        assert_eq!(
            [read(&cy, &ann, &body), read(&bo, &cy, &body), read(&ann, &bo, &body)],
            [None, None, None]
        );
        // The first byte only counts the two parts.
        for at in 1..body.len() {
            let mut damaged = body.clone();
            damaged[at] ^= 1;
            assert_eq!(read(&bo, &ann, &damaged), None, "{at}");
        }
    }
}
