//! G3: a declaration resolves, and is the one that was reviewed.

use serde_json::json;

use super::Disagreements;
use crate::client::Device;
use crate::codec::canonical;
use crate::controlled::{Declaration, McpClientDriver};
use crate::driver::Risk;
use crate::package::Package;

/// What a declaration is held to.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// The least risk that its riskiest command may declare.
    pub risk_floor: Risk,
    /// What [`check_resolution`] gave when the declaration was last reviewed.
    pub fingerprint: Option<String>,
}

/// G3: compiles `declaration`, binds `package` to it, and gives the policy's fingerprint.
///
/// That is `sha256:<hex>` over the whole declaration, the effective descriptor and the version of
/// this library, which stands for the compiler and the checks. Nothing is started.
///
/// [`gates`](crate::controlled::gates) has an example.
pub fn check_resolution(
    declaration: Declaration,
    package: Option<Package>,
    expected: &Expected,
) -> Result<String, Disagreements> {
    let contract = (declaration.compile()).map_err(|problems| Disagreements(problems.0))?;
    let mut builder = Device::builder(McpClientDriver::new(contract.clone()));
    if let Some(package) = package {
        builder = builder.package(package);
    }
    let policy = json!({
        "declaration": contract,
        "descriptor": builder.descriptor_yaml().map_err(Disagreements::one)?,
        "mhp": env!("CARGO_PKG_VERSION"),
    });
    let fingerprint = format!("sha256:{}", canonical::hex(&canonical::sha256(&policy)));

    let risks = contract.commands.iter().map(|command| command.risk);
    let (risk, floor) = (risks.max().unwrap_or_default(), expected.risk_floor);
    let too_low = (risk < floor).then(|| {
        format!("the highest risk is {risk:?}, under the floor {floor:?}; raise a command's `risk`")
    });
    let reviewed = expected.fingerprint.as_ref();
    let changed = reviewed.filter(|it| **it != fingerprint).map(|reviewed| {
        format!(
            "the policy has changed: its fingerprint is {fingerprint}, not {reviewed}; review \
             the declaration and its package, then expect the new one"
        )
    });
    Disagreements::none_of(too_low.into_iter().chain(changed))?;
    Ok(fingerprint)
}
