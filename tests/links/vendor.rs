//! How a vendor's library gets its configuration.

use std::marker::PhantomData;

use mhp::link::Sdk;
use mhp::{Device, Fault, Signal, Vendor};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::assert_fails;

struct Library<C>(PhantomData<C>);

impl<C: DeserializeOwned + Send + Sync + 'static> Sdk for Library<C> {
    type Config = C;

    fn open(_: &C) -> Result<Self, Fault> {
        Ok(Self(PhantomData))
    }
}

#[derive(Device, Default)]
#[device(class = "camera", link = Vendor<Library<()>>)]
struct Camera {
    #[signal(read = |_, link| link.observe(|_| Ok(7)))]
    frames: Signal<u8>,
}

#[derive(Deserialize)]
struct Place {
    #[serde(rename = "address")]
    _address: String,
}

#[derive(Device)]
#[device(class = "stage", link = Vendor<Library<Place>>)]
struct Stage;

#[test]
fn a_library_may_need_no_configuration() {
    let camera = Device::builder(Camera::default()).simulated().start();
    assert_eq!(camera.unwrap().read(Camera::FRAMES).unwrap(), 7);
}

#[test]
fn a_missing_setting_fails_the_start_and_says_where_to_give_it() {
    let start = Device::builder(Stage).simulated().start();
    assert_fails(start, "missing field `address`; check `--link`");
}
