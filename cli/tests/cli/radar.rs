//! `inbounds radar`.

use crate::support::{Folder, npy, outside_data};
use inbounds::Complex;
use ndarray::{Array5, Axis, s, stack};
use std::f32::consts::TAU;
use std::fs;

/// 8 loops of 2 transmitters and 4 receivers, and 16 samples. A bin is 1.2491 m, and a row 1.2139 m/s.
const CONFIG: &str = "% a comment\nsensorStop\nflushCfg\ndfeDataOutputMode 1\nchannelCfg 15 5 0\nadcCfg 2 1\nadcbufCfg -1 0 0 1 1\n\
    profileCfg 0 77 40 4 60 0 0 30 1 16 4000 0 0 30\nchirpCfg 0 0 0 0 0 0 0 1\nchirpCfg 1 1 0 0 0 0 0 4\nframeCfg 0 1 8 0 100 1 0\n";

/// Frame `f` has a reflector in bin `3 + f % 4`, two rows away, at 30 degrees.
fn frames(count: usize) -> Array5<Complex<f32>> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array5::from_shape_fn([count, 8, 2, 4, 16], |(f, l, t, r, n)| {
        let turns =
            ((3 + f % 4) * n) as f32 / 16.0 + (2 * l + t) as f32 / 8.0 + (4 * t + r) as f32 / 4.0;
        let echo = Complex::cis(TAU * turns) * 1000.0
            + Complex::new(rng.f32() - 0.5, rng.f32() - 0.5) * 200.0;
        Complex::new(echo.re.round(), echo.im.round())
    })
}

fn two_lanes(frames: &Array5<Complex<f32>>) -> Vec<u8> {
    let pairs = frames
        .as_slice()
        .unwrap()
        .chunks(2)
        .flat_map(|pair| [pair[0].re, pair[1].re, pair[0].im, pair[1].im]);
    pairs.flat_map(|number| (number as i16).to_le_bytes()).collect()
}

impl Folder {
    /// With `a.bin` of so many frames, and its `a.cfg`.
    fn with_capture(count: usize) -> Self {
        let folder = Self::new();
        folder.write("a.cfg", CONFIG).write("a.bin", two_lanes(&frames(count)));
        folder
    }

    /// The rows that `radar LINE` prints.
    #[track_caller]
    fn points(&self, line: &str) -> Vec<Vec<f64>> {
        let text = self.run(&format!("radar {line}"), 0).stdout;
        assert!(text.starts_with("frame,range,speed,angle,x,y,dB,snr"), "{text}");
        text.lines()
            .skip(1)
            .map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect())
            .collect()
    }
}

#[test]
fn the_example_finds_its_scene_and_draws_it() {
    let folder = Folder::new();
    let report = folder.run("radar", 0).stdout;
    assert!(
        report.contains("within bounds")
            && report.contains("points  5")
            && !report.contains("none"),
        "{report}"
    );
    assert!(fs::metadata(folder.path("radar.png")).unwrap().len() > 10_000);
}

#[test]
fn every_form_of_a_recording_gives_the_same_points() {
    let (folder, frames) = (Folder::with_capture(2), frames(2));
    let expected = folder.points("a.bin --check");
    for (frame, point) in expected.iter().enumerate() {
        let range = (3 + frame) as f64 * 1.2491;
        let truth = [frame as f64, range, 2.4278, 30.0, range / 2.0, range * 0.866, 60.0];
        assert!(
            point.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 0.15),
            "{point:?}"
        );
    }
    assert_eq!(expected.len(), 2);

    let parts = stack![Axis(5), frames.mapv(|z| z.re as i16), frames.mapv(|z| z.im as i16)];
    let four_lanes = parts.view().permuted_axes([0, 1, 2, 4, 5, 3]);
    let edited = |from, to| CONFIG.replace(from, to);
    let windows = format!("\u{feff}{}", CONFIG.replace(' ', "\t ").replace('\n', " % note\r\n"));
    folder
        .write(
            "four.bin",
            Vec::from_iter(four_lanes.iter().flat_map(|number| number.to_le_bytes())),
        )
        .write("four.cfg", edited("-1 0 0 1 1", "0 0 0 1"))
        .write("swapped.BIN", two_lanes(&frames.mapv(|z| Complex::new(z.im, z.re))))
        .write("swapped.cfg", edited("-1 0 0 1 1", "-1 0 1 1 1"))
        .write("notepad.cfg", &windows)
        .write("wide.cfg", Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes)))
        .write(
            "twice.cfg",
            edited(
                "frameCfg 0 1 8",
                "chirpCfg 2 2 0 0 0 0 0 1\nchirpCfg 3 3 0 0 0 0 0 4\nframeCfg 0 3 4",
            ),
        )
        .write("complex.npy", npy(&frames))
        .write("turned.npy", npy(&frames.t()))
        .write("parts.npy", npy(&parts))
        .write("unsigned.npy", npy(&parts.mapv(i16::cast_unsigned)))
        .write("merged.npy", npy(&frames.to_shape([2, 16, 4, 16]).unwrap()))
        .write_npz("a.npz", &[("adc", npy(&frames.to_shape([2, 8, 8, 16]).unwrap()))]);
    for line in [
        "four.bin --check",
        "four.bin --config a.cfg --lanes 4",
        "swapped.BIN --check",
        "a.bin --config swapped.cfg --q-first=no",
        "a.bin --config notepad.cfg",
        "a.bin --config wide.cfg",
        "a.bin --config twice.cfg",
        "complex.npy --start 77.12e9 --slope 30e12 --sample-rate 4e6 --chirp-period 100e-6 --check",
        "turned.npy --config a.cfg --axes samples,rx,tx,loops,frames",
        "parts.npy --config a.cfg",
        "unsigned.npy --config a.cfg --signed",
        "merged.npy --config a.cfg --axes frames,chirps,rx,samples",
        "a.npz --config a.cfg --axes frames,loops,elements,samples",
    ] {
        assert_eq!(folder.points(line), expected, "{line}");
    }
    assert!(folder.run("radar unsigned.npy --config a.cfg", 0).stderr.contains("give --signed"));

    // A real sample is half of each of two tones.
    folder
        .write("real.npy", npy(&frames.mapv(|z| z.re)))
        .write("real.cfg", edited("adcCfg 2 1", "adcCfg 2 0"));
    folder
        .write("real.bin", Vec::from_iter(frames.iter().flat_map(|z| (z.re as i16).to_le_bytes())));
    let real = folder.points("real.bin --check");
    assert!(
        real == folder.points("real.npy --config a.cfg --check")
            && (expected[1][6] - real[1][6] - 6.0).abs() < 0.2
    );
}

#[test]
fn a_long_recording_streams_through_in_order() {
    let (folder, count) = (Folder::new(), 29);
    // So much room leaves 4 frames to a batch. With one antenna it costs no beamforming.
    let lone = frames(count).slice(s![.., .., ..1, ..1, ..]).to_owned();
    folder.write("one.bin", two_lanes(&lone)).write("one.npy", npy(&lone));
    folder.write(
        "one.cfg",
        CONFIG.replace("channelCfg 15", "channelCfg 1").replace("frameCfg 0 1", "frameCfg 0 0"),
    );
    folder.run(
        "radar one.bin --room 130000 --points p.csv -o power.npy --plot map.png --plot-frame 28",
        0,
    );
    let (text, power) =
        (fs::read_to_string(folder.path("p.csv")).unwrap(), folder.read::<f32>("power.npy"));
    assert!(
        text.lines()
            .skip(1)
            .map(|row| row.split(',').next().unwrap().parse::<usize>().unwrap())
            .eq(0..count)
    );
    assert!(
        power.shape() == [count, 8, 16]
            && (0..count).all(|frame| power[[frame, 6, 3 + frame % 4]] > 9e5)
    );
    folder.run("radar one.npy --config one.cfg --room 130000 -o power.npz", 0);
    assert_eq!(folder.read::<f32>("power.npz:power"), power);
}

#[test]
fn what_is_lost_gets_a_warning() {
    let (folder, mut frames) = (Folder::with_capture(3), frames(3));
    let warns = |line: &str, rows: usize, cause: &str| {
        let output = folder.run(&format!("radar {line}"), 0);
        assert!(
            output.stderr.contains(cause) && output.stdout.lines().count() == 1 + rows,
            "{line}\n{}{}",
            output.stdout,
            output.stderr
        );
    };
    folder.write("cut.bin", &two_lanes(&frames)[..9000]).write("short.bin", [0; 100]);
    warns(
        "cut.bin --config a.cfg",
        2,
        "it has 9000 bytes, and a frame of [8, 2, 4, 16] as [loops, transmitters, receivers, samples] has 4096: leaving out the last 808",
    );
    folder.refuses("radar short.bin --config a.cfg", 1, "it holds no whole frame");
    warns(
        "a.bin --threshold -60 --room 1",
        3,
        "only the nearest 1 detections are listed in frames 0, 1 and 2: give --room",
    );
    warns("a.bin", 3, "too small for a ring");
    frames.slice_mut(s![1, 0, 0, 0, 0]).fill(f32::NAN.into());
    folder.write("nan.npy", npy(&frames));
    warns("nan.npy --config a.cfg --check", 2, "no points in frame 1");
}

#[test]
fn what_is_not_handled_is_refused_by_name() {
    let folder = Folder::with_capture(1);
    for (from, to, cause) in [
        ("dfeDataOutputMode 1", "dfeDataOutputMode 3", "line 4: dfeDataOutputMode sets subframes"),
        ("dfeDataOutputMode 1", "chirpComnCfg 8 0 0 256 4 28 0", "such as the xWRL6432"),
        ("chirpCfg 1 1 0", "chirpCfg 1 1 1", "several profiles"),
        ("0 0 0 4", "0 0 0 5", "transmitters that fire together"),
        ("sensorStop\nflushCfg", "flushCfg\nbpmCfg -1 1 0 1", "transmitters that fire together"),
        ("chirpCfg 1 1 0 0 0", "chirpCfg 1 1 0 0 2", "varies from its profile"),
        ("frameCfg 0 1", "frameCfg 0 2", "no chirpCfg defines chirp 2"),
        ("frameCfg 0 1", "chirpCfg 2 2 0 0 0 0 0 4\nframeCfg 0 2", "do not take equal turns"),
        ("adcCfg 2", "adcCfg 1", "fewer than 16 bits"),
        ("adcCfg", "lvdsStreamCfg -1 1 1 0\nadcCfg", "a header before each chirp"),
        (" 60 ", " 57,14 ", "field 5 of profileCfg is \"57,14\""),
        (" 16 4000 0 0 30", "", "profileCfg has no field 10"),
        ("channelCfg", "%", "no channelCfg line"),
        (" 0 0 30 1 ", " 0 0 -30 1 ", "slope is -30000000000000"),
    ] {
        folder.write("b.cfg", CONFIG.replace(from, to)).refuses(
            "radar a.bin --config b.cfg",
            1,
            cause,
        );
    }
    folder.write("lone.bin", [0; 4096]).write("x.npy", npy(&frames(1).slice(s![0, .., 0, .., ..])));
    for (line, status, cause) in [
        ("lone.bin", 2, "--config FILE.cfg"),
        ("x.npy --slope 1e12", 2, "or --start --sample-rate --chirp-period"),
        ("x.npy --config a.cfg", 1, "name its axes"),
        ("x.npy --config a.cfg --axes loops,rx,samples", 1, "the speeds would be wrong"),
        ("x.npy --config a.cfg --axes loops,chirps", 2, "it has loops twice"),
        ("x.npy --config a.cfg -o x.npy", 2, "lose the recording"),
        ("a.bin --method capon", 2, "possible values: das, iaa"),
        ("a.bin --plot map.png --plot-frame 1", 1, "has 1 frames"),
    ] {
        folder.refuses(&format!("radar {line}"), status, cause);
    }
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn measured_captures() {
    let folder = Folder::new();
    for name in ["movers.bin", "movers.cfg", "q_first.bin", "xwr18xx.cfg", "unsigned_4_loops.npy"] {
        folder.write(name, fs::read(outside_data("radar").join(name)).unwrap());
    }
    let expected = [
        [5.221, 0.0, 2.4, 31.4],
        [2.928, 0.564, 6.7, 26.8],
        [2.976, -0.484, -15.9, 20.4],
        [2.928, -0.806, -12.0, 19.6],
    ];
    let has = |points: &[Vec<f64>], [range, speed, angle, level]: [f64; 4]| {
        points.iter().any(|p| {
            (p[1] - range).abs() < 1e-3
                && (p[2] - speed).abs() < 1e-3
                && (p[3] - angle).abs() < 0.1
                && (p[6] - level).abs() < 0.06
        })
    };
    let (all, moving) =
        (folder.points("movers.bin --check"), folder.points("movers.bin --remove-static --check"));
    assert_eq!(
        expected.map(|point| [has(&all, point), has(&moving, point)]),
        [[true, false], [true; 2], [true; 2], [true; 2]]
    );

    let config = fs::read_to_string(folder.path("xwr18xx.cfg")).unwrap();
    folder.refuses(
        "radar q_first.bin --config xwr18xx.cfg",
        1,
        "it has 16384 bytes, and a frame of [16, 2, 4, 256]",
    );
    folder.write("two.cfg", config.replace("frameCfg 0 1 16", "frameCfg 0 1 2"));
    assert!(
        folder
            .run("radar q_first.bin --config two.cfg -o power.npy", 0)
            .stderr
            .contains("0.0436 m")
    );
    let profile = folder.read::<f32>("power.npy").sum_axis(Axis(1)).index_axis_move(Axis(0), 0);
    let mut tops = Vec::from_iter(
        (1..255).filter(|&bin| profile[bin] > profile[bin - 1].max(profile[bin + 1])),
    );
    tops.sort_by(|&a, &b| profile[b].total_cmp(&profile[a]));
    assert_eq!(tops[..2], [59, 39]);

    let unsigned = "beamform unsigned_4_loops.npy --axes snapshots,elements,bins --range-fft --min-range 4 --max-range 120 --method das";
    assert!(folder.run(unsigned, 0).stderr.contains("give --signed"));
    let signed = folder.run(&format!("{unsigned} --signed"), 0).stderr;
    assert!(signed.contains("in bin 107, at +2.") && !signed.contains("warning"), "{signed}");
}

#[test]
fn settings_that_would_give_plausible_wrong_points_are_named() {
    let folder = Folder::with_capture(1);
    folder
        .write("gap.cfg", CONFIG.replace("channelCfg 15", "channelCfg 23"))
        .write("bare.cfg", CONFIG.replace("adcbufCfg", "%"));
    for (options, cause) in [
        ("--config gap.cfg", "the receivers are [1, 2, 3, 5]"),
        ("--config bare.cfg", "no adcbufCfg"),
        ("--start 77", "starts at only 77 Hz"),
        ("--slope 30", "sweeps only"),
        ("--sample-rate 4000", "longer than its period"),
        ("--chirp-period 100", "its period is 100 s"),
    ] {
        let said = folder.run(&format!("radar a.bin {options}"), 0).stderr;
        assert!(said.contains(cause), "{options}: {said}");
    }
    folder.write("tx.csv", "0\n2\n").write("rx.csv", "0\n0.5\n1\n1.5\n");
    folder.refuses("radar a.bin --tx rx.csv --rx tx.csv", 1, "but --tx and --rx give 4 and 2");
}
