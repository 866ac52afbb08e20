//! A player with no window, on hobnob-net alone. It paces to and fro, greets whoever joins, and
//! prints where the others are. Run it twice: `cargo run --example headless`.

use hobnob_net::{Config, Event, Pose, Room, TICKS_PER_SECOND, plain_text};

/// The most of a greeting that is printed.
const MAX_GREETING_CHARS: usize = 80;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut room = Room::<()>::join(Config::new("headless"))?;
    println!("I am {}, looking for others", room.name());

    for x in (0..100).chain((1..=100).rev()).cycle() {
        room.wait_for_tick();
        let tick = room.record(Pose::at(x, 0), &())?;

        for event in room.events() {
            match event {
                Event::Joined { id, name, .. } => {
                    println!("{name} joined");
                    // It may have left again already, which is no reason to stop.
                    if let Err(refused) = room.send(id, "greeting", &format!("Hello, {name}!")) {
                        eprintln!("can't greet {name}: {refused}");
                    }
                }
                Event::Left { name, reason, .. } => println!("{name} left ({reason:?})"),
                Event::Message(message) => {
                    if let Some(greeting) = message.read::<String>("greeting") {
                        println!("{}", plain_text(&greeting, MAX_GREETING_CHARS));
                    }
                }
                _ => {}
            }
        }
        if tick.0.is_multiple_of(TICKS_PER_SECOND) {
            for player in room.players() {
                println!("{} is at x = {}", player.name(), player.pose().x);
            }
        }
    }
    Ok(())
}
