//! Runs a scenario's process once, answering each of its calls.

use crate::{
    Disk, Scenario,
    fault::{Call, Fault, GO, HALF, Saboteur},
};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

/// Only a process that hangs is silent for this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A running process, as its user has it.
pub struct Process {
    id: u32,
    root: PathBuf,
    told: PathBuf,
    /// How much had been told before it began.
    from: usize,
    telling: File,
    is_over: AtomicBool,
}

impl Process {
    /// Of its disk.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What it has printed, and what has been noted since it began.
    pub fn output(&self) -> String {
        self.told().split_off(self.from)
    }

    /// The same, and all from the processes before it.
    pub fn told(&self) -> String {
        fs::read_to_string(&self.told).expect("it was made with the disk")
    }

    /// Adds a line to what the disk's users were [told](Disk::told).
    pub fn note(&self, line: &str) {
        (&self.telling).write_all(format!("{line}\n").as_bytes()).expect("it can be written");
    }

    pub fn is_over(&self) -> bool {
        self.is_over.load(SeqCst)
    }

    /// It is not reaped while this is borrowed, so its id is still its own.
    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.id);
        Command::new("sh").args(["-c", &kill]).status().expect("there is a shell");
    }
}

/// Returns its calls. It must succeed, unless it met a fault and was killed or named that.
pub(crate) fn run<S: Scenario>(scenario: &S, disk: &mut Disk, fault: Option<&Fault>) -> Vec<Call> {
    let (socket, theirs) = UnixStream::pair().expect("there are sockets");
    let (told, from, root) = (disk.beside("told"), disk.told().len(), disk.root());
    let errors = File::create(disk.beside("errors")).expect("it can be written");
    let mut child = (scenario.command().current_dir(&root))
        .envs([("LD_PRELOAD", env!("ASK_LIBRARY").into()), ("DISK_ROOT", root.clone())])
        .stdin(OwnedFd::from(theirs))
        .stdout(disk.telling())
        .stderr(errors)
        .spawn()
        .expect("the program starts");
    let (id, telling, is_over) = (child.id(), disk.telling(), AtomicBool::new(false));
    let (process, mut calls) = (Process { id, root, told, from, telling, is_over }, Vec::new());
    let was_killed = thread::scope(|scope| {
        scope.spawn(|| {
            let accompany = AssertUnwindSafe(|| scenario.accompany(&process));
            // Nothing else would end the process.
            catch_unwind(accompany).inspect_err(|_| process.terminate()).map_err(resume_unwind)
        });
        let was_killed = serve(&socket, disk, Saboteur::new(fault), &mut calls);
        if !matches!(was_killed, Ok(false)) {
            child.kill().expect("it has not been reaped");
        }
        process.is_over.store(true, SeqCst);
        was_killed
    });
    let status = child.wait().expect("it was started");
    disk.look();

    let errors = fs::read_to_string(disk.beside("errors")).expect("it is text");
    let was_killed = was_killed.unwrap_or_else(|error| panic!("it hangs: {error}\n{errors}"));
    assert!(!errors.contains("panic"), "{errors}");
    if status.success() {
        disk.note_done();
    } else if !was_killed {
        let has_cause = fault.is_some_and(|fault| calls.contains(&fault.1));
        assert!(has_cause && status.code() == Some(1), "it failed with {status}: {errors}");
        assert!(scenario.names_the_place(&errors), "the error names no place: {errors}");
    }
    calls
}

/// Returns whether the process is to be killed, rather than having ended.
fn serve(
    mut socket: &UnixStream,
    disk: &mut Disk,
    mut saboteur: Saboteur,
    calls: &mut Vec<Call>,
) -> io::Result<bool> {
    socket.set_read_timeout(Some(PATIENCE))?;
    let (mut seen, mut may_have_renamed) = (BTreeMap::new(), false);
    for question in BufReader::new(socket).lines() {
        let question = match question {
            // It ended while one of its threads was asking.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => break,
            question => question?,
        };
        let [kind, offset, size, path] = question.splitn(4, ' ').collect::<Vec<_>>()[..] else {
            return Err(io::Error::other(question));
        };
        let (kind, path) = (kind.to_owned(), PathBuf::from(path));
        let file = without_random_part(&path);
        let count = seen.entry((kind.clone(), file.clone())).or_insert(0);
        calls.push(Call { kind, file, nth: std::mem::replace(count, *count + 1) });
        let call = calls.last().expect("it was just added");

        if may_have_renamed || call.kind == "sync" {
            disk.look();
        }
        may_have_renamed = matches!(&*call.kind, "create" | "rename" | "remove" | "sync");
        let Some(answer) = saboteur.answer(call) else { return Ok(true) };
        match (&*call.kind, answer, offset.parse::<usize>(), size.parse::<usize>()) {
            ("sync", GO, ..) => disk.sync(&path),
            ("sync", ..) => disk.fail_to_sync(&path),
            ("write", GO | HALF, Ok(at), Ok(size)) => disk.write(&path, at..at + size),
            _ => {}
        }
        _ = socket.write_all(&[answer]);
    }
    Ok(false)
}

/// A temporary file has another name in each run.
fn without_random_part(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.trim_end_matches(" (deleted)").rsplit_once('.') {
        Some(("", rest)) if rest.starts_with("tmp") => path.with_file_name(".tmp"),
        Some((stem, rest)) if rest.parse::<u64>().is_ok() => path.with_file_name(stem),
        _ => path.into(),
    }
}
