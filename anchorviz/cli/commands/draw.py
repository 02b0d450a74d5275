"""draw: anchors over pictures."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from anchorviz.cli.anchor_reports import anchors_json, assumed, print_anchors
from anchorviz.cli.caller import Caller
from anchorviz.cli.options.anchors import AnchorOptions
from anchorviz.cli.options.common import Device, Jobs, Json, Quiet, SkipExisting, Table, check_device, option
from anchorviz.cli.options.figure import Crop, Font, StyleOptions, Zoom, check_numbered, wants_figure
from anchorviz.cli.options.notation import NotationOptions
from anchorviz.cli.options.place import PlaceOptions
from anchorviz.cli.options.size import SizeOptions
from anchorviz.cli.output import hush, is_quiet, note, say, say_json
from anchorviz.errors import UsageError
from anchorviz.files import guard
from anchorviz.files.frame_names import is_animated

if TYPE_CHECKING:
    from anchorviz.figures.jobs import DrawJob, Listed


def draw(
    context: typer.Context,
    anchors: AnchorOptions,
    size: SizeOptions,
    where: PlaceOptions,
    how: NotationOptions,
    styling: StyleOptions,
    pictures: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Pictures, folders or patterns.", show_default=False),
    ] = None,
    output: Annotated[
        str | None,
        option("-o", "--output", metavar="PATH", help="A .png, .jpg, .svg, .pdf, .html or .gif file, or a FOLDER/."),
    ] = None,
    kind: Annotated[
        Literal["png", "jpg", "svg", "pdf", "html", "gif"] | None,
        option("--type", metavar="EXT", help="In a folder: png (default), jpg, svg, pdf, html or gif."),
    ] = None,
    as_table: Table = False,
    as_json: Json = False,
    heat: Annotated[bool, option("--heat", help="Show how many anchors cover each pixel.", panel="Figure")] = False,
    rectangles: Annotated[
        bool, option("--rectangles", help="With --all, every box, where a heat map would stand in.", panel="Figure")
    ] = False,
    crop: Crop = False,
    zoom: Zoom = False,
    font: Font = None,
    jobs: Jobs = None,
    skip_existing: SkipExisting = False,
    quiet: Quiet = False,
    device: Device = "auto",
) -> None:
    """Draw anchors over pictures.

    Example: anchorviz draw cat.jpg --sizes 0.57 --ratios 0.58 --at 250,445

    Example: anchorviz draw photos/ --preset yolov5 -o figures/

    Example: anchorviz draw cat.jpg --grid 7x7 -o sweep.gif
    """
    if quiet:
        hush()
    spec = anchors.spec()
    place = where.place()
    source = size.source(pictures[0] if pictures else None)
    is_printed = as_table or as_json
    is_page = kind == "html" or (output or "").lower().endswith(".html")
    if how != NotationOptions() and not is_printed and not is_page:
        raise UsageError("--coords and --format are for printed boxes; add --table or --json")
    figure_flags = {
        "--heat": heat,
        "--rectangles": rectangles,
        "--crop": crop,
        "--zoom": zoom,
        "--font": font,
        "--skip-existing": skip_existing,
    }
    # --type asks for a figure, as a folder after -o would.
    is_drawn = wants_figure("." if kind else output, as_table, as_json, figure_flags | styling.flags())
    from anchorviz.cli.drawing_run import check_output_for, drawing_run, find_pictures
    from anchorviz.figures.anchors import Look
    from anchorviz.figures.job_paths import output_for
    from anchorviz.figures.jobs import DrawJob, prepared
    from anchorviz.figures.steps import all_at_once

    caller: Caller = context.obj
    check_numbered(output, skip_existing)
    if caller.batch:
        caller.batch.wait_for(pictures or [])
    found = find_pictures(pictures or [])
    check_output_for(output, kind, len(found))
    check_device(device)
    for path in found:
        guard.reads(path)
    look = Look(
        crop=crop,
        zoom=zoom,
        heat=heat,
        rectangles=rectangles,
        font=font,
        style=styling.style(),
        notation=how.notation(),
    )
    spec_flags = anchors.flags()
    notation = how.notation() if is_printed else None
    suffix = f".{kind or 'png'}"

    def job_for(picture: str | None) -> DrawJob:
        job = DrawJob(
            picture=source if picture is None else picture,
            output=output_for(picture, output, suffix) if is_drawn else None,
            spec=spec,
            spec_flags=spec_flags,
            place=place,
            look=look,
            notation=notation,
        )
        writer = guard.current().writer if caller.batch else (picture or "the blank canvas")
        return prepared(job, device, writer, skip_existing)

    report = partial(_report, as_json=as_json, tells_output=not is_quiet())
    if caller.batch or len(found) > 1:
        with drawing_run(jobs, caller.batch) as queue:
            # Without pictures, one job for the blank canvas.
            queue.add_each(found or [None], job_for, partial(report, is_alone=False))
    else:
        job = job_for(found[0] if found else None)
        report(job, all_at_once(job.steps()), is_alone=True)


def _report(job: "DrawJob", listed: "Listed | None", as_json: bool, tells_output: bool, is_alone: bool) -> None:
    if listed and job.draws:
        from anchorviz.figures.anchors import heat_map_notes

        note(*heat_map_notes(listed.layout, job.place, job.look))
    if job.notation and listed:
        if as_json:
            anchors = anchors_json(job.spec, listed.layout, job.place, listed.in_table, job.notation)
            say_json({"image": job.picture_path, "output": job.output} | anchors)
            return
        if job.picture_path and not is_alone:
            say(job.picture_path)
        print_anchors(job.spec, listed.layout, job.place, listed.in_table, job.notation)
    elif is_alone and listed:
        is_sweep = job.output is not None and is_animated(job.output)
        note(assumed(job.spec, listed.layout, replace(job.place, everywhere=True) if is_sweep else job.place))
    if job.output and tells_output:
        say(job.output)
