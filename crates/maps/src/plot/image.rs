//! A grid of levels in colour, flat or as a sector, with its axes and colour bar.

use super::{Area, BOTTOM, FONT, LABEL_SIZE, LEFT, MARGIN, TITLE, tick, titled};
use anyhow::Result;
use ndarray::Array2;
use plotters::prelude::*;
use plotters::style::colors::colormaps::ViridisRGB;
use std::ops::Range;

/// The most pixels across and down, and the fewest.
const LARGEST: [f64; 2] = [720.0, 560.0];
const SMALLEST: f64 = 240.0;
/// The pixels for the colour bar, with its labels.
const BAR: u32 = 124;
/// The colour of NaN.
const UNKNOWN: RGBColor = RGBColor(190, 190, 190);

/// Where the cells of one axis lie.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    pub(crate) first: f64,
    pub(crate) step: f64,
}

impl Scale {
    fn at(self, cell: f64) -> f64 {
        self.first + cell * self.step
    }

    /// How many cells `place` is from the start of the first.
    fn cells_to(self, place: f64) -> f64 {
        (place - self.first) / self.step + 0.5
    }
}

pub(crate) struct Image {
    pub(crate) title: String,
    /// Of x and y.
    pub(crate) labels: [String; 2],
    /// In dB.
    pub(crate) levels: Array2<f64>,
    pub(crate) rows: Scale,
    pub(crate) cols: Scale,
    /// Rows are distances from the origin and columns degrees from the y axis, not y and x.
    pub(crate) is_sector: bool,
    /// The levels of the first colour and the last.
    pub(crate) span: Range<f64>,
    /// The x and y of each cell to ring.
    pub(crate) marks: Vec<(f64, f64)>,
}

/// The part of the plane that is drawn.
struct Window {
    x: Range<f64>,
    y: Range<f64>,
    pixels: [u32; 2],
}

impl Image {
    /// The x and y of a place on the grid.
    fn place(&self, row: f64, col: f64) -> [f64; 2] {
        let (down, across) = (self.rows.at(row), self.cols.at(col));
        let (sin, cos) = across.to_radians().sin_cos();
        if self.is_sector { [down.max(0.0) * sin, down.max(0.0) * cos] } else { [across, down] }
    }

    /// The level of the cell that covers a point.
    fn level_at(&self, [x, y]: [f64; 2]) -> Option<f64> {
        let (row, col) = if self.is_sector {
            let turn = 360.0 / self.cols.step.abs();
            (
                self.rows.cells_to(x.hypot(y)),
                self.cols.cells_to(x.atan2(y).to_degrees()).rem_euclid(turn),
            )
        } else {
            (self.rows.cells_to(y), self.cols.cells_to(x))
        };
        self.levels.get([row as usize, col as usize]).copied().filter(|_| row >= 0.0 && col >= 0.0)
    }

    /// A sector has equal scales along x and y.
    fn window(&self) -> Window {
        const SAMPLES: u32 = 720;
        let (rows, cols) = (self.levels.nrows() as f64, self.levels.ncols() as f64);
        let edge = |row| {
            (0..=SAMPLES)
                .map(move |n| self.place(row, cols * f64::from(n) / f64::from(SAMPLES) - 0.5))
        };
        let [x, y] = [0, 1].map(|axis| {
            let places = || edge(-0.5).chain(edge(rows - 0.5)).map(|place| place[axis]);
            places().fold(f64::INFINITY, f64::min)..places().fold(f64::NEG_INFINITY, f64::max)
        });
        if !self.is_sector {
            return Window { x, y, pixels: [LARGEST[0] as u32, 360] };
        }
        let per_pixel = ((x.end - x.start) / LARGEST[0]).max((y.end - y.start) / LARGEST[1]);
        let [(x, width), (y, height)] = [x, y].map(|range| {
            let pixels = ((range.end - range.start) / per_pixel).round().max(SMALLEST);
            let (middle, half) = (range.start.midpoint(range.end), pixels * per_pixel / 2.0);
            (middle - half..middle + half, pixels as u32)
        });
        Window { x, y, pixels: [width, height] }
    }

    pub(super) fn size(&self) -> (u32, u32) {
        let [width, height] = self.window().pixels;
        (LEFT + width + BAR, TITLE + height + BOTTOM + MARGIN)
    }

    /// The level of each pixel, from the top left. A pixel that holds several cells shows the strongest,
    /// so that no narrow peak is lost.
    fn rasterise(&self, Window { x, y, pixels: [width, height] }: &Window) -> Array2<Option<f64>> {
        let (across, down) =
            ((x.end - x.start) / f64::from(*width), (y.end - y.start) / f64::from(*height));
        let mut pixels =
            Array2::from_shape_fn([*height as usize, *width as usize], |(row, col)| {
                self.level_at([
                    x.start + (col as f64 + 0.5) * across,
                    y.end - (row as f64 + 0.5) * down,
                ])
            });
        for ((row, col), &level) in self.levels.indexed_iter() {
            let place = self.place(row as f64, col as f64);
            if let Some(pixel) = pixels.get_mut([
                ((y.end - place[1]) / down) as usize,
                ((place[0] - x.start) / across) as usize,
            ]) {
                *pixel = Some(pixel.map_or(level, |other| other.max(level)));
            }
        }
        pixels
    }

    fn colour(&self, level: f64) -> RGBColor {
        let part = (level - self.span.start) / (self.span.end - self.span.start);
        if level.is_nan() { UNKNOWN } else { ViridisRGB::get_color(part.clamp(0.0, 1.0)) }
    }

    pub(super) fn draw(&self, area: &Area<'_>) -> Result<()> {
        let window = self.window();
        let [width, height] = window.pixels;
        let (area, _) = titled(area, &self.title)?.split_vertically(height + BOTTOM);
        let (left, right) = area.split_horizontally(LEFT + width);

        let mut chart = ChartBuilder::on(&left)
            .x_label_area_size(BOTTOM)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(window.x.clone(), window.y.clone())?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_desc(&self.labels[0])
            .y_desc(&self.labels[1])
            .x_labels(width as usize / 60)
            .y_labels(height as usize / 40)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style((FONT, LABEL_SIZE))
            .draw()?;
        let canvas = chart.plotting_area().strip_coord_spec();
        for ((row, col), level) in self.rasterise(&window).indexed_iter() {
            level.map_or(Ok(()), |level| {
                canvas.draw_pixel((col as i32, row as i32), &self.colour(level))
            })?;
        }
        chart.draw_series(
            self.marks.iter().map(|&place| Circle::new(place, 9, RED.stroke_width(2))),
        )?;

        let (right, _) = right.split_horizontally(BAR - 2 * MARGIN);
        let mut bar = ChartBuilder::on(&right)
            .margin_left(MARGIN)
            .margin_bottom(BOTTOM)
            .right_y_label_area_size(BAR - 3 * MARGIN - 18)
            .build_cartesian_2d(0.0..1.0, self.span.clone())?;
        let mut mesh = bar.configure_mesh();
        mesh.disable_mesh()
            .y_desc("power (dB)")
            .y_labels(6)
            .y_label_formatter(&|level| format!("  {}", tick(level)))
            .label_style((FONT, LABEL_SIZE))
            .draw()?;
        let strip = bar.plotting_area().strip_coord_spec();
        for row in 0..height as i32 {
            let level = self.span.end
                - (self.span.end - self.span.start) * f64::from(row) / f64::from(height - 1);
            strip.draw(&PathElement::new(
                [(0, row), (strip.dim_in_pixel().0 as i32, row)],
                self.colour(level),
            ))?;
        }
        Ok(())
    }
}
