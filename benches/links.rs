//! A SCPI query and a block over loopback TCP, beside a bare socket and PyVISA-py.
//!
//! `MHP_PYTHON` names a Python that has `pyvisa` and `pyvisa-py`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use mhp::{Device, Fault, Reader, Scpi, Signal};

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

/// Seconds for `count` calls.
fn time(count: usize, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    (0..count).try_for_each(|_| call())?;
    Ok(began.elapsed().as_secs_f64())
}

/// Gives each contender a round in turn, so that they share the machine's moods, and prints each
/// one's median beside the first's.
fn race(count: usize, contenders: &mut [(&str, &mut dyn FnMut() -> Result<f64>)]) -> Result<()> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, round), times) in contenders.iter_mut().zip(&mut times) {
            times.push(round()?);
        }
    }
    let mut baseline = None;
    for ((name, _), mut times) in contenders.iter().zip(times) {
        times.sort_by(f64::total_cmp);
        let median = times[ROUNDS / 2] * 1e6 / count as f64;
        let ratio = median / *baseline.get_or_insert(median);
        println!("{name:<28}{median:>9.1} µs{ratio:>7.2}x");
    }
    Ok(())
}

fn main() -> Result<()> {
    let python =
        std::env::var_os("MHP_PYTHON").context("set MHP_PYTHON to a Python with PyVISA-py")?;
    let address = serve()?;
    let state = tempfile::tempdir()?;
    let meter = Device::builder(Meter::default()).address(format!("tcp://{address}"));
    let meter = meter.state(state.path()).start()?;
    let mut socket = &TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let mut pyvisa = Command::new(python)
        .args([
            "-c",
            include_str!("links_pyvisa.py"),
            &address.port().to_string(),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut orders = pyvisa.stdin.take().context("no stdin")?;
    let mut reports = BufReader::new(pyvisa.stdout.take().context("no stdout")?).lines();

    let mut bare = |query: &[u8], length: usize| {
        socket.write_all(query)?;
        Ok(socket.read_exact(&mut vec![0; length])?)
    };
    let query = || {
        ensure!(meter.read(Meter::VOLTAGE)? == 1.25);
        Ok(())
    };
    race(
        QUERIES,
        &mut [
            ("query, bare socket", &mut || {
                time(QUERIES, || bare(b"VOLT?\n", 13))
            }),
            ("query, mhp", &mut || time(QUERIES, query)),
            ("query, PyVISA-py", &mut || {
                writeln!(orders, "{QUERIES}")?;
                Ok(reports.next().context("PyVISA-py has ended")??.parse()?)
            }),
        ],
    )?;
    drop(orders);
    pyvisa.wait()?;

    let length = block().len();
    let trace = || {
        ensure!(meter.read(Meter::TRACE_LENGTH)? as usize == BLOCK_BYTES);
        Ok(())
    };
    race(
        BLOCKS,
        &mut [
            ("2 MB block, bare socket", &mut || {
                time(BLOCKS, || bare(b"DATA?\n", length))
            }),
            ("2 MB block, mhp", &mut || time(BLOCKS, trace)),
        ],
    )
}
