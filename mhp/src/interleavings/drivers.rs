//! One stage, behind a vendor's library and behind a line of text.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shuttle::rand::{Rng, thread_rng};

use super::world::{Tag, World};
use crate::client::Builder;
use crate::link::{Sdk, Simulator};
use crate::sync::sleep;
use crate::{Action, ArtifactRef, Control, Device, Fault, Job, Line, Schema};
use crate::{Setting, Stopper, Vendor};

const MOMENT: Duration = Duration::from_millis(1);

#[derive(Schema, Serialize, Deserialize)]
pub(super) struct Move {
    pub(super) tag: Tag,
}

#[derive(Device, Default)]
#[device(class = "stage", link = Vendor<World>, estop = Self::stop, stopped = Self::is_still)]
pub(super) struct VendorStage {
    #[setting(write = |_, link, tag| send(link, tag, false).map(drop), during_job)]
    arm: Setting<Tag>,
    #[action(run = Self::travel, long, concurrent, pausable, cancellable)]
    travel: Action<Move>,
    #[action(run = |stage, _, job| publish(&stage.world, job), concurrent, cancellable)]
    snap: Action<(), ArtifactRef<bool>>,
    world: World,
}

impl Sdk for World {
    type Config = ();

    fn open((): &()) -> Result<Self, Fault> {
        Err(Fault::new("each schedule brings its own world"))
    }
}

type Library = Control<Vendor<World>>;

/// The effect is slow to land, and now and then is refused or loses its reply.
fn send(link: Library, tag: Tag, is_a_move: bool) -> Result<Library, Fault> {
    let effect = link.effect(|world| {
        let luck = thread_rng().gen_range(0..12);
        if luck == 0 {
            return Err(Fault::rejected("not now"));
        }
        world.facts().on_the_way += 1;
        (0..thread_rng().gen_range(0..40)).for_each(|_| shuttle::thread::sleep(MOMENT));
        let mut facts = world.facts();
        facts.on_the_way -= 1;
        facts.land(tag, is_a_move);
        facts.has_lost_a_reply |= luck == 1;
        match luck {
            1 => Err(Fault::new("no reply")),
            _ => Ok(()),
        }
    });
    Ok(effect.run()?.0)
}

fn publish(world: &World, job: &Job) -> Result<ArtifactRef<bool>, Fault> {
    let stored = job.room_for_json(64)?.publish(&true)?;
    world.facts().staged = Some(serde_json::json!(stored)["artifact_ref"]["uri"].take());
    super::rig::dawdle();
    Ok(stored)
}

fn is_due() -> bool {
    thread_rng().gen_ratio(1, 3)
}

impl VendorStage {
    pub(super) fn builder(world: &World) -> Builder<Self> {
        let (world, linked) = (world.clone(), world.clone());
        let stage = Self {
            world,
            ..Self::default()
        };
        Device::builder(stage).link(move || Ok(linked.clone()))
    }

    fn travel(&self, link: Library, job: &Job, Move { tag }: Move) -> Result<(), Fault> {
        let link = send(link, tag, true)?;
        while link.observe(|world| Ok(world.facts().goes_on(tag, is_due())))? {
            job.sleep(MOMENT)?;
        }
        Ok(())
    }

    fn stop(&self, link: &Stopper<Vendor<World>>) -> Result<(), Fault> {
        link.effect(|world| {
            sleep(MOMENT);
            world.facts().stop();
            Ok(())
        })
    }

    fn is_still(&self, link: &Stopper<Vendor<World>>) -> Result<bool, Fault> {
        link.observe(|world| Ok(world.facts().moving.is_empty()))
    }
}

#[derive(Device, Default)]
#[device(class = "stage", link = Line, sync = "VER?", estop = "STP", stopped = (query = "IDL?"))]
pub(super) struct LineStage {
    #[setting(command = "ARM {}", during_job)]
    arm: Setting<Tag>,
    #[action(run = Self::travel, long, concurrent, pausable, cancellable)]
    travel: Action<Move>,
    #[action(run = |stage, _, job| publish(&stage.world, job), concurrent, cancellable)]
    snap: Action<(), ArtifactRef<bool>>,
    world: World,
}

impl LineStage {
    pub(super) fn builder(world: &World) -> Builder<Self> {
        let (world, linked) = (world.clone(), world.clone());
        let stage = Self {
            world,
            ..Self::default()
        };
        Device::builder(stage).link(Self::simulator(linked))
    }

    fn travel(&self, line: Control<Line>, job: &Job, Move { tag }: Move) -> Result<(), Fault> {
        let line = line.command(format_args!("GO {tag}")).run()?;
        while line.query(format_args!("ON? {tag}"))? {
            job.sleep(MOMENT)?;
        }
        Ok(())
    }

    fn simulator(world: World) -> Simulator {
        Simulator::new(move |line| {
            let (word, tag) = line.split_once(' ').unwrap_or((line, "0"));
            let (tag, mut facts) = (tag.parse().ok()?, world.facts());
            match word {
                "ARM" | "GO" => facts.land(tag, word == "GO"),
                "STP" => facts.stop(),
                "ON?" => return Some(u8::from(facts.goes_on(tag, is_due())).to_string()),
                "IDL?" => return Some(u8::from(facts.moving.is_empty()).to_string()),
                _ => return Some("Stage 1".into()),
            }
            None
        })
    }
}
