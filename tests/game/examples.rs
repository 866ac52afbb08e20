//! Runs the examples' own tests in this binary, which saves linking one for each.

#![allow(dead_code, reason = "their windows are not opened")]

#[path = "../../examples/blocks.rs"]
mod blocks;
#[path = "../../examples/cards.rs"]
mod cards;
#[path = "../../examples/pig.rs"]
mod pig;
#[path = "../../examples/raycaster.rs"]
mod raycaster;
#[path = "../../examples/survival.rs"]
mod survival;

#[test]
fn no_example_has_over_25_lines_of_netcode() {
    for source in [
        include_str!("../../examples/blocks.rs"),
        include_str!("../../examples/cards.rs"),
        include_str!("../../examples/pig.rs"),
        include_str!("../../examples/raycaster.rs"),
    ] {
        let (_, rest) = source.split_once("// The netcode begins.").unwrap();
        let (netcode, _) = rest.split_once("// The netcode ends.").unwrap();
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
        let lines = netcode.lines().map(str::trim).filter(is_code).count();
        assert!(lines <= 25, "{lines} lines:{netcode}");
    }
}
