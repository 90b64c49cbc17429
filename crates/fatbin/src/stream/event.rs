use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_timer::Delay;

use crate::backend::Signal;
use crate::order::{Need, Point};
use crate::{Device, Error, Result, Stream};

/// An awaited event is asked again after an eighth of the time so far, within these bounds.
const MIN_PAUSE: Duration = Duration::from_micros(20);
const MAX_PAUSE: Duration = Duration::from_millis(2);

/// A point in a stream's work. It can be polled, waited for, awaited under any executor, and timed.
///
/// Any thread may use it, and it may outlive its stream.
///
/// ```
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let stream = device.new_stream()?;
/// let start = stream.record()?;
/// let numbers = stream.upload(&[1.0_f32; 1024])?;
/// let end = stream.record()?;
/// println!("the upload took {:?}", end.elapsed_since(&start)?);
/// # Ok::<(), fatbin::Error>(())
/// ```
pub struct Event {
    moment: Moment,
    device: Device,
}

enum Moment {
    OnCpu(Instant),
    OnGpu(Point, Arc<dyn Signal>),
}

impl Stream {
    /// Marks the end of the work so far.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn record(&self) -> Result<Event> {
        Event::new(self)
    }

    /// Holds later work back until `event`, which may be of any device. Uses of memory need no such call.
    ///
    /// Within one GPU, and between two of AMD's or two of NVIDIA's, the wait is on the device. Else the host waits here.
    ///
    /// # Errors
    /// On the CPU, those of [`Event::wait`]. A GPU's stream gives a panic before `event` at its own next wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.hold_back(self)
    }
}

impl Event {
    fn new(stream: &Stream) -> Result<Self> {
        let moment = match stream.on_gpu() {
            Some(on_gpu) => {
                let (point, signal) = on_gpu.timeline.record()?;
                Moment::OnGpu(point, signal)
            }
            None => Moment::OnCpu(Instant::now()),
        };
        let device = stream.device().clone();
        Ok(Self { moment, device })
    }

    fn hold_back(&self, stream: &Stream) -> Result<()> {
        match (&self.moment, stream.on_gpu()) {
            (Moment::OnGpu(point, _), Some(waiting)) if point.is_on(&waiting.timeline) => Ok(()),
            (Moment::OnGpu(point, _), Some(waiting)) => {
                waiting.timeline.follow(point, Need::Result)
            }
            _ => self.wait(),
        }
    }

    /// Whether the work before it is done. This does not wait.
    ///
    /// # Errors
    /// If the driver fails. A kernel's panic is left for [`wait`](Self::wait).
    pub fn is_done(&self) -> Result<bool> {
        match &self.moment {
            Moment::OnCpu(_) => Ok(true),
            Moment::OnGpu(point, _) => point.is_done(),
        }
    }

    /// Waits for the work before it.
    ///
    /// # Errors
    /// The panic of a kernel in that work, as [`Stream::synchronize`] would give it.
    pub fn wait(&self) -> Result<()> {
        match (&self.moment, self.device.gpu()) {
            (Moment::OnGpu(point, _), Some(gpu)) => gpu.after_waiting(point.wait()),
            _ => Ok(()),
        }
    }

    /// Waits for both events, and gives the time from `earlier` to this one, on the device's own clock.
    ///
    /// # Errors
    /// If they are of different devices.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        let is_one_clock = self.device.shares_memory_with(&earlier.device);
        match (&self.moment, &earlier.moment) {
            (Moment::OnCpu(end), Moment::OnCpu(start)) if is_one_clock => {
                Ok(end.saturating_duration_since(*start))
            }
            (Moment::OnGpu(_, end), Moment::OnGpu(_, start)) if is_one_clock => {
                start.wait()?;
                end.wait()?;
                end.since(&**start)
            }
            _ => Err(Error::InvalidArgument(
                "these events are of different devices, which share no clock".into(),
            )),
        }
    }

    /// Polls on a timer. A driver's callback would stall the stream, and does not come after a fault.
    pub(crate) async fn until_done(&self) -> Result<()> {
        let start = Instant::now();
        while !self.is_done()? {
            Delay::new((start.elapsed() / 8).clamp(MIN_PAUSE, MAX_PAUSE)).await;
        }
        Ok(())
    }
}

/// As [`Event::wait`], without blocking the thread. The future may be dropped at any time.
impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            self.until_done().await?;
            self.wait()
        })
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.device.id())
    }
}
