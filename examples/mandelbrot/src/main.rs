//! Writes the Mandelbrot set to the file that the first argument names, or to `mandelbrot.png`.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use mandelbrot::{View, draw};

const WIDTH: usize = 768;
const HEIGHT: usize = 640;
/// The set's area, as published estimates give it.
const AREA: f64 = 1.5066;

fn main() -> Result<()> {
    let path = std::env::args_os()
        .nth(1)
        .map_or("mandelbrot.png".into(), PathBuf::from);
    let device = fatbin::Device::open(&fatbin::embedded!())?;
    eprintln!("running on {device}");

    let view = View {
        corner: [-2.2, -1.25],
        step: 3.0 / WIDTH as f64,
        limit: 500,
    };
    let mut image = device.zeroed(WIDTH * HEIGHT)?;
    device.launch([WIDTH, HEIGHT], draw(view, &mut image))?;
    let pixels = image.to_vec()?;

    let inside = pixels.iter().filter(|&&pixel| pixel == [0; 3]).count();
    let area = inside as f64 * view.step * view.step;
    ensure!(
        (area / AREA - 1.0).abs() < 0.01,
        "the set's area came out as {area}, not {AREA}"
    );

    let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
    let mut encoder = png::Encoder::new(file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    println!(
        "wrote {}; the area {area:.4} is right to 1%",
        path.display()
    );
    Ok(())
}
