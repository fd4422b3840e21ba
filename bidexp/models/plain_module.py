"""Gives a user's plain torch module a repeat axis, so that it can serve as the rate network."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.func import functional_call, stack_module_state, vmap

from bidexp.interfaces import Array, InputError
from bidexp.streams import Streams


class PlainModule:
    """`make(inputs, heads)` builds a module from [row, inputs] to logits [row, heads].

    It runs in eval mode, as a pure function of its parameters: no dropout or batch statistics.
    """

    def __init__(
        self, make: Callable[[int, int], torch.nn.Module], random: Streams, inputs: int, heads: int
    ) -> None:
        modules = []
        for seed in random.draw(lambda rng: rng.integers(2**63)):
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(int(seed))
                modules.append(make(inputs, heads).eval())
        self._module = modules[0]
        if (shape := tuple(self._module(torch.zeros(2, inputs)).shape)) != (2, heads):
            name = type(self._module).__name__
            raise InputError(
                f"allocator.module: {name} gave shape {shape} for 2 rows of {heads} heads"
            )
        parameters, buffers = stack_module_state(modules)
        trained = {name: part for name, part in parameters.items() if part.requires_grad}
        self._names = list(trained)
        self._fixed = {
            name: part for name, part in (parameters | buffers).items() if name not in trained
        }
        self.initial: Sequence[Array] = [part.detach().numpy() for part in trained.values()]

    def __call__(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        state = {name: part.to(inputs.device) for name, part in self._fixed.items()}
        state |= zip(self._names, parameters, strict=True)
        logits: Tensor = vmap(lambda own, rows: functional_call(self._module, own, (rows,)))(
            state, inputs[:, :-1].mT
        )
        return logits.mT
