//! Methods in a plan: a save is only recorded, and a later step can run what it would have saved.

use serde_json::{Map, Value, json};

use super::Planned;
use crate::client::Backend;
use crate::lab::log::Request;
use crate::methods::{Card, Record, Status, rehearse_save};
use crate::record::{Error, ErrorKind, Operation, Preview};
use crate::runtime::Order;

const NOTE: &str = "this is a plan, so nothing was written";

impl Planned {
    pub(super) fn save(&self, request: Request, params: &Value) -> Result<Value, Error> {
        let actions = self.descriptor().actions.iter();
        let driven: Vec<_> = actions
            .filter(|it| it.methods)
            .map(|it| it.name.clone())
            .collect();
        let current = |id: &str| self.method(&json!({"name": id})).ok();
        let record = rehearse_save(&params["method"], &driven, current).and_then(|record| {
            let order = Order::new(
                Operation::Invoke,
                record.action.clone(),
                record.params.clone(),
            );
            // A save meets only the gate's checks of values.
            match self.dry_run(&order) {
                Err(why) if is_about_values(&why) => Err(why),
                _ => Ok(record),
            }
        });
        let card = self.keep(request, record)?;
        Ok(json!({"saved": card, "validated": true, "note": NOTE}))
    }

    pub(super) fn retire(&self, request: Request, params: Value) -> Result<Value, Error> {
        let status = Status::Retired;
        let record = self
            .method(&params)
            .map(|record| Record { status, ..record });
        let card = self.keep(request, record)?;
        Ok(json!({"retired": true, "method": card, "note": NOTE}))
    }

    fn keep(&self, mut request: Request, record: Result<Record, Error>) -> Result<Card, Error> {
        request.method = record.as_ref().ok().map(|it| json!(it.provenance()));
        let record = self.judge(request, record)?;
        if let Some(plan) = self.lab.run.plan() {
            plan.methods
                .lock()
                .push((self.member.id.clone(), record.clone()));
        }
        Ok(record.into())
    }

    /// The method that `which` names, as the plan would have left it.
    fn method(&self, which: &Value) -> Result<Record, Error> {
        if let Some(record) = self.planned_method(which) {
            return Ok(record);
        }
        serde_json::from_value(self.query("methods/get", which.clone())?).map_err(|why| {
            Error::new(
                ErrorKind::Failed,
                format!("the device's method cannot be read: {why}"),
            )
        })
    }

    fn planned_method(&self, which: &Value) -> Option<Record> {
        let name = which["name"].as_str()?;
        let id = (name.split_once('/'))
            .unwrap_or((which["project"].as_str().unwrap_or("_shared"), name));
        let is_meant = |(device, record): &&(String, Record)| {
            *device == self.member.id
                && (record.project.as_str(), record.name.as_str()) == id
                && which["version"]
                    .as_u64()
                    .is_none_or(|it| it == record.version)
        };
        let methods = self.lab.run.plan()?.methods.lock();
        methods
            .iter()
            .rfind(is_meant)
            .map(|(_, record)| record.clone())
    }

    /// Dry-runs an order, filling in a method that the device itself has not been told of.
    pub(super) fn with_planned_method(
        &self,
        order: &Order,
        dry_run: impl Fn(&Order) -> Result<Preview, Error>,
    ) -> Result<Preview, Error> {
        let selection = order.selection.as_deref();
        let which = json!(selection.and_then(|it| it.method.as_ref()));
        let Some(record) = self
            .planned_method(&which)
            .filter(|it| it.action == order.name)
        else {
            return dry_run(order);
        };
        let mut method = record.provenance();
        if record.status == Status::Retired {
            let message = format!("an earlier step retires {method}; run another method");
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        let layers = [&which["overrides"], &order.input];
        let changes: Map<_, _> = layers
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(Map::clone)
            .collect();
        let mut params = record.params.as_object().cloned().unwrap_or_default();
        params.extend(changes.clone());
        method.overrides = (!changes.is_empty()).then_some(changes);
        let mut preview = dry_run(&Order::new(order.operation, record.action, params.into()))?;
        preview.project = selection
            .and_then(|it| it.project.clone())
            .or(Some(record.project));
        preview.method = Some(method);
        Ok(preview)
    }
}

fn is_about_values(refusal: &Error) -> bool {
    matches!(
        refusal.kind(),
        ErrorKind::LimitViolation | ErrorKind::InvalidValue
    )
}
