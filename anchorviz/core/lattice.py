"""Finding an object's anchors from the grid's geometry, at a cost of objects × shapes plus the matches.

Take a 20×20 anchor every 10 pixels, with centres at 5, 15, 25 and 35, and a 20×20 object centred on (18, 16).

>>> from anchorviz import AnchorSpec
>>> layout = AnchorSpec(sizes=[20], ratios=[1], unit="pixels", stride=10).layout(40, 40)
>>> lattice = Lattice([layout], torch.tensor([[8.0, 6, 28, 26]]))

A shape's best anchor is in the nearest cell. Here its centre is (15, 15), so it shares 17 × 19 = 323 pixels with the
object, for an IoU of 323 / (400 + 400 − 323).

>>> lattice.distance.view(-1), lattice.best_iou_floor()
(tensor([3.0000, 1.0000]), tensor([0.6771]))

The anchors above any IoU lie in a *window*, a rectangle of cells. An IoU of 0.4 needs 229 shared pixels. No anchor
shares more than 19 down, so it must share 229 / 19 = 12 across, and its centre lies within 8 of x = 18: column 1 or
2. In the same way it lies within 6.6 of y = 16: row 1. Only these two of the 16 anchors are compared with the object.

>>> (groups,) = lattice.tie_groups(cut=torch.tensor([0.4]))
>>> groups.first.anchor, groups.first.iou, lattice.pairs_examined
(tensor([5, 6]), tensor([0.6771, 0.4467]), 2)

Windows are found with a little slack. The IoUs inside them come from the same float32 corners as the full list has,
so the result equals a comparison of every anchor with every object, ties included.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

import torch
from torch import Tensor

from anchorviz.core.boxes import centred_overlap, corner_iou, iou_of_areas
from anchorviz.core.grid import all_anchors
from anchorviz.core.indexing import ranges, take, where_true
from anchorviz.core.pairs import UNREACHED, Pairs, TieGroups, crosses_border
from anchorviz.core.pieces import divide_work
from anchorviz.core.shape_tables import EdgeTerms, ShapeTables
from anchorviz.core.windows import Blocks, Lines, Windows, singles
from anchorviz.detector.layout import Layout

# Times the largest coordinate in play: several float32 roundings' worth.
_SLACK = 2.0**-21


class Lattice:
    """A `Source` for the objects of one picture, or of many whose layouts come from one spec.

    `pairs.Source` says what its methods are for, and `shape_tables` how shapes and their *entries* are numbered.

    Geometry is in the network input's pixels, as tensors that broadcast to [2 (x and y), objects, shapes].
    For a few objects the time goes by the number of torch calls; `index_select` is the quickest way to index.
    """

    def __init__(
        self,
        layouts: Sequence[Layout],
        truth: Tensor,
        picture: Tensor | None = None,
        layout_of: Tensor | None = None,
    ) -> None:
        """`truth` is float32 Tensor[G, 4], xyxy.

        `picture`, ascending, and `layout_of` give each object's picture and its place in `layouts`; both are 0 by
        default. Picture p numbers its anchors from p times the count of the largest layout.
        """
        self.layouts = layouts
        self._tables = ShapeTables(layouts, truth.device)
        self.shape_count = self._tables.shape_count
        self.level_of = self._tables.level_of
        self._anchors_a_picture = max(layout.count for layout in layouts)
        # If this lattice has only the anchors inside the input: the one that has them all.
        self._whole: Lattice | None = None
        zeros = torch.zeros(len(truth), dtype=torch.long, device=truth.device)
        self._set_objects(
            corners=truth.T.contiguous(),
            picture=zeros if picture is None else picture,
            layout_of=zeros if layout_of is None else layout_of,
        )

    def _set_objects(self, corners: Tensor, picture: Tensor, layout_of: Tensor) -> None:
        self.corners = corners
        self.picture = picture
        self.layout_of = layout_of
        # Per object: where its layout starts in the tables, and its picture among the anchors.
        self._first_entry = layout_of * self.shape_count
        self._first_anchor = picture * self._anchors_a_picture
        # The work done so far, by which an audit sizes its next batch.
        self.pairs_examined = 0

        grid = self._tables.grid(layout_of)
        self.anchor_sides = grid.anchor_sides
        self.step = grid.step
        self.offset = grid.offset
        self.last_cell = grid.last_cell
        # The first and the last cell in which each shape's anchors are searched for.
        self._first_searched: Tensor | int = 0
        self._last_searched = grid.last_cell
        if self._whole:
            self._first_searched, self._last_searched = self._tables.cells_inside(layout_of)

        low, high = corners.view(2, 2, -1, 1).unbind()
        self.sides = high - low
        width, height = self.sides.unbind()
        self.area = width * height
        self.centre_in_cells: Tensor = (low + high) * 0.5 / self.step

    def only(self, objects: Tensor) -> "Lattice":
        fewer = self._copy()
        fewer._set_objects(self.corners.index_select(1, objects), self.picture[objects], self.layout_of[objects])
        return fewer

    def inside(self) -> "Lattice":
        if self._whole:
            return self
        inner = self._copy()
        inner._whole = self
        inner._set_objects(self.corners, self.picture, self.layout_of)
        return inner

    def crossing(self) -> Tensor:
        layout = self.layouts[0]
        corners = all_anchors(layout, self.corners.device).T
        return crosses_border(corners, layout.height, layout.width).nonzero().view(-1)

    def _copy(self) -> "Lattice":
        other = copy(self)
        for cached in ("_position", "distance", "_peak_overlap", "_slack"):
            vars(other).pop(cached, None)
        return other

    # The nearest cell

    @cached_property
    def _position(self) -> Tensor:
        """Each object's centre, on a scale where the anchors of cell i are centred on i."""
        return self.centre_in_cells - self.offset

    def nearest_cell(self) -> Tensor:
        """The column and row of the centre nearest each object's, on each shape's level."""
        return torch.minimum(self._position.round().clamp_min_(self._first_searched), self._last_searched)

    @cached_property
    def distance(self) -> Tensor:
        """From each object's centre to the nearest centre on each shape's level."""
        distance = (self._position - self.nearest_cell()).abs_().mul_(self.step)
        if self._whole:
            distance.masked_fill_(self._last_searched < self._first_searched, torch.inf)
        return distance

    @cached_property
    def _peak_overlap(self) -> Tensor:
        """The length that each object shares with each shape's nearest anchor; negative across a gap."""
        return centred_overlap(self.anchor_sides, self.sides, self.distance)

    @cached_property
    def _slack(self) -> Tensor:
        """How far rounding may move a length. An anchor that overlaps an object lies within its own side of it."""
        largest_coordinate = self.corners.abs().amax(0)[:, None] + self.anchor_sides
        return largest_coordinate.mul_(_SLACK)

    def best_iou_floor(self) -> Tensor:
        return self._iou_floor(self._peak_overlap)

    def iou_reached_by(self, counts: Tensor) -> Tensor:
        # The IoU in the corner of a square of so many cells round the best one.
        to_corner = counts[:, None].float().sqrt() * 0.5 * self.step
        return self._iou_floor(centred_overlap(self.anchor_sides, self.sides, self.distance + to_corner))

    def _iou_floor(self, overlap: Tensor) -> Tensor:
        """Tensor[G]: the best shape's IoU at these shared lengths, if rounding does its worst."""
        across, down = (overlap - self._slack).clamp_min_(0).unbind()
        width, height = (self.anchor_sides + self._slack).unbind()
        return iou_of_areas(across * down, width * height, self.area).amax(1)

    # The windows

    def tie_groups(self, cut: Tensor, listed_from: float = UNREACHED) -> Iterator[TieGroups]:
        work = divide_work(self._windows(cut), cut, listed_from)
        (self._whole or self).pairs_examined += work.cost
        area = self.area.view(-1)
        for windows in work.pair_by_pair:
            yield singles(windows, self._lines(windows), area, cut)
        for windows in work.in_blocks:
            yield Blocks(windows, self._lines(windows), area, cut)

    def _windows(self, cut: Tensor) -> Windows:
        """A window for each object and shape that can reach the object's `cut`, if rounding does its best."""
        # IoU ≥ t needs a shared area of t / (1 + t) times the two areas' sum. An empty object can never have enough.
        share = torch.where(self.area > 0, (cut / (1 + cut))[:, None], 1.0)
        width, height = (self.anchor_sides - self._slack).clamp_min_(0).unbind()
        needed_area = (width * height).add_(self.area).mul_(share)

        peak = (self._peak_overlap + self._slack).clamp_min_(0)
        peak_across, peak_down = peak.unbind()
        # As places in the flattened [objects, shapes].
        reachable = where_true((peak_across * peak_down > needed_area).view(-1))
        objects = reachable // self.shape_count
        shapes = reachable.sub(objects, alpha=self.shape_count)

        def per_window(values: Tensor) -> Tensor:
            """From [2, objects or 1, shapes]."""
            return values.flatten(1).index_select(1, shapes if values.shape[1] == 1 else reachable)

        # Each axis must make up the area even with the other at its peak.
        needed_overlap = needed_area.view(-1).index_select(0, reachable) / per_window(peak).flip(0)
        # Boxes touch when their centres are this far apart, and overlap by as much as they come closer.
        touching = (self.anchor_sides + self.sides).mul_(0.5).add_(self._slack)
        radius = (per_window(touching) - needed_overlap) / per_window(self.step)

        position = per_window(self._position)
        lowest = per_window(self._first_searched) if isinstance(self._first_searched, Tensor) else 0
        first = (position - radius).ceil_().clamp_min_(lowest)
        last = torch.minimum((position + radius).floor_(), per_window(self._last_searched))
        return Windows(object=objects, shape=shapes, first=first.long(), extent=(last - first + 1).clamp_min_(0).long())

    def _lines(self, windows: Windows) -> Lines:
        """The columns and rows of these windows."""
        window, cell = ranges(windows.first.view(-1), windows.extent.view(-1))

        def per_line(stacked: Tensor) -> list[Tensor]:
            """From [fields, 2, windows], a Tensor[lines] for each field."""
            return list(take(stacked.flatten(1), window).unbind())

        entry = self._entry(windows.object, windows.shape)
        low, high = EdgeTerms._make(per_line(take(self._tables.edge_terms, entry))).edges(cell)
        object_low, object_high = per_line(self.corners.index_select(1, windows.object).view(2, 2, -1))

        index_step = self._tables.index_step.index_select(1, entry).view(-1).index_select(0, window)
        # A column's term and a row's add up to an index, so only the rows count from the first cell's.
        first_index = self._first_index(windows.object, entry)
        start = torch.cat([torch.zeros_like(first_index), first_index]).index_select(0, window)
        return Lines(
            window=window,
            anchor_term=cell * index_step + start,
            low=low,
            high=high,
            object_low=object_low,
            object_high=object_high,
        )

    # Between cells and indices

    def anchor_index(self, objects: Tensor, shapes: Tensor, cell_xy: Tensor) -> Tensor:
        """Tensor[P]: the anchors of these shapes in the cells Tensor[2, P], each in its object's picture."""
        entry = self._entry(objects, shapes)
        per_col, per_row = (step.index_select(0, entry) for step in self._tables.index_step)
        col, row = cell_xy
        return self._first_index(objects, entry).addcmul_(col, per_col).addcmul_(row, per_row)

    def pairs_at(self, objects: Tensor, shapes: Tensor, cell_xy: Tensor) -> Pairs:
        """Each object with its `anchor_index`, and their IoU."""
        anchor = self.anchor_index(objects, shapes, cell_xy)
        pairs = Pairs(anchor=anchor, object=objects, iou=self.corners.new_zeros(len(anchor)), shape=shapes)
        return pairs._replace(iou=corner_iou(self.anchor_corners(pairs), self.corners[:, objects]))

    def corners_at(self, shapes: Tensor, cell_xy: Tensor) -> Tensor:
        """Tensor[4, C, G]: the anchors of C shapes in the cells Tensor[2, C, G], each in its object's layout."""
        return torch.cat(self._tables.edge_terms_of(shapes, self.layout_of).edges(cell_xy))

    def nearest_corners(self) -> Tensor:
        """Tensor[4, shapes, G]: each shape's anchor nearest each object."""
        shapes = torch.arange(self.shape_count, device=self.corners.device)
        return self.corners_at(shapes, self.nearest_cell().transpose(1, 2).contiguous())

    def nearest_iou(self) -> Tensor:
        """Tensor[G]: each object's best IoU, up to rounding, from each shape's nearest anchor alone."""
        return corner_iou(self.nearest_corners(), self.corners[:, None]).amax(0)

    def anchor_corners(self, pairs: Pairs) -> Tensor:
        entry = self._entry(pairs.object, pairs.shape)
        per_col, per_row = take(self._tables.index_step, entry).unbind()
        past_first = pairs.anchor - self._first_index(pairs.object, entry)
        row = past_first.div(per_row, rounding_mode="trunc")
        col = (past_first - row * per_row).div(per_col, rounding_mode="trunc")
        terms = EdgeTerms._make(take(self._tables.edge_terms, entry).unbind())
        return torch.cat(terms.edges(torch.stack([col, row])))

    def _entry(self, objects: Tensor, shapes: Tensor) -> Tensor:
        """The shapes' places in the tables, each in its object's layout."""
        return self._first_entry.index_select(0, objects) + shapes

    def _first_index(self, objects: Tensor, entry: Tensor) -> Tensor:
        """Each entry's anchor in the top left cell of its object's picture."""
        return self._first_anchor.index_select(0, objects) + self._tables.first_index.index_select(0, entry)
