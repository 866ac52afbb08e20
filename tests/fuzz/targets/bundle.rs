//! A world as another player sends it. Input that is no bundle becomes the maps of one, beside a good image.
#![no_main]

use hobnob::world::World;

const IMAGE: &[u8] = include_bytes!("../../../src/world/town/walkers.png");

fn wrapped(map: &[u8]) -> Vec<u8> {
    let (start, end) = (IMAGE.len(), IMAGE.len() + map.len());
    let file = |start, end| {
        format!(r#"{{"name":"a","bytes":{{"start":{start},"end":{end}}},"deflated":false,"mentions":{{"a":0,"b":1,"art.png":2}}}}"#)
    };
    let files = [file(start, end), file(start, end), file(0, start)].join(",");
    let index = format!(r#"{{"files":[{files}],"classes":{{"rock":{{"solid":"true"}}}}}}"#);
    [b"hobnob world 1\n", index.as_bytes(), b"\n", IMAGE, map].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bundle = if bytes.starts_with(b"hobnob") { bytes.to_vec() } else { wrapped(bytes) };
    if let Ok(world) = World::unpack(bundle.into()) {
        world.minimap(&world.maps()[usize::from(world.spawn(1).zone)], 16);
    }
});
