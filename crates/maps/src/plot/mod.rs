//! Pictures, as PNG files. The font is built in.

mod image;
mod scatter;

pub(crate) use image::{Image, Scale};
pub(crate) use scatter::Scatter;

use anyhow::{Result, anyhow};
use inbounds_io::OutputFile;
use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;

type Area<'a> = DrawingArea<BitMapBackend<'a>, Shift>;

const FONT: &str = "sans-serif";
const TITLE_SIZE: u32 = 24;
const LABEL_SIZE: u32 = 18;
/// The pixels for a panel's title, for its axes' labels, and around it.
const TITLE: u32 = 40;
const BOTTOM: u32 = 50;
const LEFT: u32 = 75;
const MARGIN: u32 = 12;
/// The least width of a picture, and the height of a panel of curves.
const CURVES: (u32, u32) = (900, 340);

/// One picture, from [`Levels::panel`](crate::Levels::panel) or [`cut`](crate::cut).
pub struct Panel(pub(crate) Content);

pub(crate) enum Content {
    Image(Image),
    Scatter(Scatter),
    Curves { title: String, labels: [&'static str; 2], curves: Vec<Curve>, span: Range<f64> },
}

pub(crate) struct Curve {
    /// For the legend, which a lone curve lacks.
    pub(crate) name: String,
    pub(crate) points: Vec<(f64, f64)>,
}

impl Panel {
    fn size(&self) -> (u32, u32) {
        match &self.0 {
            Content::Image(image) => image.size(),
            Content::Scatter(_) => Scatter::SIZE,
            Content::Curves { .. } => CURVES,
        }
    }
}

/// Draws `rows` of panels.
pub fn save(file: &OutputFile, rows: &[Vec<Panel>]) -> Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
    let row_size = |row: &Vec<Panel>| {
        row.iter().map(Panel::size).fold((0, 0), |(x, y), (w, h)| (x + w, y.max(h)))
    };
    let (width, height) =
        rows.iter().map(row_size).fold((0, 0), |(x, y), (w, h)| (w.max(x), y + h));
    let width = MARGIN + width;
    let mut pixels = vec![u8::MAX; 3 * width as usize * height as usize];
    {
        let whole = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        let mut rest = whole.margin(0, 0, MARGIN, 0);
        for row in rows {
            let mut strip;
            (strip, rest) = rest.split_vertically(row_size(row).1);
            let spare = (width - MARGIN - row_size(row).0) / row.len() as u32;
            for panel in row {
                let area;
                (area, strip) = strip.split_horizontally(panel.size().0 + spare);
                match &panel.0 {
                    Content::Image(image) => image.draw(&area),
                    Content::Scatter(scatter) => scatter.draw(&area),
                    Content::Curves { title, labels, curves, span } => {
                        draw_curves(&area, title, *labels, curves, span)
                    }
                }?;
            }
        }
    }
    file.write(|writer| {
        let mut encoder = png::Encoder::new(writer, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut image = encoder.write_header()?;
        image.write_image_data(&pixels)?;
        Ok(image.finish()?)
    })
}

/// Writes `title` at the top of `area`, and returns what lies below it.
fn titled<'a>(area: &Area<'a>, title: &str) -> Result<Area<'a>> {
    let (top, rest) = area.split_vertically(TITLE);
    top.draw_text(title, &(FONT, TITLE_SIZE).into_text_style(&top), (LEFT as i32, MARGIN as i32))?;
    Ok(rest)
}

/// A tick's number, with no more digits than it needs.
fn tick(value: &f64) -> String {
    match *value as f32 {
        0.0 => "0".to_owned(),
        value if value.abs() < 1e-12 => "0".to_owned(),
        value if (1e-4..1e6).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    }
}

fn draw_curves(
    area: &Area<'_>,
    title: &str,
    labels: [&str; 2],
    curves: &[Curve],
    span: &Range<f64>,
) -> Result<()> {
    const COLOURS: [RGBColor; 2] = [RGBColor(49, 104, 142), RGBColor(213, 94, 0)];
    let places = || curves.iter().flat_map(|curve| &curve.points).map(|&(x, _)| x);
    let [low, high] = [f64::min, f64::max].map(|pick| places().reduce(pick).unwrap_or(0.0));
    let across = if low < high { low..high } else { low - 1.0..high + 1.0 };
    let (floor, ceiling) = (span.start, span.end + 0.08 * (span.end - span.start));
    let area = titled(area, title)?;
    let mut chart = ChartBuilder::on(&area)
        .margin_right(2 * MARGIN)
        .margin_bottom(MARGIN)
        .x_label_area_size(BOTTOM)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(across, floor..ceiling)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_desc(labels[0])
        .y_desc(labels[1])
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .y_labels(6)
        .label_style((FONT, LABEL_SIZE))
        .draw()?;
    for (curve, colour) in curves.iter().zip(COLOURS.into_iter().cycle()) {
        let known = curve.points.iter().filter(|(_, level)| !level.is_nan());
        let points = known.map(|&(x, level)| (x, level.clamp(floor, ceiling)));
        let style = colour.stroke_width(2);
        chart
            .draw_series(LineSeries::new(points, style).point_size(if curve.points.len() < 60 {
                2
            } else {
                0
            }))?
            .label(&curve.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    if curves.len() > 1 {
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperRight)
            .background_style(WHITE)
            .label_font((FONT, LABEL_SIZE))
            .draw()?;
    }
    Ok(())
}
