//! Each end of a TCP link proves that it holds the cluster's secret, and says who it is.
//!
//! The secret never crosses: each end hashes it with both greetings, which hold fresh nonces.
//! What follows is not encrypted, so links belong on a private network.

use super::tcp::Wire;
use crate::link::Caller;
use everzone_world::ZoneId;
use serde::{Deserialize, Serialize};
use std::io;
use tokio::io::{AsyncRead, AsyncWrite};

/// Changes whenever the link's messages do.
const VERSION: u32 = 1;

/// What one end of a TCP link proves, and requires of the other.
#[derive(Clone)]
pub struct Credentials {
    key: [u8; 32],
    world: String,
}

impl Credentials {
    /// `world` describes all that the two ends' settings must agree on.
    pub fn new(secret: &str, world: &str) -> Self {
        let key = blake3::derive_key("everzone link", secret.as_bytes());
        Self { key, world: format!("{world}, link version {VERSION}") }
    }

    fn proof(&self, prover: &Hello, other: &Hello, calling: bool) -> blake3::Hash {
        let transcript = postcard::to_stdvec(&(calling, prover, other)).expect("plain data");
        blake3::keyed_hash(&self.key, &transcript)
    }
}

#[derive(Serialize, Deserialize)]
struct Hello {
    nonce: [u8; 32],
    world: String,
    who: Caller,
    calling: Option<ZoneId>,
}

fn refuse<T>(reason: String) -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::PermissionDenied, reason))
}

/// Returns who the other end has proved to be, and the zone that it is calling.
pub(super) async fn shake(
    wire: &mut Wire<impl AsyncRead + AsyncWrite + Unpin>,
    credentials: &Credentials,
    who: Caller,
    calling: Option<ZoneId>,
) -> io::Result<(Caller, Option<ZoneId>)> {
    let mut ours = Hello { nonce: [0; 32], world: credentials.world.clone(), who, calling };
    getrandom::fill(&mut ours.nonce).map_err(io::Error::other)?;
    wire.send(&ours).await?;
    let theirs: Hello = wire.receive().await?;
    wire.send(credentials.proof(&ours, &theirs, calling.is_some()).as_bytes()).await?;
    let proof: [u8; 32] = wire.receive().await?;
    // Hashes compare in constant time.
    if credentials.proof(&theirs, &ours, calling.is_none()) != proof {
        return refuse(
            "it holds another secret; give every process the same EVERZONE_SECRET".into(),
        );
    }
    if theirs.world != ours.world {
        let (theirs, ours) = (theirs.world, ours.world);
        return refuse(format!("it runs ({theirs}) and this is ({ours}); share one cluster.toml"));
    }
    match calling {
        Some(zone) if theirs.who != Caller::Zone(zone.maker()) => {
            refuse(format!("{:?} answered instead; check zones.addresses", theirs.who))
        }
        _ => Ok((theirs.who, theirs.calling)),
    }
}
