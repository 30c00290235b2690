//! The floor: actix-ws reading every frame, and sending each socket one frame a tick.

use actix_web::{App, HttpRequest, HttpResponse, HttpServer, rt, web};
use actix_ws::Session;
use anyhow::Result;
use bytes::Bytes;
use std::{cell::RefCell, time::Duration};

/// The variable that gives the size of a frame.
pub const BYTES: &str = "BARE_FRAME_BYTES";

type Joining = web::Data<RefCell<Vec<Session>>>;

async fn upgrade(
    request: HttpRequest,
    body: web::Payload,
    joining: Joining,
) -> actix_web::Result<HttpResponse> {
    let (response, session, mut incoming) = actix_ws::handle(&request, body)?;
    rt::spawn(async move { while let Some(Ok(_)) = incoming.recv().await {} });
    joining.borrow_mut().push(session);
    Ok(response)
}

async fn broadcast(joining: Joining, bytes: usize) {
    let (mut sessions, mut ticks) = (Vec::new(), rt::time::interval(Duration::from_millis(50)));
    for tick in 1.. {
        // Shaped like a motion message, so that the players count it the same way.
        let mut frame = Vec::new();
        everzone_protocol::motion::header(tick, 0, &mut frame);
        frame.resize(bytes.max(frame.len()), 0);
        let frame = Bytes::from(frame);
        ticks.tick().await;
        sessions.append(&mut joining.borrow_mut());
        for session in &mut sessions {
            _ = session.binary(frame.clone()).await;
        }
    }
}

pub fn serve() -> Result<()> {
    // Less the WebSocket header.
    let bytes = std::env::var(BYTES)?.parse::<usize>()?.saturating_sub(4);
    let app = move || {
        let joining = Joining::default();
        rt::spawn(broadcast(joining.clone(), bytes));
        App::new().app_data(joining).route("/play", web::get().to(upgrade))
    };
    rt::System::new().block_on(async {
        let server = HttpServer::new(app).workers(1).tcp_nodelay(true).bind("127.0.0.1:0")?;
        println!("http://{}", server.addrs()[0]);
        Ok(server.run().await?)
    })
}
