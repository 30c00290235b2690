//! The running containers of a Compose project.

use super::{
    cluster::{Cluster, Fault, Process},
    programs::{output, program},
};
use crate::{
    config::reachable,
    operator::{list, text},
};
use anyhow::{Context, Result, ensure};
use everzone_world::ZoneId;
use serde_json::Value;

fn docker(args: &[&str]) -> Result<String> {
    output(program("docker").args(args)).with_context(|| format!("docker {}", args.join(" ")))
}

fn inspect(ids: &[&str]) -> Result<Vec<Value>> {
    Ok(serde_json::from_str(&docker(&[&["container", "inspect"], ids].concat())?)?)
}

struct Container {
    process: Process,
    id: String,
    /// Each with the container's aliases on it.
    networks: Vec<(String, Vec<String>)>,
    /// When the drill last saw it start. Docker would hide a crash by restarting it.
    started: Value,
}

impl Container {
    /// None for a service that is not Everzone's, such as a proxy.
    fn read(found: &Value) -> Result<Option<Self>> {
        let name = text(&found["Config"]["Labels"]["com.docker.compose.service"]);
        let command = Vec::from_iter(list(&found["Config"]["Cmd"]).iter().map(text));
        let process = match Vec::from_iter(command.iter().map(String::as_str))[..] {
            ["zone", "--id", id, ..] => {
                Process { name, zone: Some(ZoneId(id.parse()?)), gateway: None }
            }
            ["gateway", ..] => {
                let port = &found["NetworkSettings"]["Ports"]["8080/tcp"][0];
                let address = format!("{}:{}", text(&port["HostIp"]), text(&port["HostPort"]));
                let address = reachable(&address).parse().ok();
                let address =
                    address.with_context(|| format!("{name} does not publish port 8080"))?;
                Process { name, zone: None, gateway: Some(address) }
            }
            _ => return Ok(None),
        };
        let networks = found["NetworkSettings"]["Networks"].as_object().into_iter().flatten();
        let aliases = |on: &Value| list(&on["Aliases"]).iter().map(text).collect();
        let networks = networks.map(|(network, on)| (network.clone(), aliases(on))).collect();
        let (id, started) = (text(&found["Id"]), found["State"]["StartedAt"].clone());
        Ok(Some(Self { process, id, networks, started }))
    }

    fn state(&self) -> Result<Value> {
        Ok(inspect(&[&self.id])?[0]["State"].take())
    }
}

pub(super) struct Docker {
    project: String,
    containers: Vec<Container>,
    token: String,
}

impl Docker {
    pub fn find(project: &str) -> Result<Self> {
        let label = format!("--filter=label=com.docker.compose.project={project}");
        let ids = docker(&["ps", "--quiet", &label])?;
        ensure!(
            !ids.is_empty(),
            "no Compose project called {project} is running; `docker compose ls` lists them"
        );
        let found = inspect(&Vec::from_iter(ids.lines()))?;
        let containers = found.iter().filter_map(|it| Container::read(it).transpose());
        let mut containers = containers.collect::<Result<Vec<_>>>()?;
        // The order decides whom a seed picks.
        containers.sort_by(|a, b| a.process.name.cmp(&b.process.name));
        let gateway = containers.iter().find(|it| it.process.gateway.is_some());
        let gateway = gateway.with_context(|| format!("{project} runs no Everzone gateway"))?;
        let token = docker(&["exec", &gateway.id, "everzone", "token"])?;
        Ok(Self { project: project.into(), containers, token })
    }
}

impl Cluster for Docker {
    fn processes(&self) -> Vec<Process> {
        self.containers.iter().map(|it| it.process.clone()).collect()
    }

    fn token(&self) -> String {
        self.token.clone()
    }

    fn strike(&mut self, victim: usize, fault: Fault) -> Result<()> {
        let container @ Container { id, networks, process, .. } = &self.containers[victim];
        match fault {
            Fault::Kill => _ = docker(&["kill", id])?,
            Fault::Stop => {
                docker(&["stop", id])?;
                let code = &container.state()?["ExitCode"];
                ensure!(code == 0, "{} did not stop cleanly: it exited with {code}", process.name);
            }
            Fault::Pause => _ = docker(&["pause", id])?,
            Fault::Cut => {
                for (network, _) in networks {
                    docker(&["network", "disconnect", network, id])?;
                }
            }
        }
        Ok(())
    }

    fn mend(&mut self, victim: usize, fault: Fault) -> Result<()> {
        let container = &mut self.containers[victim];
        let id = &container.id;
        match fault {
            Fault::Kill | Fault::Stop => {
                docker(&["start", id])?;
                container.started = container.state()?["StartedAt"].take();
            }
            Fault::Pause => _ = docker(&["unpause", id])?,
            Fault::Cut => {
                for (network, aliases) in &container.networks {
                    let aliases = aliases.iter().flat_map(|alias| ["--alias", alias]);
                    docker(&Vec::from_iter(
                        ["network", "connect", network, id].into_iter().chain(aliases),
                    ))?;
                }
            }
        }
        Ok(())
    }

    fn check_alive(&mut self) -> Result<()> {
        let found = inspect(&Vec::from_iter(self.containers.iter().map(|it| &*it.id)))?;
        for (Container { process, started, .. }, found) in self.containers.iter().zip(found) {
            let state = &found["State"];
            let is_alive = state["Status"] == "running" && state["StartedAt"] == *started;
            ensure!(is_alive, "{} ended by itself", process.name);
        }
        Ok(())
    }

    fn keep_evidence(&mut self) -> String {
        format!("For the logs: docker compose --project-name {} logs", self.project)
    }
}
