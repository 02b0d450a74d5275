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

import torch
from torch import Tensor

from anchorviz.core.boxes import corner_iou
from anchorviz.core.geometry import Cells, Geometry
from anchorviz.core.grid import all_anchors
from anchorviz.core.indexing import as_torch, library_of, ranges, suits_numpy, take, where_true
from anchorviz.core.pairs import UNREACHED, Pairs, TieGroups, crosses_border
from anchorviz.core.pieces import divide_work, few_cells
from anchorviz.core.shape_tables import EdgeTerms, Grid, ShapeTables
from anchorviz.core.windows import Blocks, Lines, Windows, singles
from anchorviz.detector.edges import Numbers
from anchorviz.detector.layout import Layout

# Up to so many objects × shapes, the time goes by the number of calls, and NumPy's cost half of torch's.
_FEW_SHAPES = 2000


class Lattice:
    """A `Source` for the objects of one picture, or of many whose layouts come from one spec.

    `pairs.Source` says what its methods are for, and `shape_tables` how shapes and their *entries* are numbered.

    Geometry is in the network input's pixels, as tensors that broadcast to [2 (x and y), objects, shapes].
    All that goes in and out is tensors, but a few objects on the CPU are worked on as NumPy arrays.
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
        self._uses_numpy = suits_numpy(corners) and len(picture) * self.shape_count <= _FEW_SHAPES
        # Per object: where its layout starts in the tables, and its picture among the anchors.
        self._first_entry = self._for_work(layout_of) * self.shape_count
        self._first_anchor = self._for_work(picture) * self._anchors_a_picture
        # The work done so far, by which an audit sizes its next batch.
        self.pairs_examined = 0

        grid = self._tables.grid(layout_of)
        self.anchor_sides = grid.anchor_sides
        self.step = grid.step
        self.offset = grid.offset
        self.last_cell = grid.last_cell
        searched = Cells._make(map(self._for_work, self._tables.cells_inside(layout_of))) if self._whole else None
        self._geometry = Geometry(self._for_work(corners), Grid._make(map(self._for_work, grid)), searched)
        self.sides = as_torch(self._geometry.sides)
        self.area = as_torch(self._geometry.area)
        self.centre_in_cells = as_torch(self._geometry.centre_in_cells)

    def _for_work(self, values: Tensor) -> Numbers:
        return values.numpy() if self._uses_numpy else values

    def only(self, objects: Tensor) -> "Lattice":
        fewer = copy(self)
        fewer._set_objects(self.corners.index_select(1, objects), self.picture[objects], self.layout_of[objects])
        return fewer

    def inside(self) -> "Lattice":
        if self._whole:
            return self
        inner = copy(self)
        inner._whole = self
        inner._set_objects(self.corners, self.picture, self.layout_of)
        return inner

    def crossing(self) -> Tensor:
        layout = self.layouts[0]
        corners = all_anchors(layout, self.corners.device).T
        return where_true(crosses_border(corners, layout.height, layout.width))

    # The nearest cell

    def nearest_cell(self) -> Tensor:
        """The column and row of the centre nearest each object's, on each shape's level."""
        return as_torch(self._geometry.nearest_cell())

    @property
    def distance(self) -> Tensor:
        """From each object's centre to the nearest centre on each shape's level."""
        return as_torch(self._geometry.distance)

    def best_iou_floor(self) -> Tensor:
        return as_torch(self._geometry.iou_floor())

    def iou_reached_by(self, counts: Tensor) -> Tensor:
        # The IoU in the corner of a square of so many cells round the best one.
        to_corner = counts[:, None].float().sqrt() * 0.5
        return as_torch(self._geometry.iou_floor(self._for_work(to_corner)))

    # The windows

    def tie_groups(self, cut: Tensor, listed_from: float = UNREACHED) -> Iterator[TieGroups]:
        windows = self._geometry.windows(self._for_work(cut))
        if (cells := few_cells(windows)) is not None:
            (self._whole or self).pairs_examined += cells
            yield singles(windows, self._lines(windows), self._geometry.area.reshape(-1), self._for_work(cut))
            return

        work = divide_work(Windows._make(map(as_torch, windows)), cut, listed_from)
        (self._whole or self).pairs_examined += work.cost
        area = self.area.view(-1)

        def lines_of(piece: Windows) -> Lines:
            return Lines._make(map(as_torch, self._lines(Windows._make(map(self._for_work, piece)))))

        for piece in work.pair_by_pair:
            yield singles(piece, lines_of(piece), area, cut)
        for piece in work.in_blocks:
            yield Blocks(piece, lines_of(piece), area, cut)

    def _lines(self, windows: Windows) -> Lines:
        """The columns and rows of these windows."""
        window, cell = ranges(windows.first.reshape(-1), windows.extent.reshape(-1))

        def per_line(stacked: Numbers) -> Numbers:
            """From [fields, 2, windows] to [fields, lines]."""
            return take(stacked.reshape(len(stacked), -1), window)

        entry = self._entry(windows.object, windows.shape)
        low, high = EdgeTerms._make(per_line(take(self._for_work(self._tables.edge_terms), entry))).edges(cell)
        object_low, object_high = per_line(take(self._for_work(self.corners), windows.object).reshape(2, 2, -1))

        index_step = take(take(self._for_work(self._tables.index_step), entry).reshape(-1), window)
        # A column's term and a row's add up to an index, so only the rows count from the first cell's.
        first_index = self._first_index(windows.object, entry)
        start = take(library_of(entry).concatenate([0 * first_index, first_index]), window)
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
        owners = self._for_work(objects)
        entry = self._entry(owners, self._for_work(shapes))
        past_first = take(self._for_work(self._tables.index_step), entry) * self._for_work(cell_xy)
        return as_torch(self._first_index(owners, entry) + past_first[0] + past_first[1])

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
        objects = self._for_work(pairs.object)
        entry = self._entry(objects, self._for_work(pairs.shape))
        per_col, per_row = take(self._for_work(self._tables.index_step), entry)
        past_first = self._for_work(pairs.anchor) - self._first_index(objects, entry)
        row = past_first // per_row
        col = (past_first - row * per_row) // per_col
        terms = EdgeTerms._make(take(self._for_work(self._tables.edge_terms), entry))
        library = library_of(entry)
        return as_torch(library.concatenate(terms.edges(library.stack([col, row]))))

    def _entry(self, objects: Numbers, shapes: Numbers) -> Numbers:
        """The shapes' places in the tables, each in its object's layout."""
        return take(self._first_entry, objects) + shapes

    def _first_index(self, objects: Numbers, entry: Numbers) -> Numbers:
        """Each entry's anchor in the top left cell of its object's picture."""
        return take(self._first_anchor, objects) + take(self._for_work(self._tables.first_index), entry)
