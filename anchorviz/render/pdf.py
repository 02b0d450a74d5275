"""A canvas as a PDF of one page. matplotlib's writer takes over ten times as long for a large picture."""

import numpy as np
from isal import isal_zlib
from matplotlib.colors import to_rgb
from matplotlib.path import Path

from anchorviz.render.agg import PlainPath
from anchorviz.render.canvas import Canvas, Stroke
from anchorviz.render.png import Pixels, compressed_strips


def encode_pdf(canvas: Canvas, background: Pixels) -> bytes:
    """The pictures as one lossless image, and everything else as paths. A pixel is a point."""
    width, height = canvas.width, canvas.height
    alphas = list(dict.fromkeys(stroke.alpha for stroke in canvas.strokes))
    commands = [f"q {width} 0 0 {height} 0 0 cm /Picture Do Q", f"1 0 0 -1 0 {height} cm"]
    commands += [_painted(stroke, f"/Alpha{alphas.index(stroke.alpha)}") for stroke in canvas.strokes]
    states = " ".join(f"/Alpha{number} << /CA {alpha:.3f} /ca {alpha:.3f} >>" for number, alpha in enumerate(alphas))
    page = (
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width} {height}] /Contents 4 0 R "
        f"/Resources << /XObject << /Picture 5 0 R >> /ExtGState << {states} >> >> >>"
    )
    # PDF reads a PNG's filtered rows as they are.
    image = (
        f"/Type /XObject /Subtype /Image /Width {width} /Height {height} /ColorSpace /DeviceRGB /BitsPerComponent 8 "
        f"/DecodeParms << /Predictor 15 /Colors 3 /Columns {width} >>"
    )
    return _file(
        [
            b"<< /Type /Catalog /Pages 2 0 R >>",
            b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            page.encode(),
            _stream("", [isal_zlib.compress("\n".join(commands).encode())]),
            _stream(image, list(compressed_strips(background))),
        ]
    )


def _stream(entries: str, deflated: list[bytes]) -> bytes:
    head = f"<< {entries} /Filter /FlateDecode /Length {sum(map(len, deflated))} >>\nstream\n"
    return b"".join([head.encode(), *deflated, b"\nendstream"])


def _file(objects: list[bytes]) -> bytes:
    """The objects, numbered from 1, and the table of where each starts. The first is the catalogue."""
    pieces = [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"]
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{sum(map(len, pieces)):010} 00000 n \n"
        pieces += [f"{number} 0 obj\n".encode(), body, b"\nendobj\n"]
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{sum(map(len, pieces))}\n%%EOF\n"
    return b"".join([*pieces, table.encode(), trailer.encode()])


def _painted(stroke: Stroke, alpha_name: str) -> str:
    commands = ["q", f"{alpha_name} gs"]
    if stroke.clip:
        x1, y1, x2, y2 = stroke.clip
        commands.append(f"{x1:.3f} {y1:.3f} {x2 - x1:.3f} {y2 - y1:.3f} re W n")
    colour = " ".join(f"{share:.4f}" for share in to_rgb(stroke.colour))
    if not stroke.width:
        return "\n".join([*commands, f"{colour} rg", _outline(stroke.path), "f Q"])
    commands.append(f"{colour} RG {stroke.width:.3f} w")
    if stroke.has_round_ends:
        commands.append("1 J")
    if stroke.dashes:
        dash, gap = stroke.dashes
        commands.append(f"[{dash:.3f} {gap:.3f}] 0 d")
    return "\n".join([*commands, _outline(stroke.path), "S Q"])


def _outline(path: PlainPath) -> str:
    """Points are complex numbers here, for the arithmetic of curves."""
    points = iter((path.vertices @ np.array([1, 1j])).tolist())
    codes = iter(path.codes.tolist())

    def next_point() -> complex:
        next(codes)
        return complex(next(points))

    commands = []
    last = 0j
    for point, code in zip(points, codes, strict=True):
        if code == Path.CLOSEPOLY:
            commands.append("h")
            continue
        if code == Path.CURVE4:
            operands, operator = [point, next_point(), next_point()], "c"
        elif code == Path.CURVE3:
            # PDF has only cubic curves.
            end = next_point()
            operands, operator = [(last + 2 * point) / 3, (end + 2 * point) / 3, end], "c"
        else:
            operands, operator = [point], "m" if code == Path.MOVETO else "l"
        last = operands[-1]
        commands.append(" ".join([*(f"{each.real:.3f} {each.imag:.3f}" for each in operands), operator]))
    return "\n".join(commands)
