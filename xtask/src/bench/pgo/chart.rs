//! Draws size against speed as SVG, with a panel for each engine.

use super::curve::Point;
use crate::race::Engine;

const PANEL_WIDTH: f64 = 420.0;
const HEIGHT: f64 = 380.0;
/// The plot's edges within a panel.
const ACROSS: (f64, f64) = (60.0, PANEL_WIDTH - 30.0);
const UP: (f64, f64) = (HEIGHT - 80.0, 40.0);

/// Whether a series is ours, and its colour.
const SERIES: [(bool, &str); 2] = [(true, "#0b62c4"), (false, "#b35900")];

/// Maps ratios to pixels. It begins and ends at a tick.
struct Axis {
    ticks: Vec<f64>,
    pixels: (f64, f64),
}

impl Axis {
    fn new(values: impl Iterator<Item = f64> + Clone, pixels: (f64, f64)) -> Self {
        let least = values.clone().fold(1.0, f64::min);
        let most = values.fold(1.0, f64::max);
        let step = 0.1 * (most - least).ceil().max(1.0);
        let range = (least / step - 0.2).floor() as i32..=(most / step + 0.2).ceil() as i32;
        let ticks = range.map(|tick| f64::from(tick) * step).collect();
        Self { ticks, pixels }
    }

    fn at(&self, value: f64) -> f64 {
        let (first, last) = (self.ticks[0], self.ticks[self.ticks.len() - 1]);
        let (from, to) = self.pixels;
        (from + (to - from) * (value - first) / (last - first)).round()
    }
}

pub fn draw(points: &[Point], engines: &[Engine], our_legend: &str) -> String {
    let width = PANEL_WIDTH * engines.len() as f64;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" font-size="12" text-anchor="middle">"#
        ),
        "<title>Code size against speed</title>".to_owned(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    let legends = [our_legend, "opt-level z, s and 3, then wasm-opt"];
    for (place, ((_, colour), legend)) in SERIES.into_iter().zip(legends).enumerate() {
        let middle = PANEL_WIDTH * (place as f64 + 0.5);
        lines.push(text(middle, HEIGHT - 14.0, colour, &format!("● {legend}")));
    }
    for (place, engine) in engines.iter().enumerate() {
        let left = PANEL_WIDTH * place as f64;
        lines.push(format!(r#"<g transform="translate({left})">"#));
        lines.extend(panel(points, place, engine.name()));
        lines.push("</g>".to_owned());
    }
    lines.join("\n") + "\n</svg>\n"
}

fn panel(points: &[Point], engine: usize, name: &str) -> Vec<String> {
    let x = Axis::new(points.iter().map(|it| it.code), ACROSS);
    let y = Axis::new(points.iter().flat_map(|it| it.speed_up.clone()), UP);
    let ((left, right), (bottom, top)) = (ACROSS, UP);
    let middle = left.midpoint(right);
    let title = format!("Speed-up on {name}");
    let caption = "Code size, over opt-level z after wasm-opt -Oz";
    let mut lines = vec![
        text(middle, top - 16.0, "black", &title),
        text(middle, bottom + 38.0, "black", caption),
    ];
    for &tick in &x.ticks {
        lines.push(line([(x.at(tick), top), (x.at(tick), bottom)], "#ddd"));
        lines.push(text(
            x.at(tick),
            bottom + 16.0,
            "#555",
            &format!("{tick:.1}"),
        ));
    }
    for &tick in &y.ticks {
        lines.push(line([(left, y.at(tick)), (right, y.at(tick))], "#ddd"));
        lines.push(text(
            left - 16.0,
            y.at(tick) + 4.0,
            "#555",
            &format!("{tick:.1}"),
        ));
    }
    for (is_ours, colour) in SERIES {
        let series = points.iter().filter(|it| it.is_ours == is_ours);
        let place = |point: &Point| (x.at(point.code), y.at(point.speed_up[engine]));
        lines.push(line(series.clone().map(place), colour));
        let last = series.clone().count().saturating_sub(1);
        for (index, point) in series.enumerate() {
            let (x, y) = place(point);
            // Our curve flattens, so its last points lie close together.
            let shift = if is_ours && index == last { 14.0 } else { 0.0 };
            let offset = if is_ours { -9.0 } else { 18.0 };
            lines.push(format!(
                r#"<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>"#
            ));
            lines.push(text(x + shift, y + offset, colour, &point.label));
        }
    }
    lines
}

fn text(x: f64, y: f64, colour: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" fill="{colour}">{words}</text>"#)
}

fn line(places: impl IntoIterator<Item = (f64, f64)>, colour: &str) -> String {
    let places: Vec<_> = places
        .into_iter()
        .map(|(x, y)| format!("{x},{y}"))
        .collect();
    let places = places.join(" ");
    format!(r#"<polyline points="{places}" fill="none" stroke="{colour}"/>"#)
}
