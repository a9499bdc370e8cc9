"""Functions of kernels and operations as PyTorch's operators."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _native


def torch_operator(
    name: str, *, backward: Callable[..., Any] | None = None, mutates: Sequence[str] = ()
) -> Callable[[Callable[..., Any]], Any]:
    """A decorator that makes a `torch.library` operator called "namespace::name".

    The function has type hints, and returns new tensors or writes to the arguments named in
    `mutates`. To find its results' shapes, PyTorch runs it on tensors without data, and calls to
    inbounds then do no work.

    `backward` gets the gradient of each result, and then the function's arguments. It returns a
    gradient or `None` for each of those. If it calls inbounds, it must be an operator too.
    """
    import torch

    def make(function: Callable[..., Any]) -> Any:
        operator = torch.library.custom_op(name, function, mutates_args=mutates)

        def trace(*arguments: Any, **keywords: Any) -> Any:
            was_tracing = _native.set_tracing(True)
            try:
                return function(*arguments, **keywords)
            finally:
                _native.set_tracing(was_tracing)

        def save(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
            ctx.save_for_backward(*(x if torch.is_tensor(x) else None for x in inputs))
            ctx.others = [None if torch.is_tensor(x) else x for x in inputs]

        def differentiate(ctx: Any, *gradients: Any) -> Any:
            assert backward is not None
            pairs = zip(ctx.saved_tensors, ctx.others, strict=True)
            return backward(*gradients, *(other if x is None else x for x, other in pairs))

        operator.register_fake(trace)
        if backward is not None:
            operator.register_autograd(differentiate, setup_context=save)
        return operator

    return make
