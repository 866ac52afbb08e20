//! Machines whose wall clocks are wrong, by way of `faketime`.

use crate::network::{Lab, Nat};
use crate::play::ms_until_all_see_all_move;
use crate::process::{BINARY, Process};

#[test]
#[ignore = "needs root, network namespaces and faketime"]
fn players_whose_clocks_are_hours_ahead_of_the_nodes_are_relayed() {
    let lab = Lab::new();
    let internet = lab.switch();
    let node = lab.host(&internet, "203.0.113.100").hobnob(&["rendezvous", "--events"]);
    let homes = [1, 2].map(|number| lab.home(&internet, number, Nat::Random));
    let [a, b] = homes.each_ref().map(|home| {
        let mut command = home.computer.command("faketime");
        command.args(["--exclude-monotonic", "-f", "+2h", BINARY, "bot", "--trace"]);
        Process::spawn(command.args(["--walk", "dance", "--rendezvous", &node.address()]))
    });
    assert!(crate::process::t_ms(&a.ready()) > a.started_ms + 3_600_000, "its clock is not wrong");
    a.routes(&b, "relay");
    ms_until_all_see_all_move(&[&a, &b], 0);
}
