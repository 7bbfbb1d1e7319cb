use mhp::link::Sdk;
use mhp::{Device, Fault, Reader, Signal, Vendor};

#[derive(Device)]
#[device(class = "stage", link = Vendor<S>)]
struct Stage<S: Sdk> {
    #[signal(read = Self::position)]
    position: Signal<f64>,
    library: std::marker::PhantomData<fn() -> S>,
}

impl<S: Sdk> Stage<S> {
    fn position(&self, sdk: &Reader<Vendor<S>>) -> Result<f64, Fault> {
        Ok(sdk.effect(|_| Ok(1.5)).run()?.1)
    }
}

fn main() {}
