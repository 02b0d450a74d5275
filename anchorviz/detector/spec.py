"""A detector's anchors, described without a picture size."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from anchorviz import limits
from anchorviz.detector import checks
from anchorviz.detector.coder import Coder
from anchorviz.detector.head import Head
from anchorviz.detector.layout import Layout, Level
from anchorviz.detector.level_spec import LevelSpec
from anchorviz.detector.matcher import Matcher
from anchorviz.detector.record import Record
from anchorviz.detector.resize import Frame, Resize
from anchorviz.detector.shape_lists import Coupling, Points, ShapeList
from anchorviz.detector.shapes import Pairing, Shape, Unit, unit_lengths, with_whole_half_sides
from anchorviz.detector.source import Source
from anchorviz.errors import UsageError

Step = Literal["stride", "spread", "floor"]
Order = Literal["cell", "shape"]

DEFAULT_SIZES = (0.75, 0.5, 0.25)
DEFAULT_RATIOS = (1.0, 2.0, 0.5)


class AnchorSpec(Record, frozen=True):
    """Sizes, ratios (width/height) and where they sit. docs/presets.md explains every field.

    >>> AnchorSpec(sizes=[0.57], ratios=[0.58]).layout(height=500, width=889).count
    444500
    """

    # Levels without sizes or ratios of their own take these.
    sizes: tuple[float, ...] = DEFAULT_SIZES
    ratios: tuple[float, ...] = DEFAULT_RATIOS
    unit: Unit = "area"
    pairing: Pairing = "first"
    grid: tuple[int, int] | None = None
    stride: int | None = None
    name: str = ""
    # Levels without an offset of their own take this.
    offset: float = 0.5
    step: Step = "stride"
    order: Order = "cell"
    round_half_sides: bool = False
    cap_at_one: bool = False
    coupling: Coupling = "none"
    resize: Resize | None = None
    matcher: Matcher = Matcher()
    coder: Coder = Coder()
    head: Head = Head()
    levels: tuple[LevelSpec, ...] = ()
    # Whether only the centres matter. A level without `shapes` then has one square of its stride.
    points: bool = False
    # Whether an axis whose side is no multiple of the stride has offset 0, as in TensorFlow's multiscale generator.
    offset_needs_whole_cells: bool = False
    # Training scales objects by a random factor between these two, on top of `resize`.
    jitter: tuple[float, float] = (1.0, 1.0)
    source: Source | None = None

    def __post_init__(self) -> None:
        checks.one_of("unit", self.unit, Unit)
        checks.one_of("pairing", self.pairing, Pairing)
        checks.one_of("step", self.step, Step)
        checks.one_of("order", self.order, Order)
        checks.one_of("coupling", self.coupling, Coupling)
        checks.share("offset", self.offset)
        self._settle("jitter", checks.positive_numbers("`jitter=`", self.jitter, largest=100))
        if len(self.jitter) != 2 or self.jitter[0] > self.jitter[1]:
            raise UsageError("`jitter=` takes the lowest and the highest scale, such as 0.5,1.5")
        checked = LevelSpec(stride=self.stride, grid=self.grid, sizes=self.sizes, ratios=self.ratios)
        for field in ("stride", "grid", "sizes", "ratios"):
            self._settle(field, getattr(checked, field))
        self._settle("levels", tuple(self.levels))
        if self.levels and (self.grid or self.stride):
            raise UsageError("with levels, grid and stride belong to each level, not to the whole spec")
        if len(self.levels) > limits.LEVELS:
            raise UsageError(f"{len(self.levels)} levels are past the limit of {limits.LEVELS}")
        if len(self.coder.centre_scale) not in (1, len(self.levels)):
            raise UsageError(f"coder.centre_scale takes one number or one a level, got {len(self.coder.centre_scale)}")
        if self.round_half_sides and self.unit != "pixels":
            raise UsageError(f"round_half_sides needs unit 'pixels', not {self.unit!r}")
        if self.cap_at_one and not self.is_relative:
            raise UsageError(f"cap_at_one needs a relative unit, not {self.unit!r}")
        for level in self.level_specs:
            self._check_level(level)

    def _check_level(self, level: LevelSpec) -> None:
        shape_list = level.shape_list(self.pairing)
        # The lists are measured first, as two long ones would take a while to pair up.
        longest_list = max(len(shape_list.sizes), len(shape_list.ratios))
        if longest_list > limits.SHAPES_PER_CELL or len(self.cell_shapes(level)) > limits.SHAPES_PER_CELL:
            raise UsageError(f"more than the limit of {limits.SHAPES_PER_CELL:,} shapes per cell; give fewer")
        for shape in self.cell_shapes(level):
            if self.is_relative and shape.size > limits.RELATIVE_SIZE:
                raise UsageError(
                    f"size {shape.size:g} is above {limits.RELATIVE_SIZE}: sizes are shares of the picture, "
                    'normally in (0, 1]; for sizes in pixels add `unit="pixels"`'
                )
            if shape.width * shape.height == 0:
                raise UsageError(f"size {shape.size:g} at ratio {shape.ratio:g} rounds to no area; sizes are pixels")

    @property
    def is_relative(self) -> bool:
        """Whether sizes are shares of the input, so that the anchors grow with it."""
        return self.unit not in ("pixels", "steps")

    @property
    def level_specs(self) -> tuple[LevelSpec, ...]:
        """Every level, in the order of the model's outputs, with what it takes from the spec filled in."""
        return _level_specs(self)

    @property
    def shape_lists(self) -> list[ShapeList]:
        """How each level lists its shapes."""
        if self.points:
            return [Points(level.shapes or ()) for level in self.level_specs]
        return [level.shape_list(self.pairing) for level in self.level_specs]

    @property
    def finest_first(self) -> list[int]:
        """The levels' numbers from fine to coarse. Darknet's outputs, for one, come the other way round."""
        levels = self.level_specs
        if not all(level.stride for level in levels):
            return list(range(len(levels)))
        return sorted(range(len(levels)), key=lambda number: levels[number].stride or 0)

    @property
    def offsets(self) -> list[float]:
        """Where each level's centres lie in their cells."""
        return [self._offset_of(level) for level in self.level_specs]

    def _offset_of(self, level: LevelSpec) -> float:
        return self.offset if level.offset is None else level.offset

    def cell_shapes(self, level: LevelSpec) -> tuple[Shape, ...]:
        """The shapes of one of `level_specs`, in the spec's unit, rounded and capped as the spec says."""
        return _cell_shapes(level, self.pairing, self.round_half_sides, self.cap_at_one)

    def with_levels(self, levels: tuple[LevelSpec, ...]) -> "AnchorSpec":
        """The same detector with other levels, written as briefly as it can be.

        A single plain level moves into the spec's own fields, and ratios that all levels share are stated once.
        """
        if self.points:
            return self.replace(levels=tuple(map(_without_plain_point, levels)), grid=None, stride=None)
        first = levels[0]
        if len(levels) == 1 and not first.shapes and not first.cells and first.has_like_axes:
            return self.replace(
                levels=(),
                sizes=first.sizes,
                ratios=first.ratios,
                grid=first.grid,
                stride=first.stride,
                offset=self._offset_of(first),
            )
        ratios: tuple[float, ...] = DEFAULT_RATIOS
        if first.ratios and all(level.ratios == first.ratios for level in levels):
            ratios = first.ratios
            levels = tuple(level.replace(ratios=None) for level in levels)
        return self.replace(levels=levels, sizes=DEFAULT_SIZES, ratios=ratios, grid=None, stride=None)

    def with_shape_lists(self, shape_lists: Iterable[ShapeList]) -> "AnchorSpec":
        """The same cells with other shapes, one list a level."""
        pairs = zip(self.level_specs, shape_lists, strict=True)
        return self.with_levels(tuple(level.with_shape_list(shape_list) for level, shape_list in pairs))

    def with_jitter(self, factors: float | Iterable[float]) -> "AnchorSpec":
        """The lowest and the highest scale of training, or one for both."""
        given = checks.positive_numbers("`jitter=`", factors)
        return self.replace(jitter=given * 2 if len(given) == 1 else given)

    def frame(self, height: int, width: int, *, resize: bool = True) -> Frame:
        """Where a picture of this size lies in the network input."""
        if resize and self.resize:
            return self.resize.frame(height, width)
        return Frame.unchanged(height, width)

    def layout(self, height: int, width: int, *, resize: bool = True) -> Layout:
        """The anchors for a picture of this size. `resize=False` takes the size as the network input."""
        height, width = checks.picture_size(height, width)
        frame = self.frame(height, width, resize=resize)
        levels = []
        start = 0
        for level_spec in self.level_specs:
            level = self._lay_out(level_spec, frame.height, frame.width, start)
            levels.append(level)
            start += level.count
        return Layout(
            frame=frame,
            levels=tuple(levels),
            relative=self.is_relative,
            points=self.points,
            matcher=self.matcher,
            coder=self.coder,
            head=self.head,
        )

    def _lay_out(self, level: LevelSpec, height: int, width: int, start: int) -> Level:
        rows, cols = level.rows_cols(height, width)
        steps_round_to_zero = self.step == "floor" and (rows > height or cols > width)
        if rows < 1 or cols < 1 or steps_round_to_zero:
            raise UsageError(
                f"an input {width} wide and {height} high is too small for {self.name or 'this spec'}: "
                "a level has no room for its cells"
            )
        shapes = self.cell_shapes(level)
        if self.unit != "pixels":
            along_x, along_y = unit_lengths(self.unit, height, width, rows, cols)
            shapes = tuple(shape.stretched(along_x, along_y) for shape in shapes)
        offset_x = self._offset_of(level)
        offset_y = offset_x if level.offset_y is None else level.offset_y
        stride_y = level.stride_y or level.stride
        return Level(
            rows=rows,
            cols=cols,
            step_x=self._step_along(level.stride, width, cols),
            step_y=self._step_along(stride_y, height, rows),
            offset_x=self._offset_along(offset_x, level.stride, width),
            offset_y=self._offset_along(offset_y, stride_y, height),
            shapes=shapes,
            start=start,
            shape_outermost=self.order == "shape",
        )

    def _step_along(self, stride: int | None, pixels: int, cells: int) -> float:
        if self.step == "floor":
            return pixels // cells
        if self.step == "stride" and stride:
            return stride
        return pixels / cells

    def _offset_along(self, offset: float, stride: int | None, pixels: int) -> float:
        if self.offset_needs_whole_cells and pixels % (stride or 1):
            return 0
        return offset

    def describe(self) -> str:
        kind = "anchor points" if self.points else f"unit {self.unit}"
        return f"{self.name}, {kind}" if self.name else kind


def check_anchors(anchors: object) -> None:
    """Where a layout is wanted, a spec or a model is the likely slip."""
    if isinstance(anchors, str | AnchorSpec) or hasattr(anchors, "modules"):
        spec = "from_model(model)" if hasattr(anchors, "modules") else "preset(NAME)"
        raise UsageError(f"anchors depend on the picture's size, so give a layout: {spec}.layout(height, width)")


def _without_plain_point(level: LevelSpec) -> LevelSpec:
    return level.replace(shapes=None) if level.shapes == ((level.stride, level.stride),) else level


# An audit lays one spec out at thousands of picture sizes.
@lru_cache(maxsize=64)
def _level_specs(spec: AnchorSpec) -> tuple[LevelSpec, ...]:
    levels = []
    for level in spec.levels or [LevelSpec(stride=spec.stride, grid=spec.grid)]:
        if level.shapes:
            levels.append(level)
        elif spec.points:
            if level.stride is None or spec.unit != "pixels" or level.sizes or level.ratios:
                raise UsageError('points need `unit="pixels"` and a stride on each level, and take no sizes or ratios')
            levels.append(level.replace(shapes=((level.stride, level.stride),)))
        else:
            levels.append(level.replace(sizes=level.sizes or spec.sizes, ratios=level.ratios or spec.ratios))
    return tuple(levels)


@lru_cache(maxsize=256)
def _cell_shapes(level: LevelSpec, pairing: Pairing, rounded: bool, capped: bool) -> tuple[Shape, ...]:
    shapes = level.shape_list(pairing).shapes()
    if capped:
        shapes = [shape._replace(width=min(shape.width, 1), height=min(shape.height, 1)) for shape in shapes]
    if rounded:
        shapes = [with_whole_half_sides(shape) for shape in shapes]
    return tuple(shapes)
