//! Compiles the library that a process under test loads before libc.

use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=src/ask.c");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        let library = format!("{}/ask.so", env::var("OUT_DIR").expect("Cargo sets it"));
        let flags = ["-shared", "-fPIC", "-O1", "src/ask.c", "-ldl", "-lpthread", "-o", &library];
        assert!(Command::new("cc").args(flags).status().expect("cc is installed").success());
        println!("cargo::rustc-env=ASK_LIBRARY={library}");
    }
}
