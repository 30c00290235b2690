//! Runs other programs for a drill.

use anyhow::{Context, Result, ensure};
use std::{
    env,
    ffi::OsStr,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Enough to back up or verify a large world.
const LONGEST: Duration = Duration::from_secs(600);

/// It does not hear Ctrl-C, which must not keep a fault from being mended.
pub(super) fn program(name: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(name);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// With none of the settings that would point it at the user's own world.
pub(super) fn this_program(token: &str) -> Result<Command> {
    let mut command = program(env::current_exe()?);
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|it| it.starts_with("EVERZONE_") && it != "EVERZONE_LOG") {
            command.env_remove(name);
        }
    }
    command.env("EVERZONE_ADMIN_TOKEN", token);
    Ok(command)
}

/// Runs a program to its end, and gives its output.
pub(super) fn output(command: &mut Command) -> Result<String> {
    let (name, (send, ended)) = (command.get_program().display().to_string(), mpsc::channel());
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.with_context(|| format!("cannot run {name}"))?;
    thread::spawn(move || _ = send.send(child.wait_with_output()));
    let ran = ended.recv_timeout(LONGEST).with_context(|| format!("{name} does not end"))??;
    let complaint = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.success(), "{}", complaint.trim().trim_start_matches("error: "));
    Ok(String::from_utf8_lossy(&ran.stdout).trim().into())
}
