//! The sandbox's simulated players.

mod builder;
mod carrier;
mod ledger;
mod resident;
mod route;

pub use builder::Builder;
pub use carrier::Carrier;
pub use ledger::Ledger;
pub use resident::Resident;

use everzone_client::bots::{AnyBot, Purpose, Seat};

/// Whichever bot suits a seat.
pub fn for_seat(seat: Seat) -> AnyBot {
    match seat.purpose {
        Purpose::Load => AnyBot::new(Builder::new(seat).anywhere()),
        Purpose::Resident => AnyBot::new(Resident::new(&seat)),
        Purpose::Drill => AnyBot::new(Carrier::new(seat)),
    }
}
