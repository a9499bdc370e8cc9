//! CUDA graphs in which each node follows the one before.
//!
//! They are built node by node. A stream capture would fail other threads' calls while it lasts.

use super::{Call, Stream, check};
use crate::Result;
use crate::backend::Replay;
use cust::sys::{self, CUgraphNode, CUresult};
use std::ptr::null_mut;
use std::sync::Arc;

/// A graph that is being built, to run in `stream`.
pub(crate) struct Chain {
    graph: sys::CUgraph,
    last: Option<CUgraphNode>,
    stream: Arc<Stream>,
}

struct Executable {
    handle: sys::CUgraphExec,
    stream: Arc<Stream>,
}

// SAFETY: the driver lets any one thread at a time use the handle, and each use has `&mut self`.
unsafe impl Send for Executable {}
// SAFETY: as above.
unsafe impl Sync for Executable {}

impl Chain {
    pub(crate) fn new(stream: &Arc<Stream>) -> Result<Self> {
        let (_entered, mut graph) = (stream.context.enter()?, null_mut());
        // SAFETY: writes one handle.
        check("make a graph", unsafe { sys::cuGraphCreate(&mut graph, 0) })?;
        Ok(Self { graph, last: None, stream: Arc::clone(stream) })
    }

    /// `add` gets the place for the new node, and the nodes that it follows.
    fn push(
        &mut self,
        add: impl FnOnce(&mut CUgraphNode, &[CUgraphNode]) -> CUresult,
    ) -> Result<()> {
        let (_entered, mut node) = (self.stream.context.enter()?, null_mut());
        check("add to a graph", add(&mut node, self.last.as_slice()))?;
        self.last = Some(node);
        Ok(())
    }

    pub(crate) fn launch(&mut self, call: &Call<'_>) -> Result<()> {
        let (graph, mut parameters) = (self.graph, call.parameters());
        let kernel = sys::CUDA_KERNEL_NODE_PARAMS {
            func: call.function.handle,
            gridDimX: call.blocks,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: call.threads,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: call.shared_bytes,
            kernelParams: parameters.as_mut_ptr(),
            extra: null_mut(),
        };
        // SAFETY: the graph and its nodes are live, `words` is the kernel's parameter, and nothing runs yet.
        self.push(|node, after| unsafe {
            sys::cuGraphAddKernelNode(node, graph, first(after), after.len(), &kernel)
        })?;
        let Some(node) = self.last.filter(|_| call.is_cooperative) else { return Ok(()) };
        let (_entered, which) = (
            self.stream.context.enter()?,
            sys::CUkernelNodeAttrID::CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE,
        );
        // Newer drivers have a larger value than `cust` declares.
        let mut value = [0u64; 8];
        value[0] = 1;
        // SAFETY: the node is live, and the value starts with the integer that this attribute is.
        check("add to a graph", unsafe {
            sys::cuGraphKernelNodeSetAttribute(node, which, value.as_ptr().cast())
        })
    }

    pub(crate) fn clear(&mut self, address: u64, bytes: usize) -> Result<()> {
        let (graph, context) = (self.graph, self.stream.context.handle());
        let zeros = sys::CUDA_MEMSET_NODE_PARAMS {
            dst: address,
            pitch: bytes,
            value: 0,
            elementSize: 1,
            width: bytes,
            height: 1,
        };
        // SAFETY: the graph, its nodes and the context are live, and nothing runs yet.
        self.push(|node, after| unsafe {
            sys::cuGraphAddMemsetNode(node, graph, first(after), after.len(), &zeros, context)
        })
    }

    pub(crate) fn finish(self) -> Result<Box<dyn Replay>> {
        let (_entered, mut handle) = (self.stream.context.enter()?, null_mut());
        // SAFETY: the graph is live, and the driver writes one handle.
        check("prepare a graph", unsafe {
            sys::cuGraphInstantiateWithFlags(&mut handle, self.graph, 0)
        })?;
        let executable = Executable { handle, stream: Arc::clone(&self.stream) };
        // SAFETY: both are live. This runs nothing, and makes the first launch as fast as the others.
        check("prepare a graph", unsafe { sys::cuGraphUpload(handle, self.stream.handle()) })?;
        Ok(Box::new(executable))
    }
}

/// The driver wants null for no nodes.
fn first(nodes: &[CUgraphNode]) -> *const CUgraphNode {
    nodes.first().map_or(std::ptr::null(), std::ptr::from_ref)
}

impl Drop for Chain {
    fn drop(&mut self) {
        let _entered = self.stream.context.enter();
        // SAFETY: the graph is ours alone, and an executable one does not need it.
        unsafe { sys::cuGraphDestroy(self.graph) };
    }
}

impl Replay for Executable {
    unsafe fn queue(&mut self) -> Result<()> {
        let _entered = self.stream.context.enter()?;
        // SAFETY: both are live, and our caller vouches for the nodes.
        check("launch a graph", unsafe { sys::cuGraphLaunch(self.handle, self.stream.handle()) })
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let _entered = self.stream.context.enter();
        // SAFETY: it is ours alone, and the driver keeps it until its launches are done.
        unsafe { sys::cuGraphExecDestroy(self.handle) };
    }
}
