#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| glisa_fuzz::compile(input));
