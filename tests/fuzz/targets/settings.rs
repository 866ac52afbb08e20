//! The bytes of a settings file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(hobnob::settings::Settings::parse(bytes));
});
