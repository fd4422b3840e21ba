import numpy as np
import pytest
import torch
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from bidexp.bidder.win_rate import best_logistic_bid
from bidexp.models.history import History, Labelled
from bidexp.models.multi_head import MultiHead
from bidexp.models.schedule import Schedule
from bidexp.models.torch_networks import TorchMultiHead
from bidexp.models.training import Trainer
from bidexp.models.win_kernels import levels_of
from bidexp.streams import Streams


def trained(started, line="", steps=300):
    loop, learner = started(f"steps={steps} repeats=3 {line}")
    before = tensors(learner.allocator.model.trainer.parameters)
    list(loop.play([steps]))
    return learner, before


def tensors(arrays):
    return [torch.tensor(array) for array in arrays]


def batched_gradients(model, size):
    rows = model.history.take(np.arange(size) % model.history.sizes[:, None])
    return torch.tensor(rows).mT, tensors(model.gradients(model.trainer.parameters, rows))


def linear(weight, bias):
    layer = torch.nn.Linear(*weight.shape[::-1])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


@pytest.mark.parametrize(("size", "hidden"), [(1, 3), (30, 128), (64, 64), (203, 150)])
def test_the_rate_networks_batched_gradients_equal_those_of_separate_models(started, size, hidden):
    model = trained(started, f"allocator.hidden={hidden}")[0].allocator.model
    rows, gradients = batched_gradients(model, size)
    for r, (trunk, heads, bias) in enumerate(zip(*tensors(model.trainer.parameters), strict=True)):
        first, last = linear(trunk[:, :-1], trunk[:, -1]), linear(heads, bias[:, 0])
        logits, labels = last(first(rows[r, :, :10]).relu()), rows[r, :, 11]
        sum(cross_entropy(logits[:, k], labels, rows[r, :, 12 + k]) for k in range(5)).backward()
        torch.testing.assert_close(gradients[0][r, :, :-1], first.weight.grad)
        torch.testing.assert_close(gradients[0][r, :, -1], first.bias.grad)
        torch.testing.assert_close(gradients[1][r], last.weight.grad)
        torch.testing.assert_close(gradients[2][r, :, 0], last.bias.grad)


@pytest.mark.parametrize("train_heads", [True, False])
def test_the_network_for_a_gpu_equals_the_one_for_a_processor(train_heads):
    rng = np.random.default_rng(0)
    ours = MultiHead(Streams(0, range(2), ""), 37, 70, 3, train_heads)
    torchs = TorchMultiHead(ours, 37, "cpu")
    rows = rng.normal(size=(2, 41, 100)).astype(np.float32)
    expected = [torchs.logits(ours.initial, rows), *torchs.gradients(ours.initial, rows, np.sin)]
    found = [ours.logits(ours.initial, rows), *ours.gradients(ours.initial, rows, np.sin)]
    torch.testing.assert_close(tensors(found), tensors(expected))


def test_the_compiled_sigmoid_is_good_to_1e_6_and_keeps_a_nan():
    logits = np.append(np.linspace(-60, 60, 2001), np.nan).astype(np.float32)
    one = np.ones((1, 1, 1), np.float32)
    found = levels_of(one, one, 0 * one, logits[None, None])[0, 0]
    assert found == pytest.approx(expit(logits), abs=1e-6, nan_ok=True)


@pytest.mark.parametrize(("size", "log_slope"), [(1, False), (64, True), (203, False)])
def test_the_win_networks_batched_gradients_equal_those_of_separate_models(
    started, size, log_slope
):
    model = trained(started, f"bidder.log_slope={log_slope}")[0].bidder.model
    rows, gradients = batched_gradients(model, size)
    for r, (hidden, out, bias, slope) in enumerate(
        zip(*tensors(model.trainer.parameters), strict=True)
    ):
        first = linear(hidden[:, :-1], hidden[:, -1])
        slope = slope.exp() if log_slope else slope
        last = linear(torch.cat([out, slope], 1), bias[0])
        logits = last(torch.cat([first(rows[r, :, :5]).sigmoid(), rows[r, :, 6:7]], 1))
        cross_entropy(logits[:, 0], rows[r, :, 7]).backward()
        torch.testing.assert_close(gradients[0][r, :, :-1], first.weight.grad)
        torch.testing.assert_close(gradients[0][r, :, -1], first.bias.grad)
        torch.testing.assert_close(gradients[2][r, 0], last.bias.grad)
        by_slope = gradients[3][r] / slope if log_slope else gradients[3][r]
        torch.testing.assert_close(torch.cat([gradients[1][r], by_slope], 1), last.weight.grad)


def test_every_head_is_trained_and_they_disagree(started):
    learner, before = trained(started, "allocator.training.weight_decay=0")
    heads = torch.tensor(learner.allocator.model.trainer.parameters[1])
    assert ((heads - before[1]).abs().amax(-1) > 0.01).all()
    assert (torch.cdist(heads, heads) + torch.eye(5) > 0.01).all()


@pytest.mark.parametrize("amsgrad", [False, True])
def test_each_repeat_follows_torchs_adam_whenever_it_starts(amsgrad):
    options = {"lr": 0.1, "weight_decay": 0.05, "amsgrad": amsgrad}
    schedule = Schedule(
        steps=7, passes=False, batch=None, averaging=0.0, decay_rows=None, **options
    )
    start = np.random.default_rng(0).normal(size=(2, 4))
    trainer, history = Trainer([start], schedule), History(2, 1, Labelled(1, 0))
    history.append([np.ones((2, 1))])
    for ready in ([True, False], [True, True], [True, False]):
        trainer.fit(
            lambda parameters, _: [-np.sin(parameters[0])],
            history,
            np.array(ready),
            Streams(0, range(2), ""),
        )
    for repeat, steps in enumerate([21, 7]):
        alone = torch.tensor(start[repeat], dtype=torch.float32, requires_grad=True)
        adam = torch.optim.Adam([alone], **options)
        for _ in range(steps):
            adam.zero_grad()
            alone.cos().sum().backward()
            adam.step()
        torch.testing.assert_close(trainer.parameters[0][repeat], alone.detach().numpy())


def test_a_pass_visits_each_row_once():
    history = History(2, 12, Labelled(1, 0))
    history.append([np.arange(24.0).reshape(2, 12)], keep=np.arange(12) < np.array([[12], [8]]))
    schedule = Schedule(
        steps=1,
        passes=True,
        batch=4,
        lr=1.0,
        weight_decay=0.0,
        amsgrad=False,
        averaging=0.0,
        decay_rows=None,
    )
    steps, batches = schedule.batches(history, np.ones(2, bool), Streams(0, range(2), ""))
    seen = np.concatenate(list(batches), axis=-1)[:, 0]
    assert steps.tolist() == [3, 2]
    assert sorted(seen[0]) == list(range(12)) and sorted(seen[1, :8]) == list(range(12, 20))


def test_the_win_rate_starts_as_the_bid_over_the_median_value(started):
    loop, learner = started("env.value=40.0")
    level, slope = learner.bidder.model.curve(loop.env.offer(0, 5)[0].context)
    for share in (0.1, 0.3, 0.5, 0.9):
        assert expit(level + slope * 40 * share) == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("scale", [1.0, 0.01])
def test_the_closed_form_bid_matches_a_fine_search(scale):
    rng = np.random.default_rng(1)
    level, slope = rng.uniform(-20, 0, 50), rng.uniform(3, 30, 50) / scale
    worth, grid = rng.uniform(0.2, 1, 50) * scale, np.linspace(-1, 1, 40001)[:, None] * scale
    searched = grid[(expit(level + slope * grid) * (worth - grid)).argmax(0), 0]
    assert best_logistic_bid(level, slope, worth) == pytest.approx(searched, abs=1e-4 * scale)
