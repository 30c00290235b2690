//! Gathers what one socket is sent in a tick, as WebSocket frames, for a single write.

use actix_http::ws::{CloseCode, OpCode, Parser};
use bytes::{Bytes, BytesMut};
use everzone_protocol::{
    motion,
    play::{Encoding, ServerMessage},
};

/// Left free before the motion sections, so that their header needs no second copy of them.
const HEADER_ROOM: usize = 32;

/// A zone's CBOR message, which is transcoded at most once however many JSON clients get it.
pub(crate) struct Relayed<'a> {
    cbor: &'a [u8],
    json: Option<Vec<u8>>,
}

impl<'a> Relayed<'a> {
    pub fn new(cbor: &'a [u8]) -> Self {
        Self { cbor, json: None }
    }

    fn encoded(&mut self, encoding: Encoding) -> &[u8] {
        match encoding {
            Encoding::Cbor => self.cbor,
            Encoding::Json => self.json.get_or_insert_with(|| {
                let message = Encoding::Cbor.decode(self.cbor).unwrap_or_else(|cause| {
                    let reason = format!("part of the world cannot be written as JSON: {cause}");
                    ServerMessage::Error { reason, id: None, reconnect: None }
                });
                Encoding::Json.encode(&message)
            }),
        }
    }
}

fn frame(out: &mut BytesMut, encoding: Encoding, payload: &[u8]) {
    let kind = if encoding == Encoding::Json { OpCode::Text } else { OpCode::Binary };
    Parser::write_message(out, payload, kind, true, false);
}

pub(crate) struct Outgoing {
    pub encoding: Encoding,
    /// It is listed for the next flush.
    pub listed: bool,
    /// Goes before the motion, which may be of entities that it enters.
    changes: BytesMut,
    motion: Vec<u8>,
    /// Goes after the motion: whole cells, which already include it, and the player's own news.
    rest: BytesMut,
    input_seq: u32,
    seq_is_news: bool,
}

impl Outgoing {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            listed: false,
            changes: BytesMut::new(),
            motion: vec![0; HEADER_ROOM],
            rest: BytesMut::new(),
            input_seq: 0,
            seq_is_news: false,
        }
    }

    pub fn changes(&mut self, message: &mut Relayed) {
        frame(&mut self.changes, self.encoding, message.encoded(self.encoding));
    }

    /// Appends the first `len` bytes.
    #[inline(always)]
    pub fn motion(&mut self, section: &[u8], len: usize) {
        let end = self.motion.len() + len;
        self.motion.extend_from_slice(section);
        self.motion.truncate(end);
    }

    pub fn input_applied(&mut self, seq: u32) {
        (self.input_seq, self.seq_is_news) = (seq, true);
    }

    pub fn relay(&mut self, message: &mut Relayed) {
        frame(&mut self.rest, self.encoding, message.encoded(self.encoding));
    }

    pub fn send(&mut self, message: &ServerMessage) {
        frame(&mut self.rest, self.encoding, &self.encoding.encode(message));
    }

    pub fn control(&mut self, kind: OpCode, payload: &[u8]) {
        Parser::write_message(&mut self.rest, payload, kind, true, false);
    }

    pub fn close(&mut self, code: CloseCode) {
        Parser::write_close(&mut self.rest, Some(code.into()), false);
    }

    /// `header` is scratch space.
    pub fn take(&mut self, header: &mut Vec<u8>) -> Bytes {
        self.listed = false;
        let (mut out, rest) = (std::mem::take(&mut self.changes), std::mem::take(&mut self.rest));
        out.reserve(self.motion.len() + rest.len() + 16);
        if std::mem::take(&mut self.seq_is_news) || self.motion.len() > HEADER_ROOM {
            header.clear();
            motion::header(self.input_seq, self.motion.len() - HEADER_ROOM, header);
            let message = &mut self.motion[HEADER_ROOM - header.len()..];
            message[..header.len()].copy_from_slice(header);
            frame(&mut out, Encoding::Cbor, message);
            self.motion.truncate(HEADER_ROOM);
        }
        out.extend_from_slice(&rest);
        out.freeze()
    }
}
