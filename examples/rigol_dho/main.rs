//! A Rigol DHO oscilloscope, spoken to in SCPI. It has not met real hardware.

mod driver;

fn main() -> std::process::ExitCode {
    driver::device().main()
}

#[cfg(test)]
mod tests;
