//! `docs/limits.md` names every limit, and none that is gone.

use std::{collections::BTreeSet, fs, path::Path};

const PAGE: &str = include_str!("../../docs/limits.md");

/// What the first column of a section's table has in backquotes.
fn listed(heading: &str) -> BTreeSet<&'static str> {
    let section = PAGE.split("\n## ").find(|it| it.lines().next() == Some(heading)).unwrap();
    let cells = section.lines().filter_map(|line| line.strip_prefix("| `")?.split(" |").next());
    cells.flat_map(|cell| cell.split('`').step_by(2)).filter(|name| !name.is_empty()).collect()
}

/// The constants in those files under `path` whose names end so.
fn constants(path: &Path, ending: &str) -> BTreeSet<String> {
    if let Ok(folder) = fs::read_dir(path) {
        return folder.flat_map(|it| constants(&it.unwrap().path(), ending)).collect();
    }
    let text = path.to_str().unwrap().ends_with(ending).then(|| fs::read_to_string(path).unwrap());
    let names = text.iter().flat_map(|text| text.split("const ").skip(1));
    names.filter_map(|it| Some(it.split_once(':')?.0.into())).collect()
}

#[test]
fn the_page_has_every_constant_of_every_limits_file() {
    for (heading, folder) in [
        ("World", "world"),
        ("Protocol", "protocol"),
        ("Gateway", "gateway"),
        ("Zone", "zone"),
        ("Journal", "journal"),
        ("Client", "client"),
    ] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("src");
        let (listed, all) = (listed(heading), constants(&source, ".rs"));
        for name in constants(&source, "limits.rs") {
            assert!(listed.contains(&*name), "docs/limits.md lacks {name}, under {heading}");
        }
        for name in listed {
            assert!(all.contains(name), "docs/limits.md has {name}, and {folder} does not");
        }
    }
}

#[test]
fn the_page_has_every_key_of_the_limits_table() {
    let mut cluster = crate::harness::Cluster::new("limits.unheard_of = 1");
    cluster.fails("up", &["expected one of"]);
    let error = cluster.output("up", "stderr");
    let keys = error.split_once("expected one of").unwrap().1.lines().next().unwrap().split('`');
    let keys = BTreeSet::from_iter(keys.skip(1).step_by(2).map(|key| format!("limits.{key}")));
    let listed = listed("Settings").into_iter().filter(|key| key.starts_with("limits."));
    assert_eq!(keys, listed.map(String::from).collect());
}
