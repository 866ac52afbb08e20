//! Things to do, in order of time, and within one instant in the order in which they were added.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Micros;

pub(super) struct Agenda<T> {
    heap: BinaryHeap<Timed<T>>,
    added: u64,
}

struct Timed<T> {
    order: (Micros, u64),
    item: T,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), added: 0 }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, at: Micros, item: T) {
        self.added += 1;
        self.heap.push(Timed { order: (at, self.added), item });
    }

    pub fn next_due(&self) -> Option<Micros> {
        self.heap.peek().map(|next| next.order.0)
    }

    /// The next item, if it is due by `time`.
    pub fn pop_until(&mut self, time: Micros) -> Option<(Micros, T)> {
        self.heap.peek().filter(|next| next.order.0 <= time)?;
        self.heap.pop().map(|next| (next.order.0, next.item))
    }
}

impl<T> Ord for Timed<T> {
    /// The earliest is the greatest, so that it comes off the heap first.
    fn cmp(&self, other: &Self) -> Ordering {
        other.order.cmp(&self.order)
    }
}

impl<T> PartialOrd for Timed<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Timed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.order == other.order
    }
}

impl<T> Eq for Timed<T> {}
