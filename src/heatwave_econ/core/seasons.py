"""A season is a run of whole months. One that crosses New Year belongs to its last year."""

from typing import NamedTuple

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_LENGTHS = (31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class Season(NamedTuple):
    first: int
    last: int

    @property
    def crosses_new_year(self) -> bool:
        return self.first > self.last

    @property
    def n_months(self) -> int:
        return (self.last - self.first) % 12 + 1

    @property
    def n_days(self) -> float:
        """Count its days in an average year.

        >>> Season(4, 9).n_days, Season(12, 2).n_days
        (183, 90.25)
        """
        return sum(_LENGTHS[month] for month in range(self.offset, self.last))

    @property
    def offset(self) -> int:
        """Count the months from the January of the season's year to its start.

        >>> Season(4, 9).offset, Season(12, 2).offset
        (3, -1)
        """
        return self.last - self.n_months

    @property
    def months(self) -> list[int]:
        return [month % 12 + 1 for month in range(self.offset, self.last)]

    @property
    def suffix(self) -> str:
        """Give the words with which a phrase ends to say when.

        >>> [season.suffix for season in (Season(12, 2), Season(7, 7), WHOLE_YEAR)]
        [' in December–February', ' in July', '']
        """
        ends = dict.fromkeys(MONTHS[month - 1] for month in self)
        return "" if self == WHOLE_YEAR else f" in {'–'.join(ends)}"


WHOLE_YEAR = Season(1, 12)
BUILT_IN = {"": WHOLE_YEAR} | {f"q{q}": Season(3 * q - 2, 3 * q) for q in (1, 2, 3, 4)}
