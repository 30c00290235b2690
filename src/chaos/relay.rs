//! TCP relays on loopback: the links that a drill cuts, and the bots' load balancer.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    pin::pin,
};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    select,
    sync::watch::{self, Receiver},
};

/// Gives each connection to the next of `targets` that takes it.
pub(super) fn balance(targets: Vec<SocketAddr>) -> io::Result<SocketAddr> {
    open(targets, watch::channel(()).1, |()| false)
}

/// The same, but while `is_cut`, bytes wait and no connection is reset, as in a real partition.
pub(super) fn open<T: Send + Sync + 'static>(
    mut targets: Vec<SocketAddr>,
    state: Receiver<T>,
    is_cut: impl Fn(&T) -> bool + Copy + Send + Sync + 'static,
) -> io::Result<SocketAddr> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (address, listener) = (listener.local_addr()?, TcpListener::from_std(listener)?);
    tokio::spawn(async move {
        loop {
            let Ok((caller, _)) = listener.accept().await else { continue };
            targets.rotate_left(1);
            let (targets, mut state) = (targets.clone(), state.clone());
            tokio::spawn(async move {
                let mut carrying = pin!(carry(caller, targets));
                while state.wait_for(|it| !is_cut(it)).await.is_ok() {
                    select! {
                        _ = &mut carrying => return,
                        true = async { state.wait_for(is_cut).await.is_ok() } => {}
                    }
                }
            });
        }
    });
    Ok(address)
}

async fn carry(mut caller: TcpStream, targets: Vec<SocketAddr>) -> io::Result<(u64, u64)> {
    let mut callee = TcpStream::connect(&targets[..]).await?;
    caller.set_nodelay(true)?;
    callee.set_nodelay(true)?;
    copy_bidirectional(&mut caller, &mut callee).await
}
