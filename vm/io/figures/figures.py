"""Draws figures with Matplotlib for plotter.cpp, which holds this text and runs it as a process of its own.

Standard input is a socket. A request is a line of JSON and then the cells, as doubles; an answer is a line of JSON and
then the figure's bytes. The user's text is never read as mathematics or markup.
"""

import io
import json
import re
import socket
import warnings
from typing import Any

# Okabe and Ito's, which the colour-blind can tell apart.
LINE_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DOTS_AN_INCH = 100
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "cnum", "pdf.fonttype": 42, "text.usetex": False,
            "agg.path.chunksize": 1000, "savefig.bbox": "standard", "savefig.dpi": DOTS_AN_INCH}


def plain(text: str) -> dict[str, Any]:
    return {"text": re.sub("[\x00-\x09\x0b-\x1f\ufffe\uffff]", " ", text), "parse_math": False}


def thinned(x: Any, y: Any, columns: int) -> Any:
    """The rows that a line needs in so many columns of pixels: all, unless they are many and x rises evenly."""
    import numpy as np
    run = len(x) // (4 * columns)
    if run < 4 or not np.isfinite(y).all():
        return slice(None)
    starts = np.arange(0, len(x) - run + 1, run)
    if not (np.diff(x) >= 0).all() or np.diff(x[starts]).max() * columns > x[-1] - x[0]:
        return slice(None)
    runs = y[:len(starts) * run].reshape(-1, run)
    return np.unique(np.r_[0, starts + runs.argmin(1), starts + runs.argmax(1), starts[-1]:len(x)])


def draw_table(axes: Any, job: Any, table: Any) -> None:
    import numpy as np
    table = np.where(np.abs(table) < 1e300, table, np.nan)
    for name, part in ("x", table[:, :1]), ("y", table[:, 1:]):
        if name in job["log"] and (part <= 0).any():
            count = (part <= 0).sum()
            warnings.warn(f"a logarithmic axis leaves out the {count} value(s) of {name} that are not positive")
            part[part <= 0] = np.nan
    style = job["style"] if job["style"] != "auto" else "both" if len(table) <= 40 else "lines"
    is_crowded = len(table) > 10_000
    x = table[:, 0]
    for column, y in enumerate(table.T[1:]):
        is_thinned = style == "lines" and not job["x"]
        rows = thinned(np.log(x) if "x" in job["log"] else x, y, job["width"]) if is_thinned else slice(None)
        axes.plot(x[rows], y[rows], color=LINE_COLOURS[column % len(LINE_COLOURS)],
                  linestyle="" if style == "points" else "-", linewidth=0.7 if job["is_sketch"] else 1.6,
                  marker="" if style == "lines" else "," if is_crowded or job["is_sketch"] else "o", markersize=4,
                  rasterized=len(x[rows]) > 50_000)
    for name, part in ("x", table[:, :1]), ("y", table[:, 1:]):
        if name in job["log"] and np.isfinite(part).any():
            axes.set(**{f"{name}scale": "log"})
        if job[name]:
            axes.set(**{f"{name}lim": job[name]})
    if job["is_sketch"]:
        return
    axes.grid(color="0.9")
    if job["names"]:
        # The best place is slow to find among many points.
        legend = axes.legend(axes.lines, ["x"] * len(axes.lines), loc="upper right" if is_crowded else "best")
        for text, name in zip(legend.get_texts(), job["names"]):
            text.set(**plain(name))


def draw_image(axes: Any, job: Any, planes: Any) -> None:
    import numpy as np
    from matplotlib.colors import ListedColormap  # type: ignore

    def edges(name: str, count: int) -> tuple[float, float]:
        first, last = job[name] or (0, count - 1)
        half = (last - first) / (count - 1) / 2 if count > 1 else 0 if job[name] else 0.5
        return first - half, last + half

    (left, right), (top, bottom) = edges("x", planes.shape[2]), edges("y", planes.shape[1])
    look = {"extent": (left, right, bottom, top), "aspect": "auto" if job["x"] or job["y"] else "equal",
            "interpolation": "none" if job["format"] != "rgba" else "antialiased"}
    if job["colours"]:
        low, high = job["range"]
        colours = np.array(job["colours"][::1 if low < high else -1]) / 255
        image = axes.imshow(np.clip(planes[0], min(low, high), max(low, high)), cmap=ListedColormap(colours),
                            vmin=min(low, high), vmax=max(low, high), **look)
        if not job["is_sketch"]:
            axes.figure.colorbar(image, ax=axes).ax.yaxis.label.set(**plain(job["label"]))
    else:
        axes.imshow(np.nan_to_num(np.moveaxis(planes, 0, 2), nan=1).clip(0, 1), **look)
    for name in "xy":
        if job[name]:
            axes.set(**{f"{name}lim": sorted(getattr(axes, f"get_{name}lim")())})


def caption(axes: Any, job: Any) -> str:
    parts = [f"{job[name + 'label'] or name} from {low:.4g} to {high:.4g}" + (" (log)" if name in job["log"] else "")
             for name, (low, high) in (("x", axes.get_xlim()), ("y", axes.get_ylim()))]
    if job["colours"]:
        parts.append("{} from {:.4g} to {:.4g}".format(job["label"] or "colours", *job["range"]))
    names = "blue red green pink orange sky black".split()
    parts += [f"{names[line % len(names)]}: {name}" for line, name in enumerate(job["names"])]
    return str(plain(": ".join(filter(None, [job["title"], "; ".join(parts)])))["text"])


def draw(job: Any, cells: bytes) -> tuple[dict[str, Any], bytes]:
    import matplotlib  # type: ignore
    import numpy as np
    from matplotlib.figure import Figure  # type: ignore

    matplotlib.rcParams.update(SETTINGS)
    # Matplotlib rounds a size in pixels down.
    figure = Figure([(job[side] + 1e-6) / DOTS_AN_INCH for side in ("width", "height")], DOTS_AN_INCH,
                    layout=None if job["is_sketch"] else "compressed" if job["is_image"] else "constrained")
    axes = figure.add_axes((0, 0, 1, 1)) if job["is_sketch"] else figure.add_subplot()
    planes = np.frombuffer(cells).reshape(job["shape"])
    if job["is_image"]:
        draw_image(axes, job, planes)
    else:
        draw_table(axes, job, planes[0])
    if job["is_sketch"]:
        axes.set_axis_off()
    else:
        for text, name in (axes.title, "title"), (axes.xaxis.label, "xlabel"), (axes.yaxis.label, "ylabel"):
            text.set(**plain(job[name]))
    out = io.BytesIO()
    undated = {"svg": {"metadata": {"Date": None}}, "pdf": {"metadata": {"CreationDate": None}}}
    figure.savefig(out, format=job["format"], facecolor="white", **undated.get(job["format"], {}))
    return {"caption": caption(axes, job)}, out.getvalue()


def serve() -> None:
    stream = socket.socket(fileno=0).makefile("rwb")
    while line := stream.readline():
        job = json.loads(line)
        cells = stream.read(8 * job["shape"][0] * job["shape"][1] * job["shape"][2])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                answer, figure = draw(job, cells)
            except ImportError as error:
                answer, figure = {"error": f"{error}; PLOT needs Matplotlib 3.6 or later, as from the package "
                                           "python3-matplotlib, or another Python in CNUM_PYTHON"}, b""
            except Exception as error:
                answer, figure = {"error": f"Matplotlib cannot draw this: {error}"}, b""
        said = [str(warning.message) for warning in caught if warning.category is UserWarning]
        stream.write(json.dumps({**answer, "bytes": len(figure), "warning": said[0] if said else ""}).encode() + b"\n")
        stream.write(figure)
        stream.flush()


if __name__ == "__main__":
    serve()
