//! Gathers what one socket is sent in a tick, as WebSocket frames, for a single write.

use actix_http::ws::{CloseCode, OpCode, Parser};
use bytes::{Buf, Bytes, BytesMut};
use everzone_protocol::{
    motion,
    play::{Encoding, ServerMessage},
};

/// Left free before the motion sections, so that their header needs no second copy of them.
const HEADER_ROOM: usize = 40;
/// A tick's buffer is made a little larger than the last one needed, so that it seldom grows.
const SPARE_BYTES: usize = 128;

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
        let mut next = Vec::with_capacity(self.motion.len() * 9 / 8 + SPARE_BYTES);
        next.resize(HEADER_ROOM, 0);
        let (mut out, mut start) = (std::mem::replace(&mut self.motion, next), HEADER_ROOM);
        if std::mem::take(&mut self.seq_is_news) || out.len() > HEADER_ROOM {
            header.clear();
            motion::header(self.input_seq, out.len() - start, header);
            start = prepend(&mut out, start, header);
            binary_frame_header(out.len() - start, header);
            start = prepend(&mut out, start, header);
        }
        out.extend_from_slice(&std::mem::take(&mut self.rest));
        let mut changes = std::mem::take(&mut self.changes);
        if changes.is_empty() {
            let mut out = Bytes::from(out);
            out.advance(start);
            return out;
        }
        changes.extend_from_slice(&out[start..]);
        changes.freeze()
    }
}

/// Writes `header` just before `start`, and returns where it begins.
fn prepend(out: &mut [u8], start: usize, header: &[u8]) -> usize {
    out[start - header.len()..start].copy_from_slice(header);
    start - header.len()
}

/// RFC 6455, section 5.2. The library frames a payload only by copying it.
fn binary_frame_header(len: usize, header: &mut Vec<u8>) {
    const FINAL_BINARY: u8 = 0x82;
    header.clear();
    match len {
        0..126 => header.extend([FINAL_BINARY, len as u8]),
        126..65_536 => header.extend([FINAL_BINARY, 126, (len >> 8) as u8, len as u8]),
        _ => header.extend([FINAL_BINARY, 127].into_iter().chain((len as u64).to_be_bytes())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn motion_of_any_length_is_framed_as_the_library_would() {
        for len in (0..200).chain(65_500..65_540) {
            let (mut outgoing, section) = (Outgoing::new(Encoding::Cbor), vec![7; len]);
            outgoing.input_applied(u32::MAX);
            outgoing.motion(&section, len);
            let (mut message, mut expected) = (Vec::new(), BytesMut::new());
            motion::header(u32::MAX, len, &mut message);
            frame(&mut expected, Encoding::Cbor, &[message, section].concat());
            assert_eq!(outgoing.take(&mut Vec::new()), expected);
        }
    }
}
