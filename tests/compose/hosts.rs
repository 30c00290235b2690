//! What changes when processes are on machines of their own.

use crate::{
    api::Api,
    audit::audit,
    crowd::{BOTS, Crowd},
    stack::{GATEWAY, SECOND_GATEWAY, Stack, ZONES},
};
use std::{
    io,
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    thread,
};

/// A load balancer: it gives each connection to the next of the ports that takes it.
fn balance(mut ports: [u16; 2]) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            ports.rotate_left(1);
            let connect = |&port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok();
            let Some(server) = ports.iter().find_map(connect) else { continue };
            for ends in [[&client, &server], [&server, &client]] {
                let [mut from, mut to] = ends.map(|it| it.try_clone().unwrap());
                thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
        }
    });
    port
}

fn address(stack: &Stack, service: &str) -> Ipv4Addr {
    let format = "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}";
    stack.docker(&["inspect", format], service).parse().unwrap()
}

#[test]
fn behind_two_gateways_zones_move_and_restart_in_turn_and_nothing_is_lost() {
    let stack = Stack::written(2, "");
    let gateways = stack.ports().map(|port| Api::new(port).with_token(&stack.api().token));
    let wait_until_ready = || gateways.iter().for_each(Api::wait_until_ready);
    wait_until_ready();
    let crowd = Crowd::gather_at(&Api::new(balance(stack.ports())).url, stack.api());
    let sockets = |metric| gateways.each_ref().map(|it| it.metric(metric) as usize);
    assert_eq!(sockets("everzone_sockets"), [BOTS / 2; 2]);

    // Docker gives out the lowest free address, so each returns where the other was.
    let mut movers = [ZONES[1], ZONES[2]].map(|zone| (address(&stack, zone), zone));
    movers.sort();
    let [(low, first), (high, second)] = movers;
    for (act, zone) in [("kill", first), ("kill", second), ("start", second), ("start", first)] {
        stack.docker(&[act], zone);
    }
    assert_eq!([first, second].map(|zone| address(&stack, zone)), [high, low]);
    wait_until_ready();
    crowd.wait_for_progress();

    let roll = |services: &[&str]| {
        for service in services {
            stack.docker(&["restart"], service);
            wait_until_ready();
            crowd.wait_for_progress();
        }
    };
    roll(&ZONES);
    assert_eq!(stack.api().of_zones("restarts"), [0, 1, 1, 0], "a restart in turn is clean");
    assert_eq!(sockets("everzone_sockets"), [BOTS / 2; 2]);
    assert_eq!(sockets("everzone_sockets_opened_total"), [BOTS / 2; 2], "a socket was dropped");

    roll(&[GATEWAY, SECOND_GATEWAY]);
    let (report, ledgers) = crowd.leave();
    assert!(report.reconnects >= BOTS as u64);
    assert_eq!(audit(&gateways[1], &ledgers), [""; 0]);
}
