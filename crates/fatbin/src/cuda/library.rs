use std::sync::LazyLock;

use super::driver::Cuda;
use crate::discovery::Installation;
use crate::driver::start;
use crate::os::nvidia::paths;
use crate::search::Search;

pub fn installation() -> &'static Installation {
    static INSTALLATION: LazyLock<Installation> = LazyLock::new(|| {
        Search {
            variable: "FATBIN_CUDA_LIBRARY",
            paths,
            start: |lookup| Cuda::bind(lookup).and_then(start),
        }
        .run()
    });
    &INSTALLATION
}
