"""Networks that torch runs and differentiates: a user's own module, or ours on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.func import functional_call, stack_module_state, vmap

from bidexp.interfaces import Array, InputError
from bidexp.models.multi_head import MultiHead
from bidexp.models.training import Slopes
from bidexp.streams import Streams


def tensor(array: Array, device: str) -> Tensor:
    return torch.from_numpy(np.asarray(array, np.float32)).to(device)


def differentiable(parameters: Sequence[Array], device: str) -> list[Tensor]:
    return [tensor(part, device).requires_grad_() for part in parameters]


def backward(outputs: Tensor, slopes: Tensor, parameters: Sequence[Tensor]) -> list[Array]:
    """A loss's gradient in each parameter, from its `slopes` in the outputs."""
    gradients = torch.autograd.grad(outputs, parameters, slopes, materialize_grads=True)
    return [part.contiguous().cpu().numpy() for part in gradients]


class TorchNetwork(ABC):
    """Parameters and rows live in the computer's memory, and go to the device for each call."""

    def __init__(self, initial: Sequence[Array], inputs: int, device: str) -> None:
        self.initial = initial
        self._inputs = inputs
        self._device = device

    @abstractmethod
    def forward(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        """Logits [repeat, head, row] from inputs [repeat, input, row], whose last input is 1."""

    def logits(self, parameters: Sequence[Array], rows: Array) -> Array:
        parts = [tensor(part, self._device) for part in parameters]
        return self.forward(parts, self._on_device(rows)).contiguous().cpu().numpy()

    def gradients(self, parameters: Sequence[Array], rows: Array, loss: Slopes) -> Sequence[Array]:
        parts = differentiable(parameters, self._device)
        logits = self.forward(parts, self._on_device(rows))
        slopes = loss(logits.detach().cpu().numpy().copy())
        return backward(logits, tensor(slopes, self._device), parts)

    def _on_device(self, rows: Array) -> Tensor:
        return tensor(rows[:, : self._inputs + 1], self._device)


class TorchMultiHead(TorchNetwork):
    def __init__(self, network: MultiHead, inputs: int, device: str) -> None:
        super().__init__(network.initial, inputs, device)
        self._frozen = [tensor(part, device) for part in network.frozen]

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        trunk, heads, bias = *parameters, *self._frozen
        return torch.baddbmm(bias, heads, torch.bmm(trunk, inputs).relu_())


class PlainModule(TorchNetwork):
    """`make(inputs, heads)` builds a module from [row, inputs] to logits [row, heads].

    It runs in eval mode, as a pure function of its parameters: no dropout or batch statistics.
    """

    def __init__(
        self,
        make: Callable[[int, int], torch.nn.Module],
        random: Streams,
        inputs: int,
        heads: int,
        device: str,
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
            name: part.to(device)
            for name, part in (parameters | buffers).items()
            if name not in trained
        }
        super().__init__([part.detach().numpy() for part in trained.values()], inputs, device)

    def forward(self, parameters: Sequence[Tensor], inputs: Tensor) -> Tensor:
        state = self._fixed | dict(zip(self._names, parameters, strict=True))
        logits: Tensor = vmap(lambda own, rows: functional_call(self._module, own, (rows,)))(
            state, inputs[:, :-1].mT
        )
        return logits.mT
