use std::collections::HashSet;

use mhp::Package;
use mhp::controlled::gates::{Expected, check_resolution};
use mhp::controlled::{Declaration, ToolSpec};
use mhp::driver::{Approval, Risk};
use mhp::shape::{Kind, Shape};
use mhp_fixtures::rigol::Rigol;

use crate::assert_fails;

fn fingerprint(declaration: Declaration, package: Option<Package>) -> String {
    check_resolution(declaration, package, &Expected::default()).unwrap()
}

fn tool<'a>(scope: &'a mut Declaration, name: &str) -> &'a mut ToolSpec {
    scope.tools.iter_mut().find(|it| it.name == name).unwrap()
}

/// The first parameter of `configure_channel`: the channel's number.
fn channel(scope: &mut Declaration) -> &mut Shape {
    let mut commands = scope.commands.iter_mut();
    let command = commands.find(|it| it.name == "configure_channel").unwrap();
    let Kind::Object(fields) = &mut command.input.kind else {
        panic!("parameters are an object");
    };
    &mut fields[0].shape
}

fn package(descriptor: &str) -> Option<Package> {
    let card = "---\nid: scope\nclass: oscilloscope\ntags: [test]\ndescription: A scope.\n---\n";
    Some(Package::embedded(&[("DEVICE.md", card), ("descriptor.yaml", descriptor)]).unwrap())
}

#[test]
fn an_unchanged_declaration_keeps_its_fingerprint() {
    let package = || Some(Rigol::PACKAGE.embedded());
    let reviewed = fingerprint(Rigol::declaration(), package());
    let expected = Expected {
        fingerprint: Some(reviewed.clone()),
        ..Expected::default()
    };
    let again = check_resolution(Rigol::declaration(), package(), &expected);
    assert_eq!(again, Ok(reviewed));
}

#[test]
fn every_change_of_policy_is_noticed() {
    let changes: [fn(&mut Declaration); 14] = [
        |it| it.source.commit = "0".repeat(40),
        |it| it.request_timeout_ms += 1,
        |it| it.safety = None,
        |it| it.safety.as_mut().unwrap().equals = "WAIT".into(),
        |it| it.reads.clear(),
        |it| tool(it, "get_measurement").effectful = false,
        |it| tool(it, "get_measurement").echoes.clear(),
        |it| tool(it, "get_waveform").prerequisite = None,
        |it| tool(it, "identify").error_prefixes.clear(),
        |it| tool(it, "identify").lines.last -= 1,
        |it| it.commands[0].approval = Approval::Confirm,
        |it| it.commands[0].risk = Risk::R1,
        |it| channel(it).limits.max = Some(2.into()),
        |it| channel(it).limits.source = Some("the manual".into()),
    ];
    let reviewed = fingerprint(Rigol::declaration(), None);
    let expected = Expected {
        fingerprint: Some(reviewed.clone()),
        ..Expected::default()
    };
    let mut seen = HashSet::from([reviewed]);
    for change in changes {
        let mut scope = Rigol::declaration();
        change(&mut scope);
        assert!(seen.insert(fingerprint(scope.clone(), None)));
        assert_fails(check_resolution(scope, None, &expected), "has changed");
    }
}

#[test]
fn the_packages_rules_are_part_of_the_fingerprint() {
    let with = |approval| {
        let descriptor = format!("actions: [{{name: identify, approval: {approval}}}]");
        fingerprint(Rigol::declaration(), package(&descriptor))
    };
    assert_ne!(with("auto"), with("confirm"));
}

#[test]
fn a_limit_without_a_source_does_not_resolve() {
    let mut scope = Rigol::declaration();
    channel(&mut scope).limits.source = None;
    let verdict = check_resolution(scope, None, &Expected::default());
    assert_fails(verdict, "`source`");
}

#[test]
fn a_package_that_names_an_undeclared_action_does_not_resolve() {
    let package = package("actions: [{name: scpi_command}]");
    let verdict = check_resolution(Rigol::declaration(), package, &Expected::default());
    assert_fails(verdict, "scpi_command");
}

#[test]
fn the_riskiest_command_must_reach_the_floor() {
    let expected = Expected {
        risk_floor: Risk::R1,
        ..Expected::default()
    };
    let mut scope = Rigol::declaration();
    let verdict = check_resolution(scope.clone(), None, &expected);
    assert_fails(verdict, "R0, under the floor R1");
    scope.commands[2].risk = Risk::R1;
    check_resolution(scope, None, &expected).unwrap();
}
