"""One small class for each of the other groups, and a plain torch module as the rate model."""

import numpy as np
import torch

import bidexp


class Deep(torch.nn.Sequential):
    def __init__(self, inputs, heads):
        layers = torch.nn.Linear(inputs, 32), torch.nn.ReLU(), torch.nn.Linear(32, 32)
        super().__init__(*layers, torch.nn.ReLU(), torch.nn.Linear(32, heads))


class Counting(bidexp.Allocator):
    """A Beta posterior for each ad, which ignores the context."""

    period = 100

    def start(self, brief):
        self.seen = np.ones((2, brief.repeats, brief.values.shape[-1]))  # misses, hits
        self.update()

    def estimate(self, auctions):
        shape = auctions.values.shape  # [repeat, auction, ad]
        return bidexp.Estimate(*(np.broadcast_to(a[:, None], shape) for a in (self.mean, self.std)))

    def observe(self, feedback):
        repeat, auction = feedback.won.nonzero()
        hit, ad = feedback.converted[repeat, auction], feedback.bids.choice.ad[repeat, auction]
        np.add.at(self.seen, (hit.astype(int), repeat, ad), 1)

    def update(self):
        self.mean = self.seen[1] / self.seen.sum(axis=0)
        self.std = np.sqrt(self.mean * (1 - self.mean) / (self.seen.sum(axis=0) + 1))


class Thompson(bidexp.Exploration):
    """Chooses and bids on a draw from each rate's estimate."""

    def choose(self, auctions, estimate):
        noise = self.brief.random.normal(*estimate.mean.shape[1:])
        rates = np.maximum(estimate.mean + estimate.std * noise, 0)
        return bidexp.choose(auctions, bidexp.highest(auctions.values, rates)[0], rates)


class Cautious(bidexp.Budget):
    """No cap, but bids as if wins were worth a fixed share of their value."""

    def __init__(self, share):
        self.share = share

    def pace(self, auctions, decide):
        return decide(discount=self.share)


class PostedPrice(bidexp.Env):
    """One ad that converts half the time, against a fixed price."""

    objective = "profit"

    def __init__(self, price):
        self.price = price

    def offers(self):
        return frozenset({"auctions"})

    def start(self, run):
        ones, self.luck = np.ones((len(run.repeats), 1, 1)), run.streams("luck")
        self.brief = bidexp.Brief(
            run.steps, 1, ones[..., None], ones, "first_price", run.streams("")
        )
        return [self.brief]

    def offer(self, start, stop):
        context = np.ones((self.brief.repeats, stop - start, 1))
        self.auctions = self.brief.auctions(np.arange(start, stop), stop, context)
        return [self.auctions]

    def settle(self, bids):
        (outcome,) = bidexp.settle(bids, np.full(bids[0].amount.shape, self.price), "first_price")
        converts = self.luck.uniform(len(self.auctions.step)) < 0.5
        return [outcome.reveal(self.auctions, bids[0], converts)]
