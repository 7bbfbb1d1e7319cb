//! The front panel: keys, channels, timebase, trigger and acquisition.

use mhp::{Control, Fault, Job, Reader, Scpi};
use mhp_fixtures::rigol::reports::{
    Acquisition, Channel, ChannelStatus, Channels, Status, Timebase, Trigger, TriggerStatus,
};
use mhp_fixtures::rigol::tools::{
    ConfigureAcquisition, ConfigureChannel, ConfigureTimebase, ConfigureTriggerEdge, RunAction,
    RunControl,
};

use super::{Scope, get, number, set};

impl Scope {
    pub(super) fn status(&self, scope: Control<Scpi>, _: &Job) -> Result<Status, Fault> {
        Ok(Status {
            trigger_status: get(&scope, ":TRIGger:STATus")?,
            sample_rate: get(&scope, ":ACQuire:SRATe")?,
            memory_depth: get(&scope, ":ACQuire:MDEPth")?,
            acquisition_type: get(&scope, ":ACQuire:TYPE")?,
            timebase_scale_s_per_div: get(&scope, ":TIMebase:MAIN:SCALe")?,
            timebase_offset_s: get(&scope, ":TIMebase:MAIN:OFFSet")?,
            trigger: TriggerStatus {
                mode: get(&scope, ":TRIGger:MODE")?,
                sweep: get(&scope, ":TRIGger:SWEep")?,
            },
            channels: channels(&scope)?,
        })
    }

    pub(super) fn press(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        key: RunControl,
    ) -> Result<String, Fault> {
        let command = match key.action {
            RunAction::Run => ":RUN",
            RunAction::Stop => ":STOP",
            RunAction::Single => ":SINGle",
            RunAction::Autoset => ":AUToset",
            RunAction::Clear => ":CLEar",
            RunAction::ForceTrigger => ":TFORce",
        };
        // The scope answers nothing while it searches for a signal.
        let search =
            (key.action == RunAction::Autoset).then_some(std::time::Duration::from_secs(15));
        let scope = scope.command(command).timeout(search).run()?;
        Ok(format!(
            "Sent {command}. Trigger status: {}",
            get(&scope, ":TRIGger:STATus")?.0
        ))
    }

    pub(super) fn set_channel(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: ConfigureChannel,
    ) -> Result<Channel, Fault> {
        let switch = |on: Option<bool>| on.map(|on| if on { "ON" } else { "OFF" }.to_owned());
        let settings = [
            ("DISPlay", switch(with.enabled)),
            ("SCALe", number(with.scale)),
            ("OFFSet", number(with.offset)),
            ("COUPling", with.coupling.map(|word| word.0)),
            ("PROBe", number(with.probe_ratio)),
            ("BWLimit", with.bandwidth_limit.map(|word| word.0)),
            ("INVert", switch(with.invert)),
        ];
        let scope = set(scope, format_args!(":CHANnel{}", with.channel), settings)?;
        channel(&scope, with.channel, is_enabled(&scope, with.channel)?)
    }

    pub(super) fn set_timebase(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: ConfigureTimebase,
    ) -> Result<Timebase, Fault> {
        let settings = [
            ("MODE", with.scale.map(|_| "MAIN".into())),
            ("MAIN:SCALe", number(with.scale)),
            ("MAIN:OFFSet", number(with.offset)),
        ];
        let scope = set(scope, ":TIMebase", settings)?;
        Ok(Timebase {
            scale_s_per_div: get(&scope, ":TIMebase:MAIN:SCALe")?,
            offset_s: get(&scope, ":TIMebase:MAIN:OFFSet")?,
        })
    }

    pub(super) fn set_trigger(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: ConfigureTriggerEdge,
    ) -> Result<Trigger, Fault> {
        let settings = [
            ("MODE", Some("EDGE".into())),
            ("EDGE:SOURce", with.source.map(|word| word.0)),
            ("EDGE:SLOPe", with.slope.map(|word| word.0)),
            ("EDGE:LEVel", number(with.level)),
            ("SWEep", with.sweep.map(|word| word.0)),
        ];
        let scope = set(scope, ":TRIGger", settings)?;
        Ok(Trigger {
            mode: get(&scope, ":TRIGger:MODE")?,
            source: get(&scope, ":TRIGger:EDGE:SOURce")?,
            slope: get(&scope, ":TRIGger:EDGE:SLOPe")?,
            level: get(&scope, ":TRIGger:EDGE:LEVel")?,
            sweep: get(&scope, ":TRIGger:SWEep")?,
            status: get(&scope, ":TRIGger:STATus")?,
        })
    }

    pub(super) fn set_acquisition(
        &self,
        scope: Control<Scpi>,
        _: &Job,
        with: ConfigureAcquisition,
    ) -> Result<Acquisition, Fault> {
        let settings = [
            ("MDEPth", with.memory_depth.map(|word| word.0)),
            ("TYPE", with.acq_type.map(|word| word.0)),
            ("AVERages", number(with.averages)),
        ];
        let scope = set(scope, ":ACQuire", settings)?;
        Ok(Acquisition {
            memory_depth: get(&scope, ":ACQuire:MDEPth")?,
            r#type: get(&scope, ":ACQuire:TYPE")?,
            averages: get(&scope, ":ACQuire:AVERages")?,
            sample_rate: get(&scope, ":ACQuire:SRATe")?,
        })
    }
}

fn channels(scope: &Reader<Scpi>) -> Result<Channels, Fault> {
    let always = |number| channel_status(scope, number, is_enabled(scope, number)?).map(Some);
    let (ch1, ch2) = (always(1)?, always(2)?);
    let (ch3, ch4) = match is_enabled(scope, 3) {
        Ok(enabled) => (Some(channel_status(scope, 3, enabled)?), always(4)?),
        // A scope with two channels says nothing of a third. One that is gone says nothing at all.
        Err(_) => get(scope, "*IDN").map(|_| (None, None))?,
    };
    Ok(Channels { ch1, ch2, ch3, ch4 })
}

fn is_enabled(scope: &Reader<Scpi>, number: u8) -> Result<bool, Fault> {
    scope.query(format_args!(":CHANnel{number}:DISPlay?"))
}

fn channel_status(scope: &Reader<Scpi>, number: u8, enabled: bool) -> Result<ChannelStatus, Fault> {
    let shown = enabled
        .then(|| channel(scope, number, enabled))
        .transpose()?;
    Ok(ChannelStatus {
        enabled,
        scale: shown.as_ref().map(|it| it.scale.clone()),
        offset: shown.as_ref().map(|it| it.offset.clone()),
        coupling: shown.as_ref().map(|it| it.coupling.clone()),
        probe_ratio: shown.as_ref().map(|it| it.probe_ratio.clone()),
        bandwidth_limit: shown.map(|it| it.bandwidth_limit),
    })
}

fn channel(scope: &Reader<Scpi>, channel: u8, enabled: bool) -> Result<Channel, Fault> {
    let get = |name| get(scope, format_args!(":CHANnel{channel}:{name}"));
    Ok(Channel {
        channel,
        enabled,
        scale: get("SCALe")?,
        offset: get("OFFSet")?,
        coupling: get("COUPling")?,
        probe_ratio: get("PROBe")?,
        bandwidth_limit: get("BWLimit")?,
    })
}
