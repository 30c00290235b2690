//! A disk that really fills.

use crate::{
    audit::audit,
    crowd::Crowd,
    stack::{GATEWAY, Stack},
    wait_until,
};
use tempfile::NamedTempFile;

const ZONE: &str = "zone-2";
const DISK_BYTES: u64 = 32 << 20;
/// The gateway mounts it too, or it would be emptied when the zone stops.
const SMALL_DISK: &str = r#"
services:
  gateway:
    volumes: ["zone-2:/small"]
volumes:
  zone-2:
    driver_opts: { type: tmpfs, device: tmpfs, o: "size=32m,uid=65532" }
"#;

/// Replaces a file on the small disk with as much as fits of one of this size.
fn set_ballast(stack: &Stack, bytes: u64) {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len(bytes).unwrap();
    let copied = stack.copy(file.path(), GATEWAY, "/small/ballast");
    assert_eq!(copied.is_ok(), bytes < DISK_BYTES, "{copied:?}");
}

#[test]
fn a_full_disk_is_named_takes_nothing_acknowledged_and_play_resumes_when_there_is_room() {
    let stack = Stack::written(1, SMALL_DISK);
    let api = stack.api();
    let free = || api.metric(r#"everzone_zone_disk_free_bytes{zone="2"}"#);

    // At the snapshot of a stop.
    wait_until("the room is known", || free() > 0.0);
    set_ballast(&stack, DISK_BYTES);
    wait_until("no room is left", || free() == 0.0);
    wait_until("even an idle zone is not ready", || api.text("readyz").contains("disk is full"));
    stack.docker(&["stop"], ZONE);
    assert_eq!(stack.inspect(ZONE)["State"]["ExitCode"], 1);
    assert!(stack.compose(&["logs", ZONE]).contains("disk is full"));
    set_ballast(&stack, 0);
    stack.docker(&["start"], ZONE);
    api.wait_until_ready();

    // At a commit under load, and then at the checkpoint with which SQLite closes.
    let crowd = Crowd::gather(api);
    set_ballast(&stack, DISK_BYTES);
    wait_until("readiness names the disk", || {
        api.text("readyz").contains("zone 2 is down: its disk is full")
    });
    assert_eq!(api.metric(r#"everzone_zone_state{zone="2",state="unwritable"}"#), 1.0);
    let health = stack.exec(ZONE, &["everzone", "health", "--zone", "2"]).unwrap_err();
    assert!(health.contains("disk is full"), "{health}");
    assert_eq!(api.of_zones("state"), ["running", "running", "down", "running"]);

    set_ballast(&stack, 0);
    api.wait_until_ready();
    crowd.wait_for_progress();
    let (report, ledgers) = crowd.leave();
    assert_eq!(report.reconnects, 0);
    assert_eq!(audit(api, &ledgers), [""; 0]);
}
