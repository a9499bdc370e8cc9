import pytest
from support import HAS_GPU, KERNELS, needs_gpu

import inbounds as ib

torch = pytest.importorskip("torch")
DEVICE = "cuda" if HAS_GPU else "cpu"


@ib.torch_operator("tests::multiply", backward=lambda g, x, y: (multiply(g, y), multiply(g, x)))
def multiply(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    OWN.multiply(x, y, out)
    return out


@ib.torch_operator("tests::axpy", mutates=["y"])
def axpy(a: float, x: torch.Tensor, y: torch.Tensor) -> None:
    OWN.axpy(a, x, y)


@ib.torch_operator("tests::layer")
def layer(x: torch.Tensor, w: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return ib.matmul(x, w, bias=bias, activation="relu", precision="split")


OWN = ib.load(KERNELS)


def random(*shape, **options):
    return torch.randn(shape, device=DEVICE, generator=GENERATOR, **options)


GENERATOR = torch.Generator(DEVICE).manual_seed(1)


def model(x, w, bias):
    y = layer(x + 1, w, bias)
    axpy(2.0, x, y)
    return multiply(y[0], bias)


def reference(x, w, bias):
    return (((x + 1) @ w + bias).relu() + 2 * x)[0] * bias


def test_operators_pass_opcheck():
    torch.library.opcheck(multiply, [random(9, requires_grad=True) for _ in range(2)])
    torch.library.opcheck(axpy, (2.0, random(3, 4), random(4, 3).T))
    torch.library.opcheck(layer, (random(3, 20), random(20, 5), random(5)))


def test_the_backward_is_used():
    x, y = random(9, requires_grad=True), random(9, requires_grad=True)
    (3 * multiply(x, y)).sum().backward()
    assert torch.equal(x.grad, 3 * y) and torch.equal(y.grad, 3 * x)


def test_operators_compile_into_one_graph():
    compiled = torch.compile(model, fullgraph=True, backend="inductor" if HAS_GPU else "aot_eager")
    for rows in (3, 5):
        inputs = random(rows, 20), random(20, 20), random(20)
        torch.testing.assert_close(compiled(*inputs), reference(*inputs), atol=1e-4, rtol=1e-4)


@needs_gpu
def test_calls_are_captured_in_a_cuda_graph():
    inputs, graph = (random(64, 256), random(256, 256), random(256)), torch.cuda.CUDAGraph()
    a = random(4, 6, 6, dtype=torch.float64)
    with torch.cuda.graph(graph):
        y, inverse = model(*inputs), ib.inv(a)
        with pytest.raises(RuntimeError, match="the stream is being captured"):
            ib.sync()
    for _ in range(2):
        inputs[0].copy_(random(64, 256))
        a.copy_(random(4, 6, 6))
        graph.replay()
        torch.testing.assert_close(y, reference(*inputs), atol=1e-3, rtol=1e-3)
        torch.testing.assert_close(inverse, a.inverse())


def test_bfloat16_stays_and_lazy_conjugates_count():
    a = random(5, 32).bfloat16()
    torch.testing.assert_close(ib.matmul(a, a.T), (a.double() @ a.T.double()).bfloat16())
    z = random(4, dtype=torch.complex64)
    assert torch.equal(ib.copy(z.conj()), z.conj())
    assert torch.equal(ib.copy(z.conj().imag), -z.imag)
    with pytest.raises(ValueError, match="conjugated"):
        ib.copy(z.clone(), out=z.conj())


def test_no_gradient_is_lost_or_spoilt_in_silence():
    x = random(3, requires_grad=True)
    with pytest.raises(ValueError, match="requires a gradient"):
        ib.scale(x, 2)
    y = x.exp()
    with torch.no_grad():
        ib.scale(y, 2, out=y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_tensors_without_plain_memory_are_refused():
    freed = random(4)
    freed.untyped_storage().resize_(0)
    for x in [
        torch.empty(3, device="meta"),
        random(3).to_sparse(),
        random(3).to(torch.float8_e5m2),
        freed,
    ]:
        with pytest.raises((TypeError, ValueError), match="`x`"):
            ib.copy(x)
