//! Draws the README's chart from what `bench/run suite` has printed.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};

const LABEL_WIDTH: f64 = 120.0;
/// Of a bar whose ratio is 1.
const PEER_WIDTH: f64 = 400.0;
const ROW_HEIGHT: usize = 16;
const TOP: usize = 46;

/// An image in [SVG](https://www.w3.org/TR/SVG2/), with a bar for each kernel.
pub fn draw(output: &str) -> Result<String> {
    let device = output.lines().find_map(device_in);
    let device =
        device.context("no line names a device: give this the output of `bench/run suite`")?;
    let bars: Vec<_> = output.lines().filter_map(bar_in).collect();
    ensure!(!bars.is_empty(), "no line has a kernel's ratio");

    let longest = bars.iter().map(|&(_, ratio)| ratio).fold(1.0, f64::max);
    let width = (LABEL_WIDTH + longest * PEER_WIDTH + 50.0).ceil();
    let bottom = TOP + bars.len() * ROW_HEIGHT;
    let height = bottom + 10;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="18" font-size="14">Time in fatbin over time in CUDA C++, on an {device}</text>
"#
    );
    for (row, (name, ratio)) in bars.into_iter().enumerate() {
        let top = TOP + row * ROW_HEIGHT;
        let baseline = top + 11;
        let length = ratio * PEER_WIDTH;
        let name_end = LABEL_WIDTH - 6.0;
        let number_start = width - 40.0;
        writeln!(
            svg,
            r#"<text x="{name_end}" y="{baseline}" text-anchor="end">{name}</text><rect x="{LABEL_WIDTH}" y="{top}" width="{length:.1}" height="13" fill="steelblue"/><text x="{number_start}" y="{baseline}">{ratio:.2}</text>"#
        )?;
    }
    let peer = LABEL_WIDTH + PEER_WIDTH;
    let line_top = TOP - 5;
    let caption = TOP - 9;
    writeln!(
        svg,
        r#"<line x1="{peer}" y1="{line_top}" x2="{peer}" y2="{bottom}" stroke="black"/><text x="{peer}" y="{caption}" text-anchor="middle">CUDA C++</text>
</svg>"#
    )?;
    Ok(svg)
}

/// From a line such as `cuda:0 NVIDIA H100 80GB HBM3 (sm_90), target sm_75`.
fn device_in(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix("cuda:0 ")?.split_once(" (")?;
    Some(name).filter(|name| needs_no_escape(name))
}

/// From a line such as `copy: 187.0 us, 1.010x the time of CUDA C++ (185.1 us)`.
fn bar_in(line: &str) -> Option<(&str, f64)> {
    let (name, rest) = line.split_once(": ")?;
    let (_, rest) = rest.split_once(" us, ")?;
    let (ratio, _) = rest.split_once("x the time of CUDA C++")?;
    let ratio = ratio.parse().ok()?;
    needs_no_escape(name).then_some((name, ratio))
}

fn needs_no_escape(text: &str) -> bool {
    !text.contains(['<', '&'])
}

#[test]
fn each_kernel_gets_a_bar_of_its_ratio() {
    let output = "cuda:0 A card (sm_90), target sm_75\r
copy: 100.0 us, 1.000x the time of CUDA C++ (100.0 us)

sgemm: 250.0 us, 1.250x the time of CUDA C++ (200.0 us)
the geometric mean of these 2: 1.118x the time of CUDA C++";
    let svg = draw(output).unwrap();
    assert!(svg.contains("on an A card<"));
    assert_eq!(svg.matches("steelblue").count(), 2);
    assert!(svg.contains(r#"sgemm</text><rect x="120" y="62" width="500.0""#));
    assert!(draw("error: no GPU").is_err());
}
