//! Follows the tutorial, so that `tests/tutorial.rs` can compile and test what a reader ends with.

use std::{env, fs, path::Path};

const TUTORIAL: &str = "../../docs/tutorial.md";

/// The text before a diff, without its added lines, or after it, without its removed ones.
fn side(diff: &str, without: char) -> String {
    let kept = diff.lines().filter(|line| !line.starts_with(without));
    kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={TUTORIAL}\ncargo::rerun-if-changed=src");
    let names = ["main.rs", "tests.rs"];
    let mut files = names.map(|name| fs::read_to_string(Path::new("src").join(name)).expect(name));
    for block in fs::read_to_string(TUTORIAL)?.split("```diff\n").skip(1) {
        for diff in block.split("```").next().unwrap_or_default().split("@@\n") {
            let (before, after) = (side(diff, '+'), side(diff, '-'));
            let file = files.iter_mut().find(|file| file.matches(&before).count() == 1);
            let file =
                file.unwrap_or_else(|| panic!("the tutorial's diff does not apply:\n{diff}"));
            *file = file.replace(&before, &after);
        }
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    // An included file cannot have inner doc comments.
    let mut files = names.iter().zip(files);
    files.try_for_each(|(name, text)| {
        fs::write(Path::new(&out).join(name), text.replace("//!", "//"))
    })
}
