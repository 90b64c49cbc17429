//! The inputs that each fuzzer starts from.

use anyhow::Result;
use fatbin_format::code_object::spirv::Archive;
use fatbin_format::code_object::{Header, names};
use fatbin_format::text::{Scalar, Spec};
use fatbin_format::{Contents, PanicSites, Piece, StoredHeader, bundle};
use xshell::Shell;

pub fn corpus_of(target: &str) -> String {
    format!("target/fuzz/corpus/{target}")
}

pub fn write(shell: &Shell) -> Result<()> {
    let add = |target: &str, name: &str, bytes: &[u8]| {
        shell.write_file(format!("{}/{name}", corpus_of(target)), bytes)
    };

    let objects = build_objects(shell)?;
    let amd = shell.read_binary_file(format!("{objects}/gfx1100.hsaco"))?;
    let nvidia = shell.read_binary_file(format!("{objects}/sm_75.ptx"))?;
    let intel = shell.read_binary_file(format!("{objects}/spirv64.a"))?;
    add("code_object", "gfx1100.hsaco", &amd)?;
    add("code_object", "spirv64.a", &intel)?;
    add("ptx", "sm_75.ptx", &nvidia)?;
    add("spirv", "spirv64.a", &intel)?;
    let archive = Archive::parse(&intel)?;
    add("spirv", "module.spv", &archive.modules[0].bytes)?;

    let ids = [
        "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-",
        "gfx9-4-generic",
        "sm_90a",
    ];
    for id in ids {
        add("target_id", id, id.as_bytes())?;
    }
    let entries = [
        (&ids[0].parse()?, &b"one"[..]),
        (&ids[2].parse()?, &b"another"[..]),
    ];
    add("bundle", "plain", &bundle::write_plain(&entries)?)?;
    add("bundle", "compressed", &bundle::write(&entries)?)?;

    let symbol = names::mangle("lib::fold<[f32; 2], 256>");
    add("symbol", "instance", symbol.as_bytes())?;

    let contents = Contents {
        crates: vec!["square".into()],
        headers: vec![StoredHeader::new(&Header::parse(&amd)?)],
    };
    add("message_pack", "contents", &contents.to_bytes())?;
    add("message_pack", "panic_sites", &panic_sites().to_bytes())?;
    add("printed", "line", &printed_line())?;

    let short_texts = [
        ("ipc_handle", "4711-5-00c0ffee12345678"),
        ("device", "opencl:1"),
        ("checking_device", "check:64"),
        ("version", "6.2.4"),
        ("signature", "0123456789abcdef0123456789ab0400vpr"),
    ];
    for (name, text) in short_texts {
        add("short_text", name, text.as_bytes())?;
    }

    let builder_inputs: [(&str, &[u8]); 4] = [
        ("host_target", b"x86_64-unknown-linux-gnu.2.17"),
        ("instruction", b"asm split hrlfd\nu32\na:[f32; 2],\nmov $0"),
        ("format", b"{{ {0:>width$.2e} {captured:#x?}"),
        ("template", b"\x03is \xc6\x08\0\x02\0\0"),
    ];
    for (name, bytes) in builder_inputs {
        add("builder", name, bytes)?;
    }

    for name in ["clean", "crlf", "utf16", "wide", "trailing-spaces"] {
        let grid = shell.read_binary_file(format!("tests/grids/{name}.txt"))?;
        add("grid", name, &grid)?;
    }
    Ok(())
}

/// One for each vendor. It gives their folder.
fn build_objects(shell: &Shell) -> Result<&'static str> {
    let folder = "target/fuzz/objects";
    crate::xtask(shell)?
        .args(["build", "--offload-arch=gfx1100,sm_75,spirv64"])
        .args(["--config", "examples/square/targets.toml"])
        .args(["--out", folder])
        .ignore_stdout()
        .run()?;
    Ok(folder)
}

fn panic_sites() -> PanicSites {
    let mut sites = PanicSites::new(vec!["square".into()]);
    sites.add("src/lib.rs", 9, 5);
    sites.add_message(vec![
        Piece::Text("the index is ".into()),
        Piece::Scalar(Spec::PLAIN, Scalar::U64),
    ]);
    sites
}

/// The print buffer after `print!("{:>8.2e} {:#x?}.", 1.5_f32, [Some(7_u8)])`.
fn printed_line() -> Vec<u8> {
    let tag = |letter: u8, count: usize| ((count as u32) << 8 | u32::from(letter)).to_le_bytes();
    let format = b"{:>8.2e} {:#x?}.";
    let mut words = vec![tag(b's', format.len())];
    words.extend(format.as_chunks().0);
    words.extend([tag(b'f', 4), 1.5_f32.to_le_bytes()]);
    words.extend([
        tag(b'[', 1),
        tag(b'?', 1),
        tag(b'u', 1),
        7_u32.to_le_bytes(),
    ]);
    words.insert(0, tag(b'1', words.len()));

    let header = (words.len() as u128).to_le_bytes();
    [&header, words.as_flattened()].concat()
}
