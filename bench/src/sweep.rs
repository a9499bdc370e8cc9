//! Times a product with each plan that the planner weighs, for `tune.py`.

use crate::case_name::CaseName;
use crate::matmul::{for_type, operands};
use crate::operand::Number;
use crate::timing::Filler;
use anyhow::Result;
use inbounds::__internal::{Operand, Plan, Problem, TileInfo, run_with_plan};
use inbounds::Device;
use inbounds::ops::Matmul;

const REPEATS: usize = 5;
/// A plan is left out if its estimate is this many times the best one.
const HOPELESS: f64 = 2.5;

/// Prints a line for each plan of each case: the case, the tile, its splits, the measured microseconds, the tile's cost,
/// and the plan's load.
pub(crate) fn run(device: &Device, cases: &[String]) -> Result<()> {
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
    let operands = [a.view(), w.view().permute([0, 2, 1])?].map(Operand::of);
    let problem = Problem { size, batch, precision, operands };
    let (bias, mut out) = (device.zeros([n])?, device.unwritten([batch, m, n])?);
    let product = Matmul::batched(a.view(), w.view()).bias(&bias).precision(precision);

    let mut time = |plan: Plan| -> Result<f64> {
        let mut times = Vec::<f64>::new();
        // A long run needs no repeats.
        while times.len() < REPEATS && (times.len() < 2 || times[times.len() - 1] < 300.0) {
            filler.run()?;
            times.push(
                device.time(|| run_with_plan(product, out.view_mut(), Some(plan)))?.as_secs_f64()
                    * 1e6,
            );
        }
        times.sort_by(f64::total_cmp);
        Ok(times[(times.len() - 1) / 2])
    };
    let plans = problem.loads::<T>(device.info());
    let best =
        plans.iter().map(|(_, info, load)| load.time(info.cost)).fold(f64::INFINITY, f64::min);
    for (plan, info, load) in plans {
        if load.time(info.cost) > HOPELESS * best {
            continue;
        }
        let TileInfo { unit, shape: [rows, cols], slice, element_bytes, products, cost, .. } = info;
        let own = [load.blocks, load.together, load.work, load.loose, load.cache, load.memory];
        let numbers = [&[time(plan)?][..], &cost, &own, &load.extras].concat();
        let numbers: Vec<_> = numbers.iter().map(|number| format!("{number:.4}")).collect();
        let tile =
            format!("{unit:?} {rows}x{cols}x{slice} of {element_bytes} bytes, {products} products");
        println!("{name}\t{tile}\t{}\t{}", plan.splits, numbers.join("\t"));
    }
    Ok(())
}
