//! The command line. Data goes to stdout, and logs and errors to stderr.

use crate::{
    App, Pages, app, chaos, compose,
    config::Config,
    console, data, health, logs, migrate, new,
    operator::{self, Remote},
    processes::{self, DEFAULT_DATA, stop_signal, until_signal},
    residents::Residents,
    secrets::ADMIN_TOKEN,
};
use anyhow::{Result, ensure};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use everzone_client::{
    Encoding,
    bots::{Options, run_until},
};
use everzone_world::Game;
use std::{path::PathBuf, process::ExitCode, time::Duration};

/// A server for persistent multiplayer worlds.
#[derive(Parser)]
#[command(name = "everzone", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
#[command(next_help_heading = "Server options")]
struct Server {
    /// [default: cluster.toml if there is one]
    #[arg(long, global = true, value_name = "FILE", env = "EVERZONE_CONFIG")]
    config: Option<PathBuf>,
    /// The folder for journals and secrets
    #[arg(long, global = true, value_name = "DIR", env = "EVERZONE_DATA", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Where this process listens, instead of its address in the config
    #[arg(long, global = true, value_name = "HOST:PORT", env = "EVERZONE_LISTEN")]
    listen: Option<String>,
    /// Replaces zones.addresses
    #[arg(
        long,
        global = true,
        value_name = "HOST:PORT,…",
        env = "EVERZONE_ZONE_ADDRESSES",
        value_delimiter = ','
    )]
    zone_addresses: Option<Vec<String>>,
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "EVERZONE_LOG_FORMAT",
        default_value = "text"
    )]
    log_format: logs::Format,
    /// Exits when stdin closes, so that it cannot outlive the drill that started it
    #[arg(long, global = true, hide = true)]
    tethered: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Runs the whole cluster in one process (the default)
    Up {
        /// Fills the world with this many of the game's bots
        #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=1000))]
        bots: u32,
    },
    /// Runs one zone
    Zone {
        #[arg(long, env = "EVERZONE_ZONE")]
        id: u32,
    },
    /// Runs one gateway
    Gateway,
    /// Plays with simulated players, and reports how it went
    Bots(Bots),
    /// Kills, pauses and cuts off a cluster while bots play, and then audits its world
    Chaos(chaos::Options),
    /// Makes a new game's project, with its page, test and Docker files
    New(new::New),
    /// Prints the admin token, for `Authorization: Bearer TOKEN`
    Token,
    /// Prints a link that signs in to the console with the admin token
    Console,
    /// Exits 0 if the gateway is ready, or with --zone, if that zone is running
    Health {
        #[arg(long, value_name = "ID", env = "EVERZONE_ZONE")]
        zone: Option<u32>,
    },
    /// Brings a stopped world up to this version of the game, after backing it up
    Migrate {
        /// Only this zone, and its matches
        #[arg(long, value_name = "ID")]
        zone: Option<u32>,
        /// Does all the work, and then drops it
        #[arg(long)]
        dry_run: bool,
    },
    /// Prints the docker-compose.yml that runs the configured zones, to go beside cluster.toml
    Compose(compose::Options),
    /// Copies the whole world, as of one moment, while it runs
    Backup(data::Backup),
    #[command(flatten)]
    Data(data::Command),
    #[command(flatten)]
    Operator(Box<operator::Command>),
}

#[derive(Args)]
struct Bots {
    #[arg(long, default_value = "http://127.0.0.1:8080")]
    url: String,
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=100_000))]
    count: u32,
    /// Such as 30s or 5m
    #[arg(long, default_value = "30s", value_parser = everzone_protocol::duration)]
    duration: Duration,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value = "cbor", value_parser = ["cbor", "json"])]
    encoding: String,
    /// Prints the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn main<G: Game>(App { pages, bots, .. }: App<G>) -> ExitCode {
    let version = format!("{} with {} version {}", env!("CARGO_PKG_VERSION"), G::NAME, G::VERSION);
    let matches = Cli::command().version(&*version.leak()).get_matches();
    let Cli { command, server } = Cli::from_arg_matches(&matches).unwrap_or_else(|it| it.exit());
    let logs = server.log_format;
    logs.start();
    _ = rlimit::increase_nofile_limit(crate::processes::OPEN_FILES);
    if server.tethered {
        chaos::tether();
    }
    let ended = actix::System::new().block_on(async {
        match command.unwrap_or(Command::Up { bots: 0 }) {
            Command::Bots(options) => run_bots(options, bots).await,
            Command::New(new) => new.run(),
            Command::Token => ADMIN_TOKEN.existing(&server.data).map(|token| println!("{token}")),
            Command::Console => print_link::<G>(server),
            Command::Backup(backup) if backup.stopped => {
                backup.of_stopped(&server.config::<G>()?, &server.data)
            }
            Command::Backup(backup) => backup.of_running(&server.remote::<G>(&backup.url)?),
            Command::Data(command) => {
                let config = server.config.or(command.own_config(&server.data)?);
                command.run(&Config::load::<G>(config.as_deref())?, &server.data)
            }
            Command::Operator(command) => command.run(&server.remote::<G>(&command.target().url)?),
            command => serve::<G>(command, server, pages, bots).await,
        }
    });
    ended.map_or_else(
        |error| {
            logs.last_words(&error);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

impl Server {
    /// The file, with the flags laid over it.
    fn config<G: Game>(&self) -> Result<Config> {
        let mut config = Config::load::<G>(self.config.as_deref())?;
        config.zones.addresses = self.zone_addresses.clone().or(config.zones.addresses);
        config.gateway.listen = self.listen.clone().unwrap_or(config.gateway.listen);
        Ok(config)
    }

    fn remote<G: Game>(&self, url: &Option<String>) -> Result<Remote> {
        let url = match url {
            Some(url) => url.clone(),
            None => self.config::<G>()?.gateway.local_address(),
        };
        Ok(Remote::new(&url, &ADMIN_TOKEN.existing(&self.data)?))
    }
}

fn print_link<G: Game>(server: Server) -> Result<()> {
    let address = server.config::<G>()?.gateway.local_address();
    println!("{}", console::link(address, &ADMIN_TOKEN.existing(&server.data)?));
    Ok(())
}

async fn serve<G: Game>(
    command: Command,
    server: Server,
    pages: Pages,
    bots: app::Bots,
) -> Result<()> {
    let mut config = server.config::<G>()?;
    config.pages = pages;
    let (config, data, listen) = (&config, &server.data, &server.listen);
    if matches!(command, Command::Up { .. } | Command::Zone { .. } | Command::Migrate { .. }) {
        data::prepare(data)?;
    }
    match command {
        Command::Zone { id } => {
            let (zone, listen) = (config.zone(id)?, listen.as_deref());
            until_signal(async |stop| processes::zone(config, data, zone, listen, stop).await).await
        }
        Command::Gateway => {
            until_signal(async |stop| processes::gateway(config, data, stop).await).await
        }
        Command::Migrate { zone, dry_run } => {
            migrate::run(config, data, zone.map(|id| config.zone(id)).transpose()?, dry_run)
        }
        Command::Chaos(options) => options.run(config, bots).await,
        Command::Compose(options) => options.print(config),
        Command::Health { zone: Some(id) } => health::zone(config, data, config.zone(id)?).await,
        Command::Health { zone: None } => health::gateway(config),
        Command::Up { bots: count } => {
            let residents = Residents { count, bots };
            until_signal(async |stop| processes::up(config, data, residents, stop).await).await
        }
        _ => unreachable!("the other commands need no config"),
    }
}

async fn run_bots(args: Bots, bots: app::Bots) -> Result<()> {
    let encoding = if args.encoding == "json" { Encoding::Json } else { Encoding::Cbor };
    let options = Options::new(args.url, args.count as usize, args.duration);
    let options = Options { seed: args.seed, encoding, ..options };
    let (report, _) = run_until(options, bots, stop_signal()?).await;
    if args.json {
        println!("{}", serde_json::to_string(&report)?);
    } else {
        println!("{report}");
    }
    let missing = u64::from(args.count) - report.joined;
    ensure!(missing == 0, "{missing} of {} bots could not join", args.count);
    Ok(())
}
