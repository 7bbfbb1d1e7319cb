"""Times PyVISA-py queries against the benchmark's instrument, one round per line read."""

import sys
import time

import pyvisa


def main(port: int) -> None:
    meter = pyvisa.ResourceManager("@py").open_resource(
        f"TCPIP::127.0.0.1::{port}::SOCKET",
        read_termination="\n",
        write_termination="\n",
    )
    for line in sys.stdin:
        began = time.perf_counter()
        for _ in range(int(line)):
            assert float(meter.query("VOLT?")) == 1.25
        print(time.perf_counter() - began, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
