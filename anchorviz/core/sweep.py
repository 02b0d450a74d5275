"""The pairs of boxes that can overlap by more than some IoU, without comparing every box with every other.

For an IoU above t, the box that starts further right must start within the first 1 − t of the other's width, and
likewise down. So each box has a *reach*, that corner of it. The picture is cut into strips across, and a box is listed
in each strip that its reach touches. Sorted by class, strip and left edge, a box's partners follow it in the list.
"""

from typing import NamedTuple

from anchorviz.core.indexing import ascending, library_of, numbers_below, ranges, take, whole
from anchorviz.detector.edges import Numbers

# An entry of the list is one integer: its class, and below that these fields.
_STRIP_BITS, _X_BITS, _BOX_BITS = 12, 17, 17
# Of a side, for float32's rounding of an IoU.
_SLACK = 1e-4
# In mean reaches. Higher strips list a box less often, and lower ones give it fewer partners.
_STRIP_HEIGHT = 2


class Sweep(NamedTuple):
    # [E] each: the box of each entry in the list, and how many of the next entries are its partners.
    box: Numbers
    partners: Numbers

    @property
    def pair_count(self) -> int:
        return int(self.partners.sum())

    def pairs(self, start: int, end: int) -> tuple[Numbers, Numbers]:
        """These entries with their partners. The boxes come in either order, and two boxes may make several pairs."""
        partners = self.partners[start:end]
        first, second = ranges(numbers_below(len(partners), partners) + (start + 1), partners)
        first += start
        return first, second


def sweep(corners: Numbers, classes: "Numbers | None", iou: float) -> Sweep:
    """For [4, N] corners, as an array or a tensor. N and the classes' numbers, which count from 0, are below 2^17."""
    library = library_of(corners)
    low, high = corners[:2], corners[2:]
    reach = (high - low) * (1 - iou + _SLACK)
    origin = library.amin(low, 1)[:, None]
    # Rounding never reverses an order, so a start that is within a reach stays so.
    start, end = low - origin, low + reach - origin
    width, height = (max(side, 1e-30) for side in library.amax(end, 1).tolist())
    mean_reach = float(reach[1].sum()) / len(reach[1])
    strip_height = max(_STRIP_HEIGHT * mean_reach, height / ((1 << _STRIP_BITS) - 2))
    x_unit = width / ((1 << _X_BITS) - 2)
    left, right = whole(start[0] / x_unit), whole(end[0] / x_unit)
    top, bottom = whole(start[1] / strip_height), whole(end[1] / strip_height)

    first_group = top if classes is None else top + (classes << _STRIP_BITS)
    box, group = ranges(first_group, bottom - top + 1)
    entries = ascending((((group << _X_BITS) + take(left, box)) << _BOX_BITS) + box)
    box = entries & ((1 << _BOX_BITS) - 1)
    place = entries >> _BOX_BITS
    past_partners = library.searchsorted(place, take(right - left, box) + place, side="right")
    return Sweep(box, partners=past_partners - numbers_below(len(box), box) - 1)
