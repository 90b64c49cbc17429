//! NVIDIA GPUs, through the [CUDA driver](https://docs.nvidia.com/cuda/cuda-driver-api/).

mod advice;
mod driver;
mod library;

pub use library::installation;
