//! The limits that a script can pass, as they stand in an error until `Mistake` words them.

pub const TOO_MANY_STEPS: &str = "hobnob: too many steps";
pub const TOO_SLOW: &str = "hobnob: too slow";
pub const TOO_LARGE: &str = "hobnob: too large";
pub const TOO_DEEP: &str = "hobnob: too deep";
pub const NOT_PLAIN: &str = "hobnob: not plain";
