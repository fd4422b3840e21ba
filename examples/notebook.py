"""Tries a bidder with no YAML, and joins two runs in one report."""

import bidexp


class Shading(bidexp.Bidder):
    def __init__(self, share=0.9):
        self.share = share

    def bid(self, auctions, choice):
        return bidexp.Quote(self.share * choice.worth)


first = bidexp.run("bidder.share=0.8,0.9", method="bayes", bidder=Shading, steps=3000)
second = bidexp.run("method=bayes", steps=3000)
both = bidexp.merge([first.folder, second.folder])
print(both.summary)
print(both.folder / "report.html")
