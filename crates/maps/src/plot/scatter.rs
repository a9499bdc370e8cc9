//! Points seen from above, coloured by the way that they move.

use super::{Area, BOTTOM, FONT, LABEL_SIZE, LEFT, MARGIN, TITLE, tick, titled};
use anyhow::Result;
use plotters::prelude::*;
use std::cmp::Ordering;

/// The pixels across and down.
const PIXELS: (u32, u32) = (720, 360);

pub(crate) struct Scatter {
    /// The x and y of each, and its speed.
    pub(crate) points: Vec<((f64, f64), f64)>,
    /// The furthest range.
    pub(crate) reach: f64,
}

impl Scatter {
    pub(super) const SIZE: (u32, u32) =
        (LEFT + PIXELS.0 + 2 * MARGIN, TITLE + PIXELS.1 + BOTTOM + MARGIN);

    pub(super) fn draw(&self, area: &Area<'_>) -> Result<()> {
        // The scales are equal. A point behind the radar needs twice the height.
        let looks_back = self.points.iter().any(|&((_, y), _)| y < 0.0);
        let (side, back) =
            if looks_back { (2.0 * self.reach, -self.reach) } else { (self.reach, 0.0) };
        let (area, _) = titled(area, "points from above")?.split_horizontally(LEFT + PIXELS.0);
        let mut chart = ChartBuilder::on(&area)
            .margin_bottom(MARGIN)
            .x_label_area_size(BOTTOM)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(-side..side, back..self.reach)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .x_desc("x (m)")
            .y_desc("y (m)")
            .x_label_formatter(&tick)
            .y_label_formatter(&tick);
        mesh.y_labels(6).label_style((FONT, LABEL_SIZE)).draw()?;
        for (name, way, colour) in [
            ("going away", Ordering::Greater, RGBColor(213, 94, 0)),
            ("still", Ordering::Equal, RGBColor(110, 110, 110)),
            ("coming", Ordering::Less, RGBColor(0, 114, 178)),
        ] {
            let own = self.points.iter().filter(|(_, speed)| speed.partial_cmp(&0.0) == Some(way));
            chart
                .draw_series(own.map(|&(place, _)| Circle::new(place, 5, colour.filled())))?
                .label(name)
                .legend(move |(x, y)| Circle::new((x + 10, y), 5, colour.filled()));
        }
        let mut legend = chart.configure_series_labels();
        Ok(legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, LABEL_SIZE)).draw()?)
    }
}
