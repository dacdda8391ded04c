//! Images: fills and strokes anti-aliased curves, with gradients, dashes and blending.

use tiny_skia::{
    BlendMode, Color, FillRule, GradientStop, LineJoin, LinearGradient, Paint, Path, PathBuilder,
    Pixmap, Point, Shader, SpreadMode, Stroke, StrokeDash, Transform,
};
use workload::{Checksum, Rng};

const SIDE: u32 = 256;

#[unsafe(no_mangle)]
pub extern "C" fn run(seed: u32) -> u32 {
    let mut rng = Rng::new(seed);
    let mut checksum = Checksum::default();
    let mut pixmap = Pixmap::new(SIDE, SIDE).unwrap();
    for _ in 0..4 {
        pixmap.fill(Color::WHITE);
        for _ in 0..10 {
            let path = path(&mut rng);
            let turn = Transform::from_rotate(rng.within(0..20) as f32);
            pixmap.fill_path(&path, &paint(&mut rng), FillRule::EvenOdd, turn, None);
            pixmap.stroke_path(&path, &paint(&mut rng), &stroke(&mut rng), turn, None);
        }
        checksum.bytes(pixmap.data());
    }
    checksum.finish()
}

fn path(rng: &mut Rng) -> Path {
    let [a, b, c, d, e, f] = std::array::from_fn(|_| point(rng));
    let mut builder = PathBuilder::new();
    builder.move_to(a.x, a.y);
    builder.cubic_to(b.x, b.y, c.x, c.y, d.x, d.y);
    builder.quad_to(e.x, e.y, f.x, f.y);
    builder.close();
    builder.finish().unwrap()
}

fn paint(rng: &mut Rng) -> Paint<'static> {
    let shader = if rng.within(0..3) == 0 {
        let stops = [0.0, 0.4, 1.0].map(|at| GradientStop::new(at, color(rng)));
        let (start, end) = (point(rng), point(rng));
        let identity = Transform::identity();
        LinearGradient::new(start, end, stops.into(), SpreadMode::Reflect, identity).unwrap()
    } else {
        Shader::SolidColor(color(rng))
    };
    Paint {
        shader,
        blend_mode: rng.pick(&[BlendMode::SourceOver, BlendMode::Multiply, BlendMode::Hue]),
        ..Paint::default()
    }
}

fn stroke(rng: &mut Rng) -> Stroke {
    Stroke {
        width: rng.within(0..8) as f32,
        line_join: rng.pick(&[LineJoin::Miter, LineJoin::Round, LineJoin::Bevel]),
        dash: StrokeDash::new(vec![12.0, rng.within(1..9) as f32], 0.0),
        ..Stroke::default()
    }
}

fn point(rng: &mut Rng) -> Point {
    Point::from_xy(rng.within(0..SIDE) as f32, rng.within(0..SIDE) as f32)
}

fn color(rng: &mut Rng) -> Color {
    let [red, green, blue, alpha] = rng.bits().to_le_bytes();
    Color::from_rgba8(red, green, blue, alpha)
}
