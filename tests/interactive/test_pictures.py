"""Pictures against Pillow and tifffile: their forms, pages and frames, and what is refused."""

import io
import itertools
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

RANDOM = np.random.default_rng(1)
RGBA = RANDOM.integers(0, 256, (19, 21, 4), dtype="u1")
PHOTO = Image.fromarray(RGBA)
RGB = PHOTO.convert("RGB")
BYTES = "black=0 white=255"


def read_all(command, operands):
    """For each "FILE OPTIONS", in one run."""
    lines = [f"INPUT {each.replace(' ', ' a ', 1)}\nOUTPUT {i}.npy a" for i, each in enumerate(operands)]
    command.prints("\n".join(lines), "--precision", "f64")
    return [np.load(f"{i}.npy") for i in range(len(operands))]


def read(command, operands):
    return read_all(command, [operands])[0]


def frames(command, source, options=BYTES):
    """The frames, and the time and rate of each."""
    lines = command.prints(f'frames "{source}" as f index=i time=t fps=r {options}\nOUTPUT "f{{i}}.npy" f\n'
                           "PRINT t r\nend")
    return np.array([np.load(f"f{i}.npy") for i in range(len(lines))]), np.array([x.split() for x in lines], float)


def shown(image):
    rgba = np.array(image.convert("RGBA"), float)
    return 255 - rgba[..., 3:] / 255 * (255 - rgba[..., :3])


def assert_all_read(command, cases, tolerance=0.0):
    for (operands, expected), got in zip(cases.items(), read_all(command, list(cases))):
        assert got.shape == expected.shape and np.abs(got - expected).max() <= tolerance, operands


def save_frames(name, images, **options):
    images[0].save(name, save_all=True, append_images=images[1:], **options)


def test_every_mode_that_pillow_writes(command):
    tiff_options = [{"compression": name} for name in ("raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "lzma")]
    forms = [("png", "1 L LA P RGB RGBA", [{}, {"optimize": True}]), ("bmp", "1 L P RGB RGBA", [{}]),
             ("gif", "1 L P RGB RGBA", [{}, {"interlace": False}]), ("ppm", "1 L RGB", [{}]),
             ("tif", "1 L LA P PA RGB RGBA CMYK", tiff_options), ("tif", "L RGB CMYK YCbCr", [{"compression": "jpeg"}]),
             ("tif", "1", [{"compression": name} for name in ("group3", "group4", "tiff_ccitt")]),
             ("jpg", "L RGB CMYK YCbCr", [{}, {"progressive": True, "subsampling": 0}]),
             ("webp", "L RGB RGBA", [{}, {"lossless": True}]), ("jp2", "L LA RGB RGBA", [{}]), ("j2k", "L RGB", [{}])]
    cases = {}
    for ending, modes, choices in forms:
        for mode, options in itertools.product(modes.split(), choices):
            name = f"{len(cases)}{mode}.{ending}"
            (PHOTO if mode in ("LA", "RGBA") else RGB).convert(mode).save(name, **options)
            cases[f"{name} {BYTES} color=rgb"] = shown(Image.open(name))
    assert_all_read(command, cases, 1.001)


def test_every_type_and_layout_that_tifffile_writes(command):
    layouts = [{}, {"tile": (16, 16), "byteorder": ">"}, {"bigtiff": True, "compression": "zlib", "rowsperstrip": 4}]
    kinds = [(1, "minisblack"), (1, "miniswhite"), (3, "rgb"), (2, "minisblack"), (5, "rgb")]
    cases = {}
    for code, layout, (bands, photometric), planar in itertools.product(
            "u1 u2 u4 u8 i1 i2 i4 i8 f2 f4 f8".split(), layouts, kinds, ("contig", "separate")):
        if bands == 1 and planar == "separate":
            continue
        cells = (RANDOM.integers(-100, 100, (19, 21, bands)) + 100 * (code[0] == "u")).astype(code).squeeze()
        name = f"{len(cases)}-{code}.tif"
        extras = ["unspecified"] * (bands - (3 if photometric == "rgb" else 1))
        tifffile.imwrite(name, np.moveaxis(cells, 2, 0) if planar == "separate" else cells, photometric=photometric,
                         planarconfig=planar if bands > 1 else None, extrasamples=extras or None, **layout)
        expected = 100 - cells.astype(float) if photometric == "miniswhite" else cells
        cases[f"{name} range=[0 100] black=0 white=100"] = expected
    bits = RGBA[..., 0] > 128
    for layout, photometric in itertools.product(layouts[:2], ("minisblack", "miniswhite")):
        tifffile.imwrite(name := f"{len(cases)}.tif", bits, photometric=photometric, **layout)
        cases[f"{name} black=0 white=1"] = 1.0 * (bits == (photometric == "minisblack"))
    neutral = np.dstack([RGBA[..., 0], np.full((19, 21, 2), 128, "u1")])
    tifffile.imwrite("luma.tif", neutral, photometric="ycbcr", subsampling=(1, 1), tile=(16, 16))
    cases[f"luma.tif {BYTES}"] = RGBA[..., 0]
    tifffile.imwrite("sparse.tif", iter([None, RGBA[:16, :16, 0]]), shape=(16, 32), dtype="u1", tile=(16, 16))
    cases[f"sparse.tif {BYTES}"] = tifffile.imread("sparse.tif")
    assert_all_read(command, cases)


def test_formats_that_only_ffmpeg_writes(command):
    RGB.save("a.png")
    cases = {}
    for name, options in ("a.sun", ""), ("a.pam", ""), ("a.exr", "-pix_fmt gbrpf32le"), ("a.tif", "-pix_fmt rgb48le"):
        subprocess.run(["ffmpeg", "-v", "error", "-i", "a.png", *options.split(), name], check=True)
        cases[f"{name} {BYTES}"] = RGBA[..., :3]
    assert_all_read(command, cases, 1.5)


def test_alpha_among_bands_and_colour_without_them(command):
    cells = np.array([[[200, 100, 50, 7, 0], [200, 100, 50, 8, 255]]], "u1")
    tifffile.imwrite("a.tif", cells, photometric="rgb", planarconfig="contig",
                     extrasamples=["unspecified", "unassalpha"])
    assert read(command, f"a.tif {BYTES}").tolist() == [[[255, 255, 255, 7], [200, 100, 50, 8]]]
    assert read(command, f"a.tif {BYTES} color=rgb").tolist() == [[[255, 255, 255], [200, 100, 50]]]


@pytest.mark.parametrize("masks", [(0xFF, 0xFF00, 0xFF0000), (0x3FF00000, 0xFFC00, 0x3FF), (0xFF000000, 0xFF00, 0xF)])
def test_the_masks_of_a_bmp(command, masks):
    header = struct.pack("<2sI4xIIiiHHI20x", b"BM", 78, 66, 40, 3, 1, 1, 32, 3)
    Path("a.bmp").write_bytes(header + struct.pack("<6I", *masks, *masks))
    assert np.array_equal(read(command, "a.bmp black=0 white=1")[0], np.eye(3))


def test_range_keeps_integers_or_refuses_them(command):
    tifffile.imwrite("a.tif", np.array([[-5, 2**24 + 1]], "i4"))
    assert "range=" in command.error("INPUT a.tif a")
    assert read(command, "a.tif range=[0 1] black=0 white=1").tolist() == [[-5, 2**24 + 1]]
    assert "16777217 cannot be held exactly" in command.error("INPUT a.tif a range=[0 1] black=0 white=1")
    Image.fromarray(np.array([[0, 1000, 4000]], "u2")).save("a.png")
    assert read(command, "a.png range=[0 4000]").tolist() == [[1, 0.5, -1]]


def test_the_numbers_of_a_palette(command):
    classes = RGBA[..., 0] % 4
    picture = Image.fromarray(classes, "P")
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    for ending in "png", "gif", "bmp", "tif":
        picture.save(f"a.{ending}")
    picture.save("b.png", transparency=2)
    picture.save("b.gif", transparency=2)
    assert_all_read(command, {f"{file} color=index": classes for file in Path().glob("[ab].*")})
    later = picture.copy()
    later.paste(1, (3, 3, 8, 8))
    save_frames("c.gif", [picture, later], optimize=False)
    assert np.array_equal(frames(command, "c.gif", "color=index")[0], [classes, np.array(later)])
    RGB.save("d.png")
    assert "palette" in command.error("INPUT d.png a color=index")


@pytest.mark.parametrize("options", [
    {"imagej": True}, {"ome": True}, {"bigtiff": True}, {"imagej": True, "truncate": True}, {"truncate": True},
    {"compression": "zlib", "tile": (16, 16)}], ids=str)
def test_a_stack(command, options):
    stack = RANDOM.integers(0, 65536, (5, 6, 7), dtype="u2")
    tifffile.imwrite("a.tif", stack, **options)
    assert np.array_equal(frames(command, "a.tif", "black=0 white=65535")[0], stack)
    assert np.array_equal(read(command, "a.tif page=3 black=0 white=65535"), stack[3])
    assert all(word in command.error("INPUT a.tif a") for word in ("5 pages", "page=", "frames"))
    assert "no page=5" in command.error("INPUT a.tif a page=5")
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:600])
    assert "cut off" in command.error("frames a.tif as f\nend")


def test_thumbnails_are_no_pages(command):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(RGBA[::4, ::4, 0], subfiletype=1)
        file.write(RGBA[..., 0], subifds=1)
        file.write(RGBA[::2, ::2, 0], subfiletype=1)
    save_frames("a.mpo", [RGB, RGB.resize((4, 4))])
    assert_all_read(command, {f"a.tif {BYTES}": RGBA[..., 0], f"a.mpo {BYTES}": shown(Image.open("a.mpo"))})
    assert len(frames(command, "a.mpo")[0]) == 1


@pytest.mark.parametrize("name, options", [
    ("a.gif", {}), ("a.gif", {"disposal": 2}), ("a.webp", {"lossless": True}), ("a.png", {"default_image": True}),
    *[("a.png", {"disposal": disposal, "blend": blend}) for disposal in range(3) for blend in range(2)]], ids=str)
def test_an_animation(command, name, options):
    images = [Image.new("RGB", (12, 9)) for _ in range(4)]
    for i in 1, 2, 3:
        images[i].paste((60 * i, 20, 200), (2 * i, i, 2 * i + 4, i + 3))
    if name == "a.png" and options.get("disposal"):
        options = options | {"disposal": [0, *3 * [options["disposal"]]]}
    save_frames(name, images[-1:] * options.get("default_image", 0) + images, duration=50, **options)
    got, timing = frames(command, name)
    assert np.array_equal(got, [np.array(image) for image in images])
    assert np.allclose(timing, [(i / 20, 20) for i in range(4)])
    assert_all_read(command, {f"{name} page={i} {BYTES}": got[i] for i in (0, 2)})
    assert all(word in command.error(f"INPUT {name} a") for word in ("page=", "frames"))


def test_what_an_animation_leaves_transparent(command):
    images = [Image.new("RGBA", (8, 8), (0, 0, 0, 0)) for _ in range(3)]
    for i, image in enumerate(images):
        image.paste((200, 40 * i, 0, 255), (2 * i, 0, 2 * i + 3, 4))
    for name, options in ("a.png", {}), ("a.gif", {"disposal": 2}), ("a.webp", {"lossless": True}):
        save_frames(name, images, **options)
        assert np.array_equal(frames(command, name)[0], [shown(image) for image in images])


def test_all_frames_have_one_number_of_channels(command):
    greys = [Image.new("RGB", (3, 2), (level,) * 3) for level in (10, 20, 30)]
    for last, shape in (greys[2], (3, 2, 3)), (Image.new("RGB", (3, 2), "red"), (3, 2, 3, 3)):
        images = [greys[0], greys[1], last]
        for i, image in enumerate([greys[0].convert("L"), *images[1:]]):
            image.save(f"part{i}.png")
        for name in "a.gif", "a.png", "a.tif", "a.webp":
            save_frames(name, images, lossless=True)
        for source in "a.gif", "a.png", "a.tif", "a.webp", "part*.png":
            assert frames(command, source)[0].shape == shape, source
    np.save("b0.npy", RGBA)
    np.save("b1.npy", RGBA[..., :2])
    assert "b1.npy: all frames need one number" in command.error('frames "b?.npy" as f\nend')


@pytest.mark.parametrize("name", ["still", "still.dat", "still.gif", "still.mp4"])
def test_frames_tells_a_still_by_its_content(command, name):
    PHOTO.save(name, "PNG")
    assert np.allclose(frames(command, name)[0], [shown(PHOTO)], atol=1e-3)


@pytest.mark.parametrize("name", ["data", "data.png"])
def test_other_files_are_named_for_what_they_are(command, name):
    array, archive = io.BytesIO(), io.BytesIO()
    np.save(array, RGBA)
    np.savez(archive, RGBA)
    for content, word in (array.getvalue(), ".npy"), (archive.getvalue(), ".npz"), (b"BMI,age\n1,2\n", "table"), \
                         (b"P1 P2\n1 2\n", "table"):
        Path(name).write_bytes(content)
        for script in f'INPUT "{name}" a', f'frames "{name}" as f\nend':
            error = command.error(script)
            assert word in error and "picture" not in error
    subprocess.run(["ffmpeg", *"-v error -y -f lavfi -i testsrc2=s=32x32:d=0.12 -f mp4".split(), name], check=True)
    assert "it is a video" in command.error(f'INPUT "{name}" a')
    assert len(frames(command, name)[0]) == 3


@pytest.mark.parametrize("mode, compression, filler", [
    ("RGB", "jpeg", b"\xff\xd9"), ("1", "group3", b"\0\x10"), ("1", "group4", b"\0\x10"), ("L", "tiff_lzw", b"\xff"),
    ("L", "tiff_adobe_deflate", b"\0")])
def test_damage_inside_a_tiff(command, mode, compression, filler):
    RGB.resize((128, 128)).convert(mode).save("a.tif", compression=compression)
    data = bytearray(Path("a.tif").read_bytes())
    page = tifffile.TiffFile("a.tif").pages[0]
    middle = page.dataoffsets[0] + page.databytecounts[0] // 2
    data[middle:middle + 8 * len(filler)] = 8 * filler
    Path("a.tif").write_bytes(data)
    errors = command.finish(1, "INPUT a.tif a")[1]
    assert "damaged" in errors.splitlines()[0]


@pytest.mark.parametrize("cells, options", [
    (np.ones((4, 4), "c8"), {}), (np.ones((2, 16, 16), "u1"), {"volumetric": True, "tile": (2, 16, 16)}),
    (np.ones((4, 4), "u2"), {"photometric": "cfa"})], ids=["complex", "volume", "mosaic"])
def test_a_sound_tiff_is_not_called_damaged(command, cells, options):
    tifffile.imwrite("a.tif", cells, **options)
    assert "is not supported" in command.error("INPUT a.tif a")


def test_encoding_answers_an_interrupt(command):
    process = command.start("RANDOM a 6000 6000\nOUTPUT ready.txt 1\nOUTPUT a.webp a",
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not Path("ready.txt").exists():
        assert process.poll() is None
        time.sleep(0.01)
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert process.wait(5) == -signal.SIGINT and not Path("a.webp").exists()
