//! The release for Windows, under Wine, with the stand-in as its drivers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::*;

const TRIPLE: &str = "x86_64-pc-windows-gnu";
const COMPILER: &str = "x86_64-w64-mingw32-gcc";

/// Rust's `std` imports this, and Wine 8 lacks it.
const RANDOM_NUMBERS: &str = "
    unsigned char SystemFunction036(void *bytes, unsigned long count);
    __declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
        return SystemFunction036(bytes, count);
    }";

struct Windows {
    folder: tempfile::TempDir,
    stand_in: PathBuf,
}

impl Windows {
    /// With no driver, and `cells.exe` among the user's downloads.
    fn new(release: &Path) -> Self {
        let mut cargo = command(env!("CARGO"));
        cargo.args(["build", "--package=stand-in", "--no-default-features"]);
        cargo.args(["--target", TRIPLE, "--target-dir"]);
        cargo.arg(kept("windows")).run().succeeds();
        let windows = Self {
            folder: tempfile::tempdir().unwrap(),
            stand_in: kept("windows").join(TRIPLE).join("debug/stand_in.dll"),
        };
        let program = fs::read(release.join("cells.exe")).unwrap();
        write(windows.path("downloads/cells.exe"), program);
        write(
            windows.path("downloads/grid"),
            fs::read(grid("square.txt")).unwrap(),
        );
        windows.command("wine").arg("wineboot").run().succeeds();

        write(windows.path("random.c"), RANDOM_NUMBERS);
        let mut compiler = windows.command(COMPILER);
        compiler.args(["-shared", "../random.c", "-ladvapi32", "-o"]);
        compiler.arg(windows.path("drive_c/windows/system32/bcryptprimitives.dll"));
        compiler.run().succeeds();
        windows
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn install(&self, relative: &str) {
        write(self.path(relative), fs::read(&self.stand_in).unwrap());
    }

    fn command(&self, program: &str) -> Command {
        let machine = |version, arch| json!({ "version": version, "gpus": [gpu(arch)] });
        let mut command = command(program);
        command.current_dir(self.path("downloads"));
        command
            .env("WINEPREFIX", self.path(""))
            .env("WINEDEBUG", "-all");
        // Else Wine offers to download .NET and a browser, and writes to the user's menus.
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
        command.env("STAND_IN_HIP", machine(604, "gfx1100").to_string());
        command.env("STAND_IN_CUDA", machine(1200, "sm_86").to_string());
        command.env("STAND_IN_LOG", "log");
        command
    }

    fn cells(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Ran {
        let mut wine = self.command("wine");
        wine.arg("cells.exe").args(arguments);
        wine.envs(variables.iter().copied()).run()
    }
}

impl Drop for Windows {
    fn drop(&mut self) {
        // It would go on writing to the folder.
        let _ = self.command("wineserver").arg("--wait").status();
    }
}

#[test]
fn the_windows_release_finds_drivers_where_windows_keeps_them_and_nowhere_else() {
    if tool("wine")
        .and(tool(COMPILER))
        .and(rust_target(TRIPLE))
        .is_none()
    {
        return;
    }
    let (mut dist, release) = cells_for(TRIPLE);
    dist.run().succeeds();
    let manifest = manifest_in(&release);
    assert_eq!(manifest["host"]["file"], "cells.exe");
    assert_eq!(manifest["host"]["glibc_floor"], json!(null));
    assert_eq!(manifest["bundle"]["file"], "cells.hipfb");
    let inspect = |name| xtask(&["inspect"]).arg(release.join(name)).run().succeeds();
    assert_eq!(inspect("cells.exe").stdout, inspect("cells.hipfb").stdout);
    let program = fs::read(release.join("cells.exe")).unwrap();
    let header = object::read::pe::PeFile64::parse(&program[..]).unwrap();
    let time_of_build = header.nt_headers().file_header.time_date_stamp;
    assert_eq!(time_of_build.get(object::LittleEndian), 0);

    // Beside the program, in the working folder and on the path, a driver could be anything.
    let windows = Windows::new(&release);
    for name in [
        "amdhip64_7.dll",
        "amdhip64.dll",
        "nvcuda.dll",
        "bin/amdhip64_6.dll",
    ] {
        windows.install(&format!("downloads/{name}"));
    }
    let variables = [("HIP_PATH", "."), ("WINEPATH", r"C:\..\downloads;bin")];
    windows.cells(&["grid"], &variables).prints("989").says(&[
        "cpu",
        "hip: no driver library found",
        "cuda: no driver library found",
    ]);

    windows.install("drive_c/windows/system32/nvcuda.dll");
    let ran = windows.cells(&["grid"], &[]).prints("989");
    ran.says(&["cuda:0", "sm_75"]);
    windows.install("drive_c/windows/system32/amdhip64.dll");
    let ran = windows
        .cells(&["grid", "--device=hip:0"], &[])
        .prints("989");
    ran.says(&["hip:0", "gfx1100"]);
    let log = fs::read_to_string(windows.path("downloads/log")).unwrap();
    assert!(log.contains("load gfx1100") && !log.contains("violation"));

    // OpenCL is looked for as the others are.
    windows.install("downloads/OpenCL.dll");
    let _ = fs::remove_file(windows.path("drive_c/windows/system32/opencl.dll"));
    let no_builtin = [("WINEDLLOVERRIDES", "opencl=n")];
    let opencl = || {
        windows
            .cells(&["grid", "--device=opencl:0"], &no_builtin)
            .exits(1)
    };
    opencl().says(&["opencl: no driver library found"]);
    windows.install("drive_c/windows/system32/OpenCL.dll");
    opencl().says(&["OpenCL.dll: it lacks the function clGetPlatformIDs"]);

    // The newest wins, wherever it is.
    let report = |variables: &[_]| windows.cells(&["--list-devices"], variables).succeeds();
    let sdk = [("HIP_PATH", r"C:\Program Files\ROCm\")];
    windows.install("drive_c/Program Files/ROCm/bin/amdhip64_6.dll");
    report(&sdk).says(&[r"loaded C:\Program Files\ROCm\bin\amdhip64_6.dll"]);
    windows.install("drive_c/windows/system32/amdhip64_7.dll");
    report(&sdk).says(&["loaded amdhip64_7.dll"]);

    let no_gpus = r#"{ "version": 604, "gpus": [] }"#;
    let ran = report(&[
        ("STAND_IN_HIP", no_gpus),
        ("HSA_OVERRIDE_GFX_VERSION", "11.0.0"),
    ]);
    let ran = ran.says(&["update AMD's graphics driver", "has no effect on Windows"]);
    ran.omits("/dev/").omits("amdgpu");
    let named = [("FATBIN_HIP_LIBRARY", "bin/amdhip64_6.dll")];
    report(&named).says(&["loaded bin/amdhip64_6.dll"]);
    report(&[("FATBIN_HIP_LIBRARY", "none.dll")]).says(&["hip: none.dll: there is no such DLL"]);

    // The checking device runs each thread on a stack of its own.
    windows
        .cells(&["grid", "--device=check:32"], &[])
        .prints("989");
}
