//! A device's saved methods, with each action's own parameter type.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Device;
use super::device::decode;
use crate::driver::ActionKey;
use crate::methods::{Card, Diff, DiffRequest, Draft, Filter, Found, Listing, MethodRef};
use crate::methods::{Record, Retired, Saved};
use crate::record::{Error, ErrorKind};

/// The saved methods of a device. None of this actuates anything, so it takes no `Control`.
///
/// ```
/// use mhp::methods::{Draft, MethodRef};
/// use mhp::{Action, Device, Line, Schema};
/// # use mhp::link::Simulator;
/// # use serde::{Deserialize, Serialize};
///
/// #[derive(Schema, Serialize, Deserialize)]
/// struct Shake {
///     rpm: u16,
/// }
///
/// #[derive(Device, Default)]
/// #[device(class = "shaker", link = Line)]
/// struct Shaker {
///     #[action(command = "SHAKE {rpm}", methods)]
///     shake: Action<Shake>,
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # std::fs::write(folder.path().join("DEVICE.md"), "---\nid: shaker\nclass: shaker\n---\n")?;
/// # std::fs::write(folder.path().join("descriptor.yaml"), "{}")?;
/// # let builder = Device::builder(Shaker::default()).link(Simulator::new(|_| None));
/// let device = builder.package_at(&folder).start()?; // methods are kept in the package
/// let draft = Draft::new("gentle", Shake { rpm: 120 }).compounds(["yeast"]);
/// assert_eq!(device.methods().save(Shaker::SHAKE, draft)?.version, 1);
///
/// let faster = MethodRef::new("gentle").with("rpm", 150);
/// device.control()?.invoke_method(Shaker::SHAKE, faster).run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Methods<'a, D>(&'a Device<D>);

impl<D> Device<D> {
    /// Its saved methods. [`Control::invoke_method`](crate::Control::invoke_method) runs one.
    pub fn methods(&self) -> Methods<'_, D> {
        Methods(self)
    }
}

impl<D> Methods<'_, D> {
    /// The methods that pass `filter`.
    pub fn list(&self, filter: &Filter) -> Result<Listing, Error> {
        self.0.shared.query("methods/list", json!(filter))
    }

    /// The method with which `action` should run `compound`, or what to ask a person.
    pub fn find<I, O, R>(
        &self,
        action: ActionKey<D, I, O, R>,
        compound: &str,
        project: Option<&str>,
    ) -> Result<Found, Error> {
        let params = json!({"compound": compound, "project": project, "action": action.name()});
        self.0.shared.query("methods/find", params)
    }

    /// A method's whole record.
    pub fn get(&self, method: impl Into<MethodRef>) -> Result<Record, Error> {
        self.0.shared.query("methods/get", json!(method.into()))
    }

    /// A method's parameters as they were saved.
    pub fn params<I: DeserializeOwned, O, R>(
        &self,
        action: ActionKey<D, I, O, R>,
        method: impl Into<MethodRef>,
    ) -> Result<I, Error> {
        let record = self.get(method)?;
        if record.action != action.name() {
            let message = format!("this method is for `{}`; use that action", record.action);
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        decode(&record.params)
    }

    /// Saves a method, if its parameters pass the action's gate. New parameters make a new version.
    pub fn save<I: Serialize, O, R>(
        &self,
        action: ActionKey<D, I, O, R>,
        draft: Draft<I>,
    ) -> Result<Card, Error> {
        let params = json!({"method": draft.into_value(action.name())?});
        (self.0.shared.query("methods/save", params)).map(|saved: Saved| saved.saved)
    }

    /// Retires a method, with all its versions. Its files stay.
    pub fn retire(&self, method: impl Into<MethodRef>) -> Result<Card, Error> {
        let retired: Retired = self
            .0
            .shared
            .query("methods/delete", json!(method.into()))?;
        Ok(retired.method)
    }

    /// Compares two methods, or two versions of one.
    pub fn diff(&self, request: &DiffRequest) -> Result<Diff, Error> {
        self.0.shared.query("methods/diff", json!(request))
    }
}
