//! A SCPI query and a block over loopback TCP, beside a bare socket and PyVISA-py.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use anyhow::{Result, ensure};
use mhp::{Device, Fault, Reader, Scpi, Signal};
use serde_json::json;

use crate::python::Python;
use crate::race::{medians, print_cost, print_lead, time};

const ROUNDS: usize = 101;
const QUERIES: usize = 500;
const BLOCKS: usize = 10;
const BLOCK_BYTES: usize = 2_000_000;

#[derive(Device, Default)]
#[device(class = "meter", link = Scpi)]
struct Meter {
    #[signal(query = "VOLT?")]
    voltage: Signal<f64>,
    #[signal(read = Self::trace_length)]
    trace_length: Signal<u32>,
}

impl Meter {
    fn trace_length(&self, scpi: &Reader<Scpi>) -> Result<u32, Fault> {
        Ok(scpi.query_block("DATA?", BLOCK_BYTES)?.len().try_into()?)
    }
}

fn block() -> Vec<u8> {
    let header = format!("#9{BLOCK_BYTES:09}").into_bytes();
    let payload = (0..=255).cycle().take(BLOCK_BYTES);
    header.into_iter().chain(payload).chain(*b"\n").collect()
}

fn serve() -> Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || {
        for socket in listener.incoming().map_while(Result::ok) {
            std::thread::spawn(move || answer(&socket));
        }
    });
    Ok(address)
}

fn answer(mut socket: &TcpStream) -> Result<()> {
    socket.set_nodelay(true)?;
    let block = block();
    for line in BufReader::new(socket).lines() {
        socket.write_all(match line?.as_str() {
            "VOLT?" => b"+1.25000E+00\n",
            "DATA?" => &block,
            _ => b"ACME,METER,1,1\n",
        })?;
    }
    Ok(())
}

pub fn run(python: &Python) -> Result<()> {
    let address = serve()?;
    let state = tempfile::tempdir()?;
    let meter = Device::builder(Meter::default()).address(format!("tcp://{address}"));
    let meter = meter.state(state.path()).start()?;
    let mut socket = &TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let mut bare = |query: &[u8], length: usize| {
        socket.write_all(query)?;
        Ok(socket.read_exact(&mut vec![0; length])?)
    };

    ensure!(meter.read(Meter::VOLTAGE)? == 1.25);
    let [ours, least, pyvisa] = medians(
        ROUNDS,
        [
            &mut || time(QUERIES, |_| Ok(meter.read(Meter::VOLTAGE)?)),
            &mut || time(QUERIES, |_| bare(b"VOLT?\n", 13)),
            &mut || python.call("query", json!([address.port(), QUERIES])),
        ],
    )?;
    print_cost(
        "A query over TCP",
        ours,
        ("bare socket", least),
        "1.5x as long",
    );
    print_lead("A query over TCP", ours, ("PyVISA-py", pyvisa), "faster");

    ensure!(meter.read(Meter::TRACE_LENGTH)? as usize == BLOCK_BYTES);
    let length = block().len();
    let [ours, least] = medians(
        ROUNDS,
        [
            &mut || time(BLOCKS, |_| Ok(meter.read(Meter::TRACE_LENGTH)?)),
            &mut || time(BLOCKS, |_| bare(b"DATA?\n", length)),
        ],
    )?;
    print_cost("A block of 2 MB", ours, ("bare socket", least), "");
    Ok(())
}
