//! A whole cluster in one thread, on virtual time.
//!
//! A [`Cluster`] runs the real zones, journals, gateways and client sessions of any game. It
//! checks the promises at every commit and every message, and panics when one is broken.
//! [`seeded`] lets one number choose a world, a workload and its faults, and [`steps`] fails
//! each step of a piece of work in turn.
//!
//! ```
//! use everzone_sandbox::{Action, Config, Sandbox, names::GOLD};
//! use everzone_sim::{Cluster, Options};
//!
//! let mut cluster = Cluster::new::<Sandbox>(Config::default(), Options::default());
//! let ada = cluster.join("ada");
//! cluster.give(ada, GOLD, 5);
//! cluster.act(ada, Action::Eat { item: GOLD, count: 2 }).unwrap();
//! cluster.kill(cluster.zone_of(ada));
//! cluster.settle();
//! assert_eq!(cluster.replica(ada).you.count(GOLD), 3);
//! ```

mod backups;
mod checks;
mod cluster;
mod disks;
mod faults;
mod gateways;
mod links;
mod matches;
mod net;
mod operator;
mod players;
mod report;
pub mod seeded;
pub mod steps;
mod stored;
mod undos;
mod zones;

pub use cluster::{Cluster, Options};
pub use disks::Lie;
pub use net::{GatewayId, Node, Player};
pub use report::Report;
