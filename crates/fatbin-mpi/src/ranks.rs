//! One rank's view of a job.

use std::any::Any;
use std::cell::OnceCell;
use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};

use fatbin::{Device, DeviceSpec, Kernels, Plain, View, ViewMut};
use mpi::traits::Communicator;

use crate::messages::Messenger;
use crate::node::Node;
use crate::team::Team;
use crate::{Error, Result, SymmetricBuffer};

/// Opens the device that `FATBIN_DEVICE` names; without that, the GPU of this process's local rank, or else the CPU.
///
/// # Errors
/// Those of [`Device::open`]. Pass them to [`Ranks::run`], which tells the other ranks.
pub fn open_device(kernels: &Kernels) -> fatbin::Result<Device> {
    let spec = DeviceSpec::from_env()?;
    if spec == DeviceSpec::Auto
        && let Ok(gpu) = Device::open_with(kernels, DeviceSpec::LocalRank)
    {
        return Ok(gpu);
    }
    Device::open_with(kernels, spec)
}

/// The ranks of a communicator, as one of them sees them. The [front page](crate) has an example.
///
/// It stays on the thread that calls MPI.
///
/// # Errors
/// An error in any of its methods ends the job: that call waits until all ranks know, and every later one fails too.
pub struct Ranks<'team> {
    team: &'team Team,
    device: Device,
    messenger: Messenger,
    /// Found at the first symmetric allocation, so that a job of messages alone does not pay for it.
    node: OnceCell<Node>,
}

impl Ranks<'_> {
    /// Collective. Runs `job` on each rank of `communicator`, with that rank's `device`, and waits as at a barrier.
    ///
    /// MPI must allow other threads, as `Threading::Funneled` does: the CPU runs kernels on several.
    ///
    /// # Errors
    /// It succeeds on all ranks or on none. The first to fail gets its own error, and the others
    /// [`Error::RankFailed`], from the call in which they wait. A job that panics has failed.
    ///
    /// A rank that waits in a call of your own to MPI cannot be told. Make such a call straight after
    /// [`barrier`](Self::barrier), when all are known to be well.
    pub fn run<T, E: From<Error> + Display>(
        communicator: &impl Communicator,
        device: fatbin::Result<Device>,
        job: impl FnOnce(&Ranks) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut team = Team::new(communicator);
        let run_job = || {
            let ranks = team.attempt(|| Ranks::new(&team, device?))?;
            let result = job(&ranks)?;
            // Else a panic of its last kernel would go unseen.
            team.attempt(|| ranks.finish_default_stream())?;
            Ok(result)
        };
        let outcome = match panic::catch_unwind(AssertUnwindSafe(run_job)) {
            Ok(outcome) => outcome,
            Err(payload) => Err(team.fail(&describe_panic(&*payload)).into()),
        };
        if let Err(error) = &outcome {
            team.fail(&format!("{error:#}"));
        }
        let ending = team.disband();
        match (outcome, ending) {
            (Err(own_error), _) if team.is_to_blame() => Err(own_error),
            (_, Err(failure)) => Err(failure.into()),
            (outcome, Ok(())) => outcome,
        }
    }
}

impl<'team> Ranks<'team> {
    fn new(team: &'team Team, device: Device) -> Result<Self> {
        let messenger = Messenger::new(&device)?;
        team.meet("begins its job")?;
        Ok(Self {
            team,
            device,
            messenger,
            node: OnceCell::new(),
        })
    }

    /// This rank's number in the communicator.
    pub fn rank(&self) -> usize {
        self.team.rank
    }

    /// How many ranks there are.
    pub fn count(&self) -> usize {
        self.team.count
    }

    /// This rank's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Collective. Waits until every rank is here, and done with its default stream and with its kernels that reach
    /// others. All then see what those have written.
    pub fn barrier(&self) -> Result<()> {
        self.team.attempt(|| {
            self.finish_default_stream()?;
            self.team.meet("is at a barrier")
        })
    }

    fn finish_default_stream(&self) -> Result<()> {
        let end = self.device.default_stream().record()?;
        self.team.wait_until(|| Ok(end.is_done()?))?;
        Ok(end.wait()?)
    }

    /// Collective. Allocates `len` zeros on every rank, where the kernels of its node can reach them.
    ///
    /// # Errors
    /// If the ranks differ in `len` or in `T`, or one of them has no room.
    pub fn symmetric<T: Plain>(&self, len: usize) -> Result<SymmetricBuffer<'team, T>> {
        self.team.attempt(|| {
            let element = std::any::type_name::<T>();
            let what = format!("allocates {len} elements of `{element}`");
            self.team.meet(&what)?;
            let node = self.node()?;
            let parts = self.settle(node.allocate(len)?)?;
            SymmetricBuffer::new(self.team, parts, node.home)
        })
    }

    /// Collective, straight after a meeting.
    fn node(&self) -> Result<&Node> {
        if let Some(node) = self.node.get() {
            return Ok(node);
        }
        let node = Node::find(&self.team.all, &self.device);
        let boards = self.settle(node.put_up_boards()?)?;
        self.team.boards.get_or_init(|| boards);
        Ok(self.node.get_or_init(|| node))
    }

    /// Collective. Gives this rank's result once all are known to have theirs.
    fn settle<T>(&self, result: Option<T>) -> Result<T> {
        self.team.meet("opens the memory of its node")?;
        Ok(result.expect("it is `None` only if another rank has failed"))
    }

    /// Sends `elements`, of the device or pinned, to rank `to` on any node. That may be this one.
    ///
    /// It waits for the work that writes them and for their copy to pinned memory, but not for the receiver. Kernels on
    /// other streams go on meanwhile.
    ///
    /// ```
    /// fn pass_on(ranks: &fatbin_mpi::Ranks, edge: &mut fatbin::Buffer<f32>) -> fatbin_mpi::Result<()> {
    ///     let (rank, count) = (ranks.rank(), ranks.count());
    ///     ranks.send((rank + 1) % count, edge.view(..)?)?;
    ///     ranks.receive((rank + count - 1) % count, edge.view_mut(..)?)
    /// }
    /// ```
    pub fn send<T: Plain, P>(&self, to: usize, elements: View<'_, T, P>) -> Result<()> {
        self.team.attempt(|| {
            self.check_exists(to)?;
            self.messenger.send(self.team, to, elements)
        })
    }

    /// Waits for the next message of rank `from`, and queues its copy to `elements`. Work that uses them waits for that.
    ///
    /// # Errors
    /// If the message is of another size.
    pub fn receive<T: Plain, P>(&self, from: usize, elements: ViewMut<'_, T, P>) -> Result<()> {
        self.team.attempt(|| {
            self.check_exists(from)?;
            self.messenger.receive(self.team, from, elements)
        })
    }

    /// Waits until all that this rank has sent has been received. Until then each message keeps its pinned memory.
    pub fn flush(&self) -> Result<()> {
        let team = self.team;
        team.attempt(|| team.wait_until(|| Ok(team.post.is_all_received())))
    }

    fn check_exists(&self, rank: usize) -> Result<()> {
        let count = self.count();
        if rank < count {
            return Ok(());
        }
        let message = format!("there is no rank {rank} among {count}");
        Err(Error::InvalidArgument(message))
    }
}

impl fmt::Debug for Ranks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.device.id();
        write!(f, "Ranks({} of {}, on {device})", self.rank(), self.count())
    }
}

fn describe_panic(payload: &dyn Any) -> String {
    match fatbin::__private::panic_message(payload) {
        Some(message) => format!("it has panicked: {message}"),
        None => "it has panicked".into(),
    }
}
