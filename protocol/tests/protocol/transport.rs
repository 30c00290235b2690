//! Links over TCP, on loopback ports that each test binds for itself.

use everzone_protocol::{link::*, request::*, transport::*};
use everzone_world::ZoneId;
use futures_util::StreamExt;
use std::{pin::pin, time::Duration};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::mpsc,
};

const ZONE: ZoneId = ZoneId(2);

struct Zone {
    address: String,
    callers: mpsc::Receiver<Incoming>,
}

impl Zone {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (door, callers)) = (listener.local_addr().unwrap().to_string(), door());
        tokio::spawn(serve(listener, Credentials::new("secret", "seed 1"), ZONE, door));
        Self { address, callers }
    }

    fn route(&self, secret: &str, world: &str) -> Route {
        Route::Tcp { address: self.address.clone(), credentials: Credentials::new(secret, world) }
    }

    async fn answer(&mut self, first: Vec<FromZone>) -> Incoming {
        let incoming = self.callers.recv().await.unwrap();
        incoming.link.tx.send(first).await.unwrap();
        incoming
    }
}

async fn soon<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), work).await.expect("the link is stuck")
}

#[tokio::test]
async fn batches_cross_both_ways_in_order() {
    let (mut zone, caller) = (Zone::start().await, Caller::Zone(ZoneId(5)));
    let route = zone.route("secret", "seed 1");
    let both = async { tokio::join!(route.call(caller, ZONE), zone.answer(vec![])) };
    let (called, mut incoming) = soon(both).await;
    let (mut link, first) = called.unwrap();
    assert_eq!((incoming.caller, first), (caller, vec![]));
    // Most are longer than a stranger may send.
    let asset = |id: u64| bytes::Bytes::from(vec![id as u8; id as usize * 1000]);
    let ask = |id| {
        vec![ToZone::Ask {
            id,
            request: Request::PutAsset(everzone_world::AssetId([0; 32]), asset(id)),
        }]
    };
    let reply = |id| vec![FromZone::Reply { id, reply: Reply::Asset(asset(id)) }];
    for id in 0..100 {
        link.tx.send(ask(id)).await.unwrap();
        incoming.link.tx.send(reply(id)).await.unwrap();
    }
    for id in 0..100 {
        assert_eq!(soon(incoming.link.rx.recv()).await, Some(ask(id)));
        assert_eq!(soon(link.rx.recv()).await, Some(reply(id)));
    }
    drop(link);
    assert_eq!(soon(incoming.link.rx.recv()).await, None);
}

#[tokio::test]
async fn a_wrong_secret_world_or_zone_is_refused_by_name() {
    let zone = Zone::start().await;
    let mistakes = [
        ("guess", "seed 1", ZONE, "another secret"),
        ("secret", "seed 9", ZONE, "it runs (seed 1"),
        ("secret", "seed 1", ZoneId(3), "zones.addresses"),
    ];
    for (secret, world, wanted, cause) in mistakes {
        let called = soon(zone.route(secret, world).call(Caller::Gateway, wanted)).await;
        let error = called.err().unwrap().to_string();
        assert!(error.contains(cause) && error.contains(&zone.address), "{error}");
    }
}

#[tokio::test]
async fn strangers_are_hung_up_on_and_never_reach_the_door() {
    let mut zone = Zone::start().await;
    let garbage: [&[u8]; 4] = [b"GET / HTTP/1.1\r\n\r\n", &[255; 8], b"\0\0\0\x03abc", &[0; 8]];
    for bytes in garbage {
        let mut stranger = TcpStream::connect(&zone.address).await.unwrap();
        stranger.write_all(bytes).await.unwrap();
        // A close and a reset are both hanging up.
        _ = soon(stranger.read_to_end(&mut Vec::new())).await;
    }
    for (secret, world) in [("guess", "seed 1"), ("secret", "seed 9")] {
        assert!(soon(zone.route(secret, world).call(Caller::Zone(ZoneId(9)), ZONE)).await.is_err());
    }
    let route = zone.route("secret", "seed 1");
    tokio::spawn(async move { route.call(Caller::Gateway, ZONE).await.map(drop) });
    assert_eq!(soon(zone.answer(vec![])).await.caller, Caller::Gateway);
    assert!(zone.callers.is_empty());
}

#[tokio::test]
async fn a_kept_link_is_made_again_after_it_breaks() {
    let (over_tcp, (door, callers)) = (Zone::start().await, door());
    let local = Zone { address: String::new(), callers };
    for (route, mut zone) in
        [(over_tcp.route("secret", "seed 1"), over_tcp), (Route::Local(door), local)]
    {
        let mut events = pin!(keep_link(route, Caller::Gateway, ZONE));
        for n in 0..3 {
            let first = vec![FromZone::Admitted(n)];
            let full = async { zone.callers.recv().await.unwrap().turn_away("no room".into()) };
            let (failed, ()) = soon(async { tokio::join!(events.next(), full) }).await;
            let Some(LinkEvent::Unanswered(why)) = failed else { panic!("the call was taken") };
            assert_eq!(
                (why.kind(), &*why.to_string()),
                (std::io::ErrorKind::StorageFull, "no room")
            );
            // A zone that is restarting drops a call.
            let restarting = async { drop(zone.callers.recv().await) };
            let (failed, ()) = soon(async { tokio::join!(events.next(), restarting) }).await;
            assert!(matches!(failed, Some(LinkEvent::Unanswered(_))));
            let answer = zone.answer(first.clone());
            let (up, incoming) = soon(async { tokio::join!(events.next(), answer) }).await;
            assert!(matches!(up, Some(LinkEvent::Up(_))));
            let batch = soon(events.next()).await;
            assert!(matches!(batch, Some(LinkEvent::Batch(batch)) if batch == first));
            drop(incoming);
            assert!(matches!(soon(events.next()).await, Some(LinkEvent::Down)));
        }
    }
}
