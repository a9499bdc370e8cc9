//! Times a product with each plan that the planner weighs, for `tune.py`.

use crate::case_name::CaseName;
use crate::matmul::{for_type, operands};
use crate::operand::Number;
use crate::timing::Filler;
use anyhow::Result;
use inbounds::__internal::{Plan, Problem, TileInfo, run_with_plan};
use inbounds::ops::Matmul;
use inbounds::{Device, DeviceInfo};

const REPEATS: usize = 5;
/// A plan is left out if its estimate is this many times the best one.
const HOPELESS: f64 = 2.5;

/// Prints a line for the device, and then one for each plan of each case.
pub(crate) fn run(device: &Device, cases: &[String]) -> Result<()> {
    let DeviceInfo { multiprocessors, shared_bytes, rates, .. } = device.info();
    let (clock, memory) = (rates.clock_hertz, rates.memory_bytes_per_second);
    println!("device\t{multiprocessors}\t{shared_bytes}\t{clock}\t{memory}");
    let mut filler = Filler::new(device)?;
    for name in cases {
        let case = CaseName::parse(name)?;
        for_type!(case, sweep)(device, name, &case, &mut filler)?;
    }
    Ok(())
}

fn sweep<T: Number>(
    device: &Device,
    name: &str,
    case: &CaseName,
    filler: &mut Filler,
) -> Result<()> {
    let (&CaseName { batch, size: size @ [m, n, _], .. }, precision) = (case, case.precision());
    let [a, w] = &operands::<T>(device, case)?;
    let suits_bulk_copies =
        [a.view(), w.view().permute([0, 2, 1])?].map(|view| view.suits_bulk_copies());
    let problem = Problem { size, batch, precision, matrices: [batch; 2], suits_bulk_copies };
    let (bias, mut out) = (device.zeros([n])?, device.unwritten([batch, m, n])?);
    let product = Matmul::batched(a.view(), w.view()).bias(&bias).precision(precision);

    let mut time = |plan: Option<Plan>| -> Result<f64> {
        let mut times = Vec::<f64>::new();
        // A long run needs no repeats.
        while times.len() < REPEATS && (times.len() < 2 || times[times.len() - 1] < 300.0) {
            filler.run()?;
            times.push(
                device.time(|| run_with_plan(product, out.view_mut(), plan))?.as_secs_f64() * 1e6,
            );
        }
        times.sort_by(f64::total_cmp);
        Ok(times[(times.len() - 1) / 2])
    };
    println!("{name}\tchosen\t{:.2}", time(None)?);
    let plans = problem.estimates::<T>(device.info());
    let best = plans.iter().map(|plan| plan.2).fold(f64::INFINITY, f64::min);
    for (plan, info, estimate) in plans.into_iter().filter(|plan| plan.2 < HOPELESS * best) {
        let TileInfo { unit, shape: [rows, cols], slice, resident, shared_bytes, .. } = info;
        let (Plan { tile, splits }, measured) = (plan, time(Some(plan))?);
        let [a_suits, w_suits] = suits_bulk_copies.map(u8::from);
        println!(
            "{name}\t{unit:?}\t{measured:.2}\t{estimate:.2}\t{rows}\t{cols}\t{slice}\t{resident}\t{shared_bytes}\t{splits}\t{a_suits}\t{w_suits}\t{tile}"
        );
    }
    Ok(())
}
