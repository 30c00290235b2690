//! A cluster of this program's own processes, on a new world in a temporary folder.

use super::{
    cluster::{Cluster, Fault, Process},
    footprint::Footprint,
    programs::this_program,
    relay,
};
use crate::config::Config;
use anyhow::{Context, Result, ensure};
use everzone_world::ZoneId;
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    process::{Child, Command, Stdio, exit},
    thread,
};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System};
use tempfile::TempDir;
use tokio::{net::TcpSocket, sync::watch};

/// Each process reaches each zone through a relay of its own.
const MOST_ZONES: u32 = 32;

/// Ends this process when its stdin closes, as it does when the drill ends in any way.
pub(crate) fn tether() {
    thread::spawn(|| {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        exit(1)
    });
}

/// Bound but not listening, which keeps the port ours while its server is down, yet lets the
/// server have it.
fn reserve_port() -> io::Result<(TcpSocket, SocketAddr)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::UNSPECIFIED, 0).into())?;
    let address = (Ipv4Addr::LOCALHOST, socket.local_addr()?.port()).into();
    Ok((socket, address))
}

/// The user's, but open to bots, without the port that TLS would take, and with a history that
/// lasts long enough to be read.
fn config_for_bots(config: &Config) -> Result<String> {
    let mut table: toml::Table = config.text.parse()?;
    table.remove("tls");
    table.get_mut("gateway").and_then(|it| it.as_table_mut()?.remove("guests"));
    if config.retention.max_age_ms < 120_000 {
        table.remove("history");
    }
    Ok(table.to_string())
}

struct Member {
    process: Process,
    command: Command,
    child: Child,
    log: PathBuf,
    _port: TcpSocket,
}

impl Member {
    fn check_alive(&mut self) -> Result<()> {
        let (is_alive, name) = (self.child.try_wait()?.is_none(), &self.process.name);
        ensure!(is_alive, "{name} ended by itself: {}", self.last_words());
        Ok(())
    }

    fn last_words(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        log.lines().next_back().unwrap_or_default().into()
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(super) struct Local {
    members: Vec<Member>,
    cut: watch::Sender<BTreeSet<usize>>,
    token: String,
    folder: TempDir,
}

impl Local {
    pub fn start(config: &Config, gateways: u32) -> Result<Self> {
        let zones = config.zones.count;
        ensure!(
            zones <= MOST_ZONES,
            "zones.count is {zones}, and a local drill takes up to {MOST_ZONES}; use --compose"
        );
        let folder = TempDir::with_prefix("everzone-chaos-")?;
        let [file, data] = ["cluster.toml", "data"].map(|name| folder.path().join(name));
        fs::write(&file, config_for_bots(config)?)?;
        let token = crate::secrets::ADMIN_TOKEN.get(&data)?;
        let ports =
            (0..zones + gateways).map(|_| reserve_port()).collect::<io::Result<Vec<_>>>()?;
        let of_zones = Vec::from_iter(ports[..zones as usize].iter().map(|port| port.1));
        let (cut, mut members) = (watch::Sender::new(BTreeSet::new()), Vec::new());
        for (caller, (_port, address)) in ports.into_iter().enumerate() {
            let relay = |(callee, &address): (usize, &SocketAddr)| {
                let is_cut =
                    move |cut: &BTreeSet<_>| cut.contains(&caller) || cut.contains(&callee);
                Ok(relay::open(vec![address], cut.subscribe(), is_cut)?.to_string())
            };
            let relays = of_zones.iter().enumerate().map(relay).collect::<Result<Vec<_>>>()?;
            let mut command = this_program(&token)?;
            let process = match (caller as u32).checked_sub(zones) {
                None => {
                    command.args(["zone", "--id", &caller.to_string()]);
                    let zone = Some(ZoneId(caller as u32));
                    Process { name: format!("zone-{caller}"), zone, gateway: None }
                }
                Some(nth) => {
                    command.arg("gateway");
                    let name = format!("gateway{}", crate::compose::suffix('-', nth + 1));
                    Process { name, zone: None, gateway: Some(address) }
                }
            };
            let log = folder.path().join(format!("{}.log", process.name));
            command.arg("--config").arg(&file).arg("--data").arg(&data).arg("--tethered");
            command.args(["--listen", &address.to_string(), "--zone-addresses", &relays.join(",")]);
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&log)?);
            members.push(Member { child: command.spawn()?, process, command, log, _port });
        }
        Ok(Self { members, cut, token, folder })
    }

    fn system(&self) -> Result<System> {
        let pids = Vec::from_iter(self.members.iter().map(|it| Pid::from_u32(it.child.id())));
        let (mut system, wanted) = (System::new()?, ProcessRefreshKind::nothing().without_tasks());
        let ours = ProcessesToUpdate::Some(&pids);
        system.refresh_processes_specifics(ours, true, wanted.with_memory());
        Ok(system)
    }

    fn signal(&self, victim: usize, signal: Signal) -> Result<()> {
        let Member { child, process, .. } = &self.members[victim];
        let sent = self.system()?.process(Pid::from_u32(child.id())).map(|it| it.kill_with(signal));
        let sent = sent.flatten().filter(|&sent| sent).map(drop);
        sent.with_context(|| {
            format!("cannot send {signal} to {}; try --faults kill,cut", process.name)
        })
    }
}

impl Cluster for Local {
    fn processes(&self) -> Vec<Process> {
        self.members.iter().map(|it| it.process.clone()).collect()
    }

    fn token(&self) -> String {
        self.token.clone()
    }

    fn strike(&mut self, victim: usize, fault: Fault) -> Result<()> {
        self.members[victim].check_alive()?;
        match fault {
            Fault::Kill => {
                let child = &mut self.members[victim].child;
                child.kill().and_then(|()| child.wait())?;
            }
            Fault::Stop => {
                self.signal(victim, Signal::Term)?;
                let member = &mut self.members[victim];
                // Waiting would otherwise close it first.
                let _tether = member.child.stdin.take();
                let (is_clean, name) = (member.child.wait()?.success(), &member.process.name);
                ensure!(is_clean, "{name} did not stop cleanly: {}", member.last_words());
            }
            Fault::Pause => self.signal(victim, Signal::Stop)?,
            Fault::Cut => self.cut.send_modify(|cut| _ = cut.insert(victim)),
        }
        Ok(())
    }

    fn mend(&mut self, victim: usize, fault: Fault) -> Result<()> {
        match fault {
            Fault::Kill | Fault::Stop => {
                let member = &mut self.members[victim];
                member.child = member.command.spawn()?;
            }
            Fault::Pause => self.signal(victim, Signal::Continue)?,
            Fault::Cut => self.cut.send_modify(|cut| _ = cut.remove(&victim)),
        }
        Ok(())
    }

    fn check_alive(&mut self) -> Result<()> {
        self.members.iter_mut().try_for_each(Member::check_alive)
    }

    fn footprint(&mut self) -> Option<Footprint> {
        Some(Footprint::measure(&self.system().ok()?, &self.folder.path().join("data")))
    }

    fn keep_evidence(&mut self) -> String {
        self.folder.disable_cleanup(true);
        format!("The logs and journals are kept in {}", self.folder.path().display())
    }
}
