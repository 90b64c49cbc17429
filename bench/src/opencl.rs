//! The peers of `suite.cl`, compiled by the device's own driver and launched on its default stream.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, bail, ensure};
use fatbin::{Device, RawDevice};
use libloading::Library;

use crate::rig::{Launcher, Peers, Pointer};

const SOURCE: &str = include_str!("../suite.cl");
const SUCCESS: i32 = 0;
const DEVICE_PLATFORM: u32 = 0x1031;
const KERNEL_COMPILE_WORK_GROUP_SIZE: u32 = 0x11B1;
/// As in `suite.cl`.
const WAVE: usize = 16;

/// Declares [`Api`].
macro_rules! api {
    ($(fn $field:ident($($parameter:ident: $ty:ty),*) -> $result:ty = $symbol:ident;)*) => {
        /// The functions that are called, as [OpenCL](https://registry.khronos.org/OpenCL/) declares them.
        struct Api {
            $($field: unsafe extern "C" fn($($parameter: $ty),*) -> $result,)*
            _library: Library,
        }

        impl Api {
            fn load() -> Result<Self> {
                // SAFETY: fatbin has loaded this library already, and each type is that of OpenCL's header.
                unsafe {
                    let library = Library::new("libOpenCL.so.1")?;
                    Ok(Self {
                        $($field: *library.get(stringify!($symbol).as_bytes())?,)*
                        _library: library,
                    })
                }
            }
        }
    };
}

api! {
    fn create_program(context: Pointer, count: u32, texts: &*const u8, lengths: &usize, code: *mut i32) -> Pointer
        = clCreateProgramWithSource;
    fn build_program(
        program: Pointer, count: u32, devices: *const Pointer, options: *const c_char, notify: Pointer, data: Pointer
    ) -> i32 = clBuildProgram;
    fn device_info(device: Pointer, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> i32
        = clGetDeviceInfo;
    fn find_set_address(platform: Pointer, name: *const c_char) -> Option<SetAddress>
        = clGetExtensionFunctionAddressForPlatform;
    fn create_kernel(program: Pointer, name: *const c_char, code: *mut i32) -> Pointer = clCreateKernel;
    fn set_number(kernel: Pointer, index: u32, size: usize, value: &u32) -> i32 = clSetKernelArg;
    fn kernel_info(kernel: Pointer, device: Pointer, name: u32, room: usize, value: *mut c_void, size: *mut usize) -> i32
        = clGetKernelWorkGroupInfo;
    fn launch(
        queue: Pointer, kernel: Pointer, axes: u32, offsets: *const usize, threads: &[usize; 3], block: &[usize; 3],
        waits: u32, events: *const Pointer, event: *mut Pointer
    ) -> i32 = clEnqueueNDRangeKernel;
}

/// Intel's extension that makes a bare address a kernel's argument.
type SetAddress = unsafe extern "C" fn(kernel: Pointer, index: u32, address: Pointer) -> i32;

pub struct OpenClPeers {
    api: Api,
    device: Pointer,
    queue: Pointer,
    program: Pointer,
    set_address: SetAddress,
}

impl OpenClPeers {
    /// `device` must outlive the result.
    pub fn compile(device: &Device) -> Result<Self> {
        let queue = device.default_stream().as_raw();
        let RawDevice::OpenCl { device, context } = device.as_raw() else {
            bail!("{device} is not OpenCL's");
        };
        let api = Api::load()?;

        let text = SOURCE.as_ptr();
        // SAFETY: the context is the open device's, and there is one text of this length.
        let program = unsafe { (api.create_program)(context, 1, &text, &SOURCE.len(), null_mut()) };
        let options = c"-cl-std=CL2.0".as_ptr();
        // SAFETY: the options end with a NUL, and a program that is null only gives an error.
        let code =
            unsafe { (api.build_program)(program, 0, null(), options, null_mut(), null_mut()) };
        ensure!(code == SUCCESS, "suite.cl does not compile ({code})");

        let mut platform: Pointer = null_mut();
        let room = size_of::<Pointer>();
        let value = (&raw mut platform).cast();
        // SAFETY: the device is open, and the value has that much room.
        check(unsafe { (api.device_info)(device, DEVICE_PLATFORM, room, value, null_mut()) })?;
        let name = c"clSetKernelArgMemPointerINTEL".as_ptr();
        // SAFETY: the platform is the open device's, and the function of this name has that type.
        let set_address = unsafe { (api.find_set_address)(platform, name) };
        Ok(Self {
            api,
            device,
            queue,
            program,
            set_address: set_address.context("this OpenCL takes no bare addresses")?,
        })
    }

    /// The peer of this name, with its arguments set.
    fn kernel(&self, name: &str, buffers: [Pointer; 3], size: [usize; 2]) -> Result<Pointer> {
        let symbol = CString::new(name)?;
        // SAFETY: the program is built, and the symbol ends with a NUL.
        let kernel = unsafe { (self.api.create_kernel)(self.program, symbol.as_ptr(), null_mut()) };
        ensure!(!kernel.is_null(), "suite.cl lacks {name}");
        for (index, buffer) in (0..).zip(buffers) {
            // SAFETY: every peer's first three arguments are addresses.
            check(unsafe { (self.set_address)(kernel, index, buffer) })?;
        }
        for (index, side) in (3..).zip(size) {
            let side = side as u32;
            // SAFETY: every peer's last two arguments are numbers of this size.
            check(unsafe { (self.api.set_number)(kernel, index, size_of::<u32>(), &side) })?;
        }
        Ok(kernel)
    }

    /// The size of block that `suite.cl` gives a kernel of [`Self::kernel`].
    fn block_of(&self, kernel: Pointer) -> Result<[usize; 3]> {
        let mut block = [0_usize; 3];
        let name = KERNEL_COMPILE_WORK_GROUP_SIZE;
        let room = size_of_val(&block);
        let value = block.as_mut_ptr().cast();
        // SAFETY: the kernel is of this device, and the value has that much room.
        check(unsafe {
            (self.api.kernel_info)(kernel, self.device, name, room, value, null_mut())
        })?;
        Ok(block)
    }
}

fn check(code: i32) -> Result<()> {
    ensure!(code == SUCCESS, "a call to OpenCL has failed ({code})");
    Ok(())
}

/// How many threads the peer of this name needs for its size.
fn threads_of(name: &str, [width, height]: [usize; 2]) -> [usize; 3] {
    match name {
        "peer_stream_dot" | "peer_byte_histogram" => [height, 1, 1],
        "peer_transpose" => [width, height.div_ceil(4), 1],
        "peer_sgemm" => [width / 8, width / 8, 1],
        "peer_matvec_4_bit" => [height * WAVE, 1, 1],
        _ => [width, height, 1],
    }
}

impl Peers for OpenClPeers {
    fn language(&self) -> &'static str {
        "OpenCL C"
    }

    fn launcher(&self, name: &str, buffers: [Pointer; 3], size: [usize; 2]) -> Result<Launcher> {
        let kernel = self.kernel(name, buffers, size)?;
        let block = self.block_of(kernel)?;
        let needed = threads_of(name, size);
        let threads = [0, 1, 2].map(|axis| needed[axis].next_multiple_of(block[axis]));
        let launch = self.api.launch;
        let queue = self.queue;
        Ok(Box::new(move || {
            // SAFETY: the callers keep the buffers, of the size that the peer takes, until the stream is idle.
            let code = unsafe {
                launch(
                    queue,
                    kernel,
                    3,
                    null(),
                    &threads,
                    &block,
                    0,
                    null(),
                    null_mut(),
                )
            };
            assert_eq!(code, SUCCESS, "a peer cannot be launched");
            Ok(())
        }))
    }
}
