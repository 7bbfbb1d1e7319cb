//! A scope on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpListener;

pub const IDENTITY: &str = "RIGOL TECHNOLOGIES,DHO804,SIMULATED0001,00.01.02";

/// Serves one connection, and gives its address. The scope has no errors; `respond` hears every
/// other line, and may write its reply into the buffer.
pub fn serve(mut respond: impl FnMut(&str, &mut Vec<u8>) + Send + 'static) -> io::Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("tcp://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        let (socket, mut reply) = (listener.accept()?.0, Vec::new());
        socket.set_nodelay(true)?;
        for line in BufReader::new(&socket).lines() {
            match line?.as_str() {
                "*IDN?" => reply.extend(IDENTITY.bytes()),
                "SYST:ERR?" => reply.extend(b"0,\"No error\""),
                line => respond(line, &mut reply),
            }
            if !reply.is_empty() {
                reply.push(b'\n');
                (&socket).write_all(&reply)?;
                reply.clear();
            }
        }
        io::Result::Ok(())
    });
    Ok(address)
}

pub fn write_block(reply: &mut Vec<u8>, payload: &[u8]) {
    reply.extend(format!("#9{:09}", payload.len()).bytes());
    reply.extend(payload);
}
