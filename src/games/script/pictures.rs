//! The pictures of a game. Each is a blob that every player fetches at once, so it outlasts whoever drew it.

use std::sync::Arc;

use hobnob_net::{BlobId, Fetch, Refused};

use crate::games::GameRoom;
use crate::games::drawing::picture::{MAX_OPS, Op, Picture, Stroke};

/// Pictures of ours that no game has taken, which are kept since it still may.
const MAX_UNTAKEN: usize = 4;

#[derive(Default)]
pub struct Pictures {
    /// As the match lists them.
    listed: Vec<(BlobId, Option<Picture>)>,
    offered: Vec<BlobId>,
}

impl Pictures {
    pub fn offer(&mut self, room: &GameRoom, ops: &[Op]) -> Result<BlobId, Refused> {
        let bytes = ops.iter().take(MAX_OPS).flat_map(|op| u32::from(*op).to_be_bytes());
        let id = room.blobs().offer(Vec::from_iter(bytes))?;
        self.offered.retain(|known| *known != id);
        self.offered.push(id);
        if self.offered.len() > MAX_UNTAKEN {
            let oldest = self.offered.remove(0);
            self.release(room, oldest);
        }
        Ok(id)
    }

    pub fn follow(&mut self, room: &GameRoom, ids: &[BlobId]) {
        let same = self.listed.iter().zip(ids).take_while(|((known, _), id)| known == *id).count();
        let stale = self.listed.split_off(same);
        self.listed.extend(ids[same..].iter().map(|id| (*id, None)));
        stale.into_iter().for_each(|(id, _)| self.release(room, id));
        for (id, picture) in
            self.listed.iter_mut().filter(|(id, it)| it.is_none() && id.size() <= 4 * MAX_OPS)
        {
            if let Ok(Fetch::Ready(bytes)) = room.blobs().fetch(*id) {
                let ops = bytes.as_chunks().0.iter().map(|it| Op::from(u32::from_be_bytes(*it)));
                picture.insert(Picture::default()).follow(ops);
            }
        }
    }

    fn release(&self, room: &GameRoom, id: BlobId) {
        let is_needed =
            self.offered.contains(&id) || self.listed.iter().any(|(known, _)| *known == id);
        if !is_needed && id.size() <= 4 * MAX_OPS {
            room.blobs().forget(id);
        }
    }

    pub fn leave(mut self, room: &GameRoom) {
        self.follow(room, &[]);
        std::mem::take(&mut self.offered).into_iter().for_each(|id| self.release(room, id));
    }

    pub fn ops(&self, number: u64) -> Option<&[Op]> {
        self.listed.get(usize::try_from(number).ok()?)?.1.as_ref().map(Picture::ops)
    }

    /// `None` for one that is still on its way.
    pub fn strokes(&self) -> Vec<Option<Arc<Vec<Stroke>>>> {
        self.listed.iter().map(|(_, picture)| picture.as_ref().map(Picture::strokes)).collect()
    }
}
