//! The `.cfg` of TI's mmWave SDK, and how it lays out the capture card's `.bin`.

use super::text;
use anyhow::{Context, Result, bail, ensure};
use inbounds_runtime::Layout;
use std::path::Path;

/// What a radar was set to.
#[derive(Clone, Debug, PartialEq)]
pub struct TiConfig {
    /// The first sample's frequency, the slope, the sample rate and the chirps' period, in hertz and seconds.
    pub chirp: [f64; 4],
    /// `[loops, transmitters, receivers, samples]`.
    pub shape: [usize; 4],
    /// The transmitters' numbers from 1, in the order of firing.
    pub transmitters: Vec<u32>,
    /// The receivers' numbers from 1.
    pub receivers: Vec<u32>,
    /// Whether it says in which order a `.bin` has I and Q.
    has_order: bool,
    /// The frames that it was to record, unless it was to go on.
    pub frames: Option<usize>,
    is_real: bool,
    /// Whether Q comes before I.
    pub q_first: bool,
    /// Whether the receivers' samples alternate, as they do on four lanes.
    is_interleaved: bool,
    receiver_mask: usize,
    /// Why its `.bin` cannot be read, though an array from it can.
    raw_problem: Option<String>,
}

/// A line, whose fields count from 1.
struct Command<'a> {
    line: usize,
    words: Vec<&'a str>,
}

impl Command<'_> {
    fn number(&self, field: usize) -> Result<f64> {
        let (line, name) = (self.line, self.words[0]);
        let word = self
            .words
            .get(field)
            .with_context(|| format!("line {line}: {name} has no field {field}"))?;
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        number.with_context(|| {
            format!("line {line}: field {field} of {name} is {word:?}, and must be a number")
        })
    }

    fn count(&self, field: usize) -> Result<usize> {
        let (line, name, number) = (self.line, self.words[0], self.number(field)?);
        ensure!(
            number.fract() == 0.0 && (0.0..65536.0).contains(&number),
            "line {line}: field {field} of {name} is {number}, and must be a whole number from 0 to 65535"
        );
        Ok(number as usize)
    }

    /// Fails with `what` unless the line `is_handled`.
    fn require(&self, is_handled: bool, what: &str) -> Result<()> {
        ensure!(
            is_handled,
            "line {}: {} sets {what}, which is not handled",
            self.line,
            self.words[0]
        );
        Ok(())
    }
}

/// The lines since the last `flushCfg`. A later one overrides an earlier.
struct Commands<'a>(Vec<Command<'a>>);

impl<'a> Commands<'a> {
    fn parse(text: &'a str) -> Self {
        let mut commands = Vec::new();
        for (line, text) in text::lines(text) {
            let words =
                Vec::from_iter(text.split('%').next().unwrap_or_default().split_whitespace());
            match words.first() {
                Some(&"flushCfg") => commands.clear(),
                Some(_) => commands.push(Command { line, words }),
                None => {}
            }
        }
        Self(commands)
    }

    /// The last first.
    fn all(&self, name: &str) -> impl Iterator<Item = &Command<'a>> {
        self.0.iter().rev().filter(move |command| command.words[0] == name)
    }

    fn needed(&self, name: &str) -> Result<&Command<'a>> {
        self.all(name).next().with_context(|| {
            format!("it has no {name} line, which every .cfg of TI's mmWave SDK has")
        })
    }

    /// The last of this `name` that `fits`.
    fn find(
        &self,
        name: &str,
        fits: impl Fn(&Command<'a>) -> Result<bool>,
    ) -> Result<Option<&Command<'a>>> {
        self.all(name)
            .find_map(|command| fits(command).map(|fits| fits.then_some(command)).transpose())
            .transpose()
    }

    /// The profile of a loop's chirps, and each one's transmitter.
    fn chirps(&self, frame: &Command<'_>) -> Result<(&Command<'a>, Vec<u32>)> {
        let (mut id, mut transmitters) = (None, Vec::new());
        for number in frame.count(1)?..=frame.count(2)? {
            let chirp = self.find("chirpCfg", |chirp| {
                Ok((chirp.count(1)?..=chirp.count(2)?).contains(&number))
            })?;
            let chirp = chirp.with_context(|| {
                format!("line {}: no chirpCfg defines chirp {number}", frame.line)
            })?;
            chirp.require(
                *id.get_or_insert(chirp.count(3)?) == chirp.count(3)?,
                "several profiles in one frame",
            )?;
            for field in 4..=7 {
                chirp
                    .require(chirp.number(field)? == 0.0, "a chirp that varies from its profile")?;
            }
            chirp.require(chirp.count(8)? != 0, "a chirp with no transmitter")?;
            chirp.require(chirp.count(8)?.is_power_of_two(), "transmitters that fire together")?;
            transmitters.push(chirp.count(8)?.ilog2() + 1);
        }
        let id = id.with_context(|| {
            format!("line {}: the last chirp of frameCfg is before its first", frame.line)
        })?;
        let profile = self.find("profileCfg", |profile| Ok(profile.count(1)? == id))?;
        Ok((profile.with_context(|| format!("no profileCfg defines profile {id}"))?, transmitters))
    }

    fn raw_problem(&self) -> Result<()> {
        let adc = self.needed("adcCfg")?;
        adc.require(adc.count(1)? == 2, "samples of fewer than 16 bits")?;
        let Some(stream) = self.all("lvdsStreamCfg").next() else { return Ok(()) };
        stream.require(stream.count(2)? == 0, "a header before each chirp")?;
        stream.require(
            stream.count(3)? <= 1 && stream.count(4)? == 0,
            "other data beside the samples",
        )
    }
}

impl TiConfig {
    /// Reads the file.
    pub fn read(path: &Path) -> Result<Self> {
        const MOST_BYTES: u64 = 1 << 20;
        let read = || {
            let (file, len) = super::open(path)?;
            ensure!(len <= MOST_BYTES, "it has {len} bytes, which is too many for a .cfg");
            Self::parse(&text::decode(&super::source::read_all(file, len)?))
        };
        read().with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        let commands = Commands::parse(text);
        if let Some(common) = commands.all("chirpComnCfg").next() {
            common.require(false, "the chirps of a low-power device, such as the xWRL6432")?;
        }
        if let Some(mode) = commands.all("dfeDataOutputMode").next() {
            mode.require(
                mode.count(1)? == 1,
                if mode.count(1)? == 3 { "subframes" } else { "a continuous wave" },
            )?;
        } else if let Some(advanced) = commands.all("advFrameCfg").next() {
            advanced.require(false, "subframes")?;
        }
        if let Some(coding) = commands.all("bpmCfg").next() {
            coding.require(coding.count(2)? == 0, "transmitters that fire together")?;
        }
        let frame = commands.needed("frameCfg")?;
        let (profile, mut transmitters) = commands.chirps(frame)?;
        // A loop may go round its transmitters several times.
        let turns = transmitters[1..]
            .iter()
            .position(|&other| other == transmitters[0])
            .map_or(transmitters.len(), |at| at + 1);
        let is_new = |at: usize| !transmitters[..at].contains(&transmitters[at]);
        let is_regular = (0..turns).all(is_new)
            && transmitters.chunks(turns).all(|round| *round == transmitters[..turns]);
        frame.require(is_regular, "transmitters that do not take equal turns")?;
        let loops = frame.count(3)? * (transmitters.len() / turns);
        transmitters.truncate(turns);

        // Older releases of the SDK have no field for the subframe.
        let buffer = commands.all("adcbufCfg").next();
        let flag = |field: usize| {
            buffer
                .map(|buffer| buffer.count(field - usize::from(buffer.words.len() == 5)))
                .transpose()
        };
        let (receiver_mask, slope) =
            (commands.needed("channelCfg")?.count(1)?, profile.number(8)? * 1e12);
        let shape = [loops, turns, receiver_mask.count_ones() as usize, profile.count(10)?];
        ensure!(
            !shape.contains(&0),
            "its frame is {shape:?} as [loops, transmitters, receivers, samples], so it is empty"
        );
        let start = profile.number(2)? * 1e9 + slope * profile.number(4)? * 1e-6;
        Ok(Self {
            chirp: [
                start,
                slope,
                profile.number(11)? * 1e3,
                (profile.number(3)? + profile.number(5)?) * 1e-6,
            ],
            shape,
            transmitters,
            receivers: (1..=16).filter(|number| receiver_mask >> (number - 1) & 1 == 1).collect(),
            has_order: buffer.is_some(),
            frames: Some(frame.count(4)?).filter(|&frames| frames > 0),
            is_real: commands.needed("adcCfg")?.count(2)? == 0,
            q_first: flag(3)? == Some(1),
            is_interleaved: flag(4)? == Some(0),
            receiver_mask,
            raw_problem: commands.raw_problem().err().map(|problem| problem.to_string()),
        })
    }

    /// The lanes that its order of receivers suggests.
    pub fn lanes(&self) -> usize {
        if self.is_interleaved { 4 } else { 2 }
    }

    /// The name of the packing of a chirp's numbers in its [`layout`](Self::layout).
    pub fn packing(&self, lanes: usize) -> &'static str {
        match (self.is_real, lanes) {
            (true, _) => "real",
            (_, 2) => "two-lanes",
            _ => "pairs",
        }
    }

    /// Where the 16-bit numbers of a capture lie, as `[frames, loops, transmitters, receivers, numbers]`. Its first stride is a
    /// frame's length.
    pub fn layout(&self, frames: usize, lanes: usize) -> Result<Layout<5>> {
        let [loops, transmitters, receivers, samples] = self.shape;
        let numbers = if self.is_real { samples } else { 2 * samples };
        if let Some(problem) = &self.raw_problem {
            bail!("{problem} in a .bin");
        }
        if lanes == 2 {
            ensure!(
                !self.is_interleaved,
                "adcbufCfg interleaves the receivers, which is not handled on two lanes"
            );
            return Ok(Layout::row_major([frames, loops, transmitters, receivers, numbers])?);
        }
        ensure!(lanes == 4, "a capture has 2 or 4 lanes, not {lanes}");
        ensure!(
            [1, 3, 7, 15].contains(&self.receiver_mask),
            "channelCfg has the receivers' mask {}, and on four lanes only 1, 3, 7 and 15 are handled",
            self.receiver_mask
        );
        // A lane with no receiver holds zeros.
        Ok(Layout::row_major([frames, loops, transmitters, numbers, 4])?
            .permute([0, 1, 2, 4, 3])?
            .slice(3, ..receivers)?)
    }

    /// The whole frames in a capture of so many `bytes`, with a warning if that is not all of it, or if the settings leave a doubt.
    pub fn count_frames(&self, bytes: u64, lanes: usize) -> Result<(usize, Option<String>)> {
        let frame = 2 * self.layout(2, lanes)?.strides()[0] as u64;
        let (frames, rest) = ((bytes / frame) as usize, bytes % frame);
        let sizes = format!(
            "it has {bytes} bytes, and a frame of {:?} as [loops, transmitters, receivers, samples] has {frame}",
            self.shape
        );
        ensure!(
            frames > 0,
            "{sizes}, so it holds no whole frame: check that the .cfg is this capture's"
        );
        let cut = (rest > 0).then(|| format!("{sizes}: leaving out the last {rest}. If it is not cut short, the .cfg is another capture's"));
        let other = self.frames.filter(|&planned| planned != frames);
        let count = cut
            .or(other
                .map(|planned| format!("it has {frames} frames, and frameCfg asks for {planned}")));
        let order = (!self.has_order && !self.is_real).then(|| "the .cfg has no adcbufCfg line to say whether I or Q comes first, and I is the default".to_owned());
        Ok((frames, count.into_iter().chain(order).reduce(|one, other| format!("{one}; {other}"))))
    }
}
