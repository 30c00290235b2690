#![no_main]

libfuzzer_sys::fuzz_target!(init: everzone_fuzz::sow(), |bytes: &[u8]| everzone_fuzz::fuzz(bytes));
