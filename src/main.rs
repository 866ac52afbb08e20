//! The hobnob binary.

fn main() {}
