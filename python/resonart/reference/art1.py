"""ART1 (Carpenter and Grossberg 1987). A binary pattern is the set of its active features."""

from fractions import Fraction

from resonart.reference.network import Network, Row

Pattern = frozenset[int]


class ART1(Network[Pattern, Pattern]):
    def __init__(
        self,
        vigilance: float = 0.5,
        *,
        L: float = 2.0,
        max_iter: int = 100,
        max_clusters: int | None = None,
    ) -> None:
        super().__init__(vigilance, max_iter, max_clusters)
        self.L = Fraction(L)  # A fraction, so that comparing choices cannot round.
        self.width = 0

    def encode(self, row: Row) -> Pattern | None:
        if any(value not in (0, 1) for value in row):
            raise ValueError("ART1 takes only 0 and 1")
        self.width = len(row)
        return frozenset(i for i, value in enumerate(row) if value == 1) or None

    def choice(self, I: Pattern, t: Pattern) -> Fraction:
        return len(I & t) / (self.L + (len(t) - 1))

    def match(self, I: Pattern, t: Pattern) -> float:
        return len(I & t) / len(I)

    def resonates(self, match: float, vigilance: float) -> bool:
        return match >= vigilance and match > 0

    def learn(self, I: Pattern, t: Pattern) -> Pattern:
        return I & t

    def commit(self, I: Pattern) -> Pattern:
        return I

    @property
    def prototypes_(self) -> list[list[int]]:
        return [[int(i in t) for i in range(self.width)] for t in self.categories]
