//! `inbounds beamform`.

use crate::support::{Folder, npy, outside_data};
use inbounds::Complex;
use ndarray::{Array1, Array2, Array3, ArrayD, Axis, array, s};
use std::f64::consts::TAU;
use std::fs;

type C = Complex<f64>;

/// A wave of amplitude 2 from `angle`, at each of `x` wavelengths.
fn wave(x: impl IntoIterator<Item = f64>, angle: f64) -> Array1<C> {
    x.into_iter().map(|x| C::from_polar(2.0, TAU * x * angle.to_radians().sin())).collect()
}

fn half_waves(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(|m| 0.5 * m as f64)
}

impl Folder {
    /// The rows of the peak list of `beamform LINE`.
    #[track_caller]
    fn peaks(&self, line: &str) -> Vec<Vec<f64>> {
        self.run(&format!("beamform {line} --peaks peaks.csv"), 0);
        let text = fs::read_to_string(self.path("peaks.csv")).unwrap();
        let elevation = if line.contains("--elevations") { "elevation," } else { "" };
        assert_eq!(text.lines().next().unwrap(), format!("bin,range,angle,{elevation}dB"));
        text.lines()
            .skip(1)
            .map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect())
            .collect()
    }

    /// Requires the strongest peak to be a wave of amplitude 2 from `angle`.
    #[track_caller]
    fn finds(&self, line: &str, angle: f64) {
        let strongest = &self.peaks(&format!("{line} --check"))[0];
        assert!(
            (strongest[2] - angle).abs() < 0.05 && (strongest[3] - 6.02).abs() < 0.01,
            "{line}: {strongest:?}"
        );
    }

    /// `[rows, columns, colours]`.
    fn picture(&self, name: &str) -> Array3<u8> {
        let file = std::io::Cursor::new(fs::read(self.path(name)).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let (width, height) = reader.info().size();
        let mut pixels = Array3::zeros([height as usize, width as usize, 3]);
        reader.next_frame(pixels.as_slice_mut().unwrap()).unwrap();
        pixels
    }
}

#[test]
fn the_example_separates_what_delay_and_sum_merges() {
    let folder = Folder::new();
    let report = folder.run("beamform -o power.npy", 0).stdout;
    assert_eq!(report.matches("within bounds").count(), 2, "{report}");
    let pair = report.lines().filter(|line| line.starts_with("  35.0 m"));
    let angles = |line: &str| {
        [2, 6, 10].map(|at| line.split_whitespace().nth(at).unwrap().parse::<f64>().unwrap())
    };
    let [[left, merged, found_left], [right, same, found_right]] =
        pair.map(angles).collect::<Vec<_>>()[..]
    else {
        panic!("{report}")
    };
    assert!(
        merged == same && (found_left - left).abs() < 0.3 && (found_right - right).abs() < 0.3,
        "{report}"
    );
    assert_eq!(folder.read::<f64>("power.npy").shape(), [100, 320]);
    assert!(folder.picture("beamform.png").dim().1 > 1500);
}

#[test]
fn positions_come_in_every_form() {
    let (folder, x) = (Folder::new(), [0.0, 0.4, 1.1, 1.5, 2.05, 2.5]);
    let metres = x.map(|x| x * 299_792_458.0 / 77e9);
    folder
        .write("uniform.npy", npy(&wave(half_waves(6), 30.0)))
        .write("close.npy", npy(&wave(half_waves(6).map(|x| 0.8 * x), -12.5)))
        .write("y.npy", npy(&wave(x, 20.0)))
        .write("x.csv", "x,y\n0,1\n0.4,1\n1.1,1\n1.5,1\n2.05,1\n2.5,1\n")
        .write("row.txt", "0 0.4 1.1 1.5 2.05 2.5\n")
        .write("metres.npy", npy(&Array1::from_iter(metres)))
        .write("tx.txt", "0 0.5\n")
        .write("column.csv", "0\n0.5\n")
        .write("rx.txt", "0\n1\n2\n")
        .write("mimo.npy", npy(&wave([0.0, 1.0, 2.0, 0.5, 1.5, 2.5], -40.0)));
    for method in ["iaa", "das", "capon"] {
        folder.finds(&format!("uniform.npy --method {method}"), 30.0);
    }
    folder.finds("uniform.npy --conjugate", -30.0);
    folder.finds("close.npy --spacing 0.4 --method das --taper hann", -12.5);
    folder.finds("close.npy --spacing 0.04 --carrier 2997924580", -12.5);
    for positions in ["x.csv", "row.txt", "metres.npy --carrier 77e9"] {
        folder.finds(&format!("y.npy --method das --positions {positions}"), 20.0);
    }
    folder.finds("mimo.npy --tx tx.txt --rx rx.txt", -40.0);
    folder.finds("mimo.npy --tx column.csv --rx rx.txt", -40.0);
    folder.write("three.npy", npy(&wave(half_waves(3), 0.0)));
    folder.refuses("beamform three.npy --tx column.csv --rx rx.txt", 1, "2 x 3 = 6");
    folder.finds("uniform.npy --angles 30:60:1", 30.0);
    assert!(
        folder.run("beamform mimo.npy --tx tx.txt --rx rx.txt", 0).stderr.contains("fast form")
    );
}

#[test]
fn axes_come_in_any_order_and_a_misfit_suggests_one() {
    let folder = Folder::new();
    let y =
        Array3::from_shape_fn([4, 3, 2], |(m, bin, n)| C::new((m * bin) as f64, (m + n) as f64));
    folder.write("y.npy", npy(&y)).write("turned.npy", npy(&y.view().permuted_axes([2, 0, 1])));
    folder.write("one.npy", npy(&y.slice(s![.., 1, ..]).t())).write("x.txt", "0\n0.5\n1\n1.5\n");
    let map = |line: &str| {
        folder.run(&format!("beamform {line} -o p.npy"), 0);
        folder.read::<f64>("p.npy")
    };
    assert_eq!(map("turned.npy --axes snapshots,elements,bins"), map("y.npy"));
    assert_eq!(
        map("one.npy --axes snapshots,elements").index_axis(Axis(0), 0),
        map("y.npy").index_axis(Axis(0), 1)
    );
    let misfit =
        "it has 2 elements, but --positions gives 4: --axes bins,elements,snapshots would fit";
    folder.refuses("beamform turned.npy --positions x.txt", 1, misfit);
    folder.refuses(
        "beamform y.npy --tx x.txt --rx x.txt",
        1,
        "4 elements, but --tx and --rx give 4 x 4 = 16: --axes",
    );
    folder.refuses("beamform y.npy --axes elements,bins", 1, "names only 2 of its 3 axes");
    folder.write("long.npy", npy(&Array2::<C>::zeros([300, 8])));
    folder.refuses(
        "beamform long.npy",
        1,
        "300 elements, and the limit is 256: --axes bins,elements would fit",
    );
}

#[test]
fn calibration_undoes_each_channels_gain() {
    let (folder, errors) =
        (Folder::new(), array![C::ONE, C::I, C::new(-2.0, 0.0), C::new(0.5, -0.5)]);
    folder
        .write("y.npy", npy(&(wave(half_waves(4), 10.0) * errors)))
        .write("g.csv", "1\n-1j\n-0.5\n1+1j\n");
    folder.finds("y.npy --calibration g.csv", 10.0);
    folder.write("short.csv", "1\n1\n").refuses(
        "beamform y.npy --calibration short.csv",
        1,
        "2 gains and the array 4",
    );
}

#[test]
fn raw_chirps_give_a_range() {
    let folder = Folder::new();
    let beat = Array1::from_shape_fn(64, |n| C::cis(TAU * 9.0 * n as f64 / 64.0));
    let chirps = wave(half_waves(8), -25.0).insert_axis(Axis(1)) * &beat + 100.0;
    folder
        .write("iq.npy", npy(&chirps))
        .write("real.npy", npy(&chirps.mapv(|y| (2.0 * y.re) as f32)));
    for (file, bins) in [("iq.npy", 64), ("real.npy", 33)] {
        let line = format!("{file} --range-fft --range-step 0.1 --method das -o p.npy");
        folder.finds(&line, -25.0);
        assert_eq!(folder.peaks(&line)[0][..2], [9.0, 0.9]);
        assert_eq!(folder.peaks(&format!("{line} --min-range 1"))[0][0], 10.0);
        assert_eq!(folder.peaks(&format!("{line} --max-range 0.8"))[0][0], 8.0);
        assert_eq!(folder.read::<f64>("p.npy").shape(), [bins, 320]);
    }
}

#[test]
fn peaks_are_interpolated_and_a_full_turn_has_no_edge() {
    let folder = Folder::new();
    folder.write("y.npy", npy(&wave(half_waves(8), 10.7)));
    assert!((folder.peaks("y.npy --method das --angles 80:-80:-2")[0][2] - 10.7).abs() < 0.02);
    assert_eq!(folder.peaks("y.npy --method das --dynamic-range 10").len(), 1);

    let square = Array2::from_shape_fn([16, 2], |(m, axis)| 0.4 * [m % 4, m / 4][axis] as f64);
    let from =
        |elevation: f64| square.column(1).mapv(|y| C::cis(TAU * y * elevation.to_radians().cos()));
    folder
        .write("square.npy", npy(&square))
        .write("north.npy", npy(&from(41.0)))
        .write("up.npy", npy(&from(90.0)));
    for (file, elevation) in [("north.npy", 41.0), ("up.npy", 90.0)] {
        let sky = "--positions square.npy --method das --angles 0:360:5 --elevations 0:91:2 --dynamic-range 3";
        let peaks = folder.peaks(&format!("{file} {sky} -o p.npy --plot sky.png"));
        assert!(
            peaks.len() == 1 && peaks[0][2].abs() < 1e-3 && (peaks[0][3] - elevation).abs() < 0.1,
            "{peaks:?}"
        );
        assert_eq!(folder.read::<f64>("p.npy").shape(), [1, 46, 72]);
    }
}

#[test]
fn amplitudes_have_the_waves_phase() {
    let (folder, y) = (Folder::new(), wave(half_waves(8), 30.0) * C::I);
    folder.write("y.npy", npy(&y)).write("two.npy", npy(&y.broadcast([2, 1, 8]).unwrap().t()));
    for (line, shape) in [("y.npy", &[1, 320][..]), ("two.npy --method das", &[1, 320, 2])] {
        folder.run(&format!("beamform {line} --amplitudes a.npy"), 0);
        let waves: ArrayD<C> = folder.read("a.npy");
        assert_eq!(waves.shape(), shape);
        assert!(
            waves.index_axis(Axis(1), 220).iter().all(|wave| (wave - 2.0 * C::I).norm() < 1e-6)
        );
    }
}

#[test]
fn the_sector_has_equal_scales_and_x_to_the_right() {
    let (folder, mut y) = (Folder::new(), Array2::<C>::zeros([16, 50]));
    for (bin, angle) in [(40, 30.0), (20, 0.0)] {
        y.column_mut(bin).assign(&wave(half_waves(16), angle));
    }
    folder.write("y.npy", npy(&y)).run("beamform y.npy --plot map.png", 0);
    let picture = folder.picture("map.png");
    let colour_bar = picture.dim().1 - 124;
    let bright = picture
        .slice(s![.., ..colour_bar, ..])
        .map_axis(Axis(2), |rgb| rgb[0] > 240 && rgb[2] < 60);
    let spots: Vec<_> =
        bright.indexed_iter().filter(|(_, bright)| **bright).map(|(at, _)| at).collect();
    let centre = |part: Vec<&(usize, usize)>| {
        part.iter()
            .fold([0.0; 2], |[y, x], at| [y + at.0 as f64, x + at.1 as f64])
            .map(|sum| sum / part.len() as f64)
    };
    let (far, near): (Vec<_>, Vec<_>) = spots.iter().partition(|at| at.0 < spots[0].0 + 30);
    let (far, near) = (centre(far), centre(near));
    let slope = (near[0] - far[0]) / (far[1] - near[1]);
    assert!((slope - (40.0 * 30f64.to_radians().cos() - 20.0) / 20.0).abs() < 0.03, "{slope}");

    for odd in [
        "--min-range 49",
        "--angles 5",
        "--angles 5 --elevations 0:9 --max-range 0",
        "--angles 0:720:7",
        "--elevations 0:20:10",
        "--range-step 1e-9",
    ] {
        folder.run(&format!("beamform y.npy --method das --plot map.png {odd}"), 0);
    }
}

#[test]
fn doubts_are_warnings_and_bad_bins_are_named() {
    let (folder, mut y) = (Folder::new(), Array2::<C>::ones([4, 4]));
    y.column_mut(1).fill(C::ZERO);
    y[[2, 3]] = f64::NAN.into();
    folder.write("y.npy", npy(&y));
    for (options, warning) in [
        ("--spacing 2", "warning: the array has grating lobes"),
        ("--method capon", "warning: too few snapshots for Capon: 1 for 4"),
        ("--angles -80:81:160 --spacing 0.507713", "warning: the scan is ill-conditioned"),
        ("--plot map.png --check", "warning: the samples have NaN or infinity in bin 3"),
    ] {
        let stderr = folder.run(&format!("beamform y.npy {options}"), 0).stderr;
        assert!(stderr.contains(warning), "{stderr}");
    }
    let stderr = folder.run("beamform y.npy --method capon --loading 0 -o p.npz", 1).stderr;
    assert!(
        stderr.contains("in bins 0 and 2, so the map is NaN there: raise --loading"),
        "{stderr}"
    );
    assert_eq!(folder.read::<u8>("p.npz:status"), array![3, 1, 3, 2].into_dyn());
    assert_eq!(
        (folder.read::<f64>("p.npz:angles")[1], folder.read::<f64>("p.npz:power")[[1, 0]]),
        (-79.5, 0.0)
    );
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let folder = Folder::new();
    folder.write("y.npy", npy(&Array2::<C>::ones([4, 2]))).write("nan.txt", "0\n1\nnan\n3\n");
    for (options, status, cause) in [
        ("--taper hann", 2, "--taper is for --method das"),
        ("--method capon --amplitudes a.npy", 2, "Capon gives only power"),
        ("--angles 10:0:1", 2, "do not lead from 10 to 0"),
        ("--angles 0:360:0.1 --elevations 0:90:1", 2, "the limit is 65536"),
        ("--axes elements,chirps", 2, "\"chirps\" is not one of"),
        ("--loading -1e-3", 2, "at least 0"),
        ("--spacing 0.5 --positions nan.txt", 2, "cannot be used with"),
        ("--tx nan.txt", 2, "--rx"),
        ("--plot map.jpg", 2, "must end in .png"),
        ("-o p.csv --peaks ./p.csv", 2, "so does another option"),
        ("--dtype float64", 2, "complex64 or complex128"),
        ("--positions nan.txt", 1, "nan.txt: position 2"),
        ("--min-range 2", 1, "ranges are in bins"),
        ("--range-fft", 1, "at least 3 samples"),
        ("-o p.npy --plot missing/map.png", 1, "its folder does not exist"),
    ] {
        folder.refuses(&format!("beamform y.npy {options}"), status, cause);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn a_measured_radar_frame_has_its_peaks() {
    let data = outside_data("radar");
    let cube: Array3<Complex<f32>> =
        ndarray_npy::read_npy(data.join("cube_range_elem_chirp.npy")).unwrap();
    let folder = Folder::new();
    folder.write("two.npy", npy(&cube.select(Axis(0), &[107, 60])));
    for (method, pair) in [("das", [6.6, -13.3]), ("capon", [-12.8, 4.8]), ("iaa", [6.6, -12.6])] {
        let line = format!(
            "two.npy --axes bins,elements,snapshots --angles -80:80:0.1 --method {method} --check"
        );
        let peaks = folder.peaks(&line);
        let angles = |bin| peaks.iter().filter(move |peak| peak[0] == bin).map(|peak| peak[2]);
        let found: Vec<_> = angles(0.0).take(1).chain(angles(1.0).take(2)).collect();
        let is_near = |(found, known): (&f64, f64)| (found - known).abs() <= 0.051;
        assert!(
            found.len() == 3 && found.iter().zip([2.4, pair[0], pair[1]]).all(is_near),
            "{method}: {found:?}"
        );
    }
    let chirp = data.join("chirp0_elem_x_range.npy");
    let peaks =
        folder.peaks(&format!("{} --range-step 0.049 --min-range 0.2 --check", chirp.display()));
    assert!(peaks[0][0] == 107.0 && (peaks[0][2] - 2.4).abs() < 1.0, "{:?}", peaks[0]);
}

#[test]
#[ignore = "it needs INBOUNDS_DATA"]
fn a_radio_telescope_finds_cas_a_cyg_a_and_the_sun() {
    let data = outside_data("lofar");
    let folder = Folder::new();
    let with = |positions| {
        format!(
            "{0}/snapshots47.npy --positions {0}/positions47_{positions}_wl.csv",
            data.display()
        )
    };
    let unit = |azimuth: f64, elevation: f64| {
        let ((east, north), (up, level)) =
            (azimuth.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        array![east * level, north * level, up]
    };
    for method in ["das", "capon", "iaa"] {
        let peaks = folder.peaks(&format!(
            "{} --angles 0:360:1.5 --elevations 0:90:1.5 --method {method}",
            with("enu")
        ));
        for (azimuth, elevation) in [(299.98, 68.94), (296.00, 32.65), (97.63, 35.16)] {
            let apart = |peak: &Vec<f64>| {
                unit(peak[2], peak[3]).dot(&unit(azimuth, elevation)).acos().to_degrees()
            };
            assert!(peaks[..3].iter().any(|peak| apart(peak) < 1.5), "{method}: {:?}", &peaks[..3]);
        }
    }
    let peaks = folder.peaks(&format!("{} --angles -80:80:0.1 --method das", with("line297")));
    assert!(
        [21.4, 56.7]
            .iter()
            .all(|known| peaks[..3].iter().any(|peak| (peak[2] - known).abs() <= 0.051)),
        "{peaks:?}"
    );
    assert!(
        folder.run(&format!("beamform {}", with("line297")), 0).stderr.contains("ill-conditioned")
    );
}

#[test]
fn a_near_sound_and_coherent_waves() {
    let folder = Folder::new();
    // At 3430 Hz a wavelength of sound is 0.1 m. The source is 0.4 m away, at 30 degrees.
    let near = Array1::from_iter(
        half_waves(8).map(|x| C::from_polar(2.0, -TAU * (2.0 - x).hypot(12f64.sqrt()))),
    );
    folder
        .write("near.npy", npy(&near))
        .write("two.npy", npy(&(wave(half_waves(8), -5.0) + wave(half_waves(8), 10.0))));
    folder.finds(
        "near.npy --method das --spacing 0.05 --carrier 3430 --wave-speed 343 --focus 0.4",
        30.0,
    );
    let found = folder.peaks("two.npy --method capon --smoothing 6 --conjugate --check");
    assert!(
        (found[0][2] + found[1][2] + 5.0).abs() < 0.1
            && ((found[0][2] - found[1][2]).abs() - 15.0).abs() < 0.2,
        "{found:?}"
    );
    folder.refuses("beamform near.npy --focus 0.4", 2, "--carrier");
}
