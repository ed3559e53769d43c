"""NumPy and PIL as independent witnesses for the tests of the file layer.

    fixtures.py make FOLDER      fills FOLDER/npy, pictures and refused, and FOLDER/expected with a NAME.npy for each
                                 file in the first two: its values, or its brightness from 0 to 1
    fixtures.py decode FOLDER    writes NAME.npy beside each file, with what PIL or NumPy reads in it
"""

import io
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from raw_formats import bmp_16_bits, bmp_in_runs, bmp_with_masks, png, png_chunk, tiff

Case = tuple[str, bytes, np.ndarray]

HEIGHT, WIDTH = 19, 21
# TIFF tags
BITS, COMPRESSION, PHOTOMETRIC, ORIENTATION, SAMPLES, EXTRA_SAMPLES, SAMPLE_FORMAT = 258, 259, 262, 274, 277, 338, 339
RANDOM = np.random.default_rng(1)
RGBA = RANDOM.integers(0, 256, (HEIGHT, WIDTH, 4), dtype="u1")
RGBA16 = RANDOM.integers(0, 65536, (HEIGHT, WIDTH, 4), dtype="u2")
PHOTO = Image.fromarray(RGBA)


def encoded(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def npy(array: np.ndarray, version: int = 1) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, (version, 0))
    return file.getvalue()


def on_white(samples: np.ndarray) -> np.ndarray:
    """The last channel is alpha, and all are from 0 to 1."""
    return samples[..., :-1] * samples[..., -1:] + 1 - samples[..., -1:]


def as_pil_reads(name: str, data: bytes) -> Case:
    brightness = on_white(np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGBA")) / 255)
    return name, data, brightness[..., 0] if np.all(brightness == brightness[..., :1]) else brightness


def npy_files() -> Iterator[Case]:
    for code in "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 g".split():
        for order, ending in ("<", "little"), (">", "big"):
            dtype = np.dtype(order + code)
            array = RANDOM.uniform(-2, 2, (3, 5, 2))
            if dtype.kind in "iu":
                array = np.frombuffer(RANDOM.bytes(array.size * dtype.itemsize), dtype).reshape(array.shape)
                spare_bits = dtype.type(max(8 * dtype.itemsize - 24, 0))  # f32 holds 24
                array = array >> spare_bits << spare_bits
            array = (array > 0 if code == "b1" else array).astype(dtype)
            yield f"{code}-{ending}.npy", npy(array), array
            yield f"{code}-{ending}-fortran.npy", npy(np.asfortranarray(array)), array
    halves = np.arange(65536, dtype="u2").view("f2").reshape(256, 256)
    yield "every-half.npy", npy(halves), halves
    for version in 2, 3:
        yield f"version-{version}.npy", npy(RGBA, version), RGBA
    yield "scalar.npy", npy(np.array(2.5)), np.array([[2.5]])
    yield "vector.NPY", npy(np.arange(4)), np.arange(4)[None]
    for shape in (300, 250), (170, 150, 3), (2, 70001), (70001, 2):  # each is more than one band
        array = RANDOM.random(shape)
        yield f"bands-{shape[0]}.npy", npy(array), array
        yield f"bands-{shape[0]}-fortran.npy", npy(np.asfortranarray(array)), array


def common_pictures() -> Iterator[Case]:
    modes = {"PNG": "1 L LA P RGB RGBA", "JPEG": "L RGB", "GIF": "1 L P", "TIFF": "1 L LA P RGB RGBA CMYK",
             "WEBP": "L RGB RGBA", "BMP": "1 L P RGB", "PPM": "1 L RGB"}
    rgb = PHOTO.convert("RGB")
    for kind, names in modes.items():
        for mode in names.split():
            source = PHOTO if "A" in mode else rgb
            yield as_pil_reads(f"{mode}.{kind.lower()}", encoded(source.convert(mode), kind))
    yield as_pil_reads("cmyk.jpg", encoded(Image.fromarray(RGBA, "CMYK"), "JPEG"))
    yield as_pil_reads("progressive.jpg", encoded(rgb, "JPEG", progressive=True))
    yield as_pil_reads("lossless.webp", encoded(PHOTO, "WEBP", lossless=True))
    yield as_pil_reads("palette-alpha.png", encoded(PHOTO.quantize(16), "PNG"))
    yield as_pil_reads("colour-key.png", encoded(rgb, "PNG", transparency=tuple(RGBA[0, 0, :3])))
    yield as_pil_reads("grey-key.png", encoded(rgb.convert("L"), "PNG", transparency=128))
    yield as_pil_reads("grey-in-colour.png", encoded(rgb.convert("L").convert("RGB"), "PNG"))
    yield as_pil_reads("transparent.gif", encoded(rgb.quantize(8), "GIF", transparency=3, interlace=False))
    yield as_pil_reads("lossless.jp2", encoded(PHOTO, "JPEG2000"))
    yield as_pil_reads("fax.tif", encoded(rgb.convert("1"), "TIFF", compression="group4"))
    for compression in "tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg":
        yield as_pil_reads(f"{compression}.tif", encoded(rgb, "TIFF", compression=compression))
    yield as_pil_reads("été à Köln.PNG", encoded(rgb, "PNG"))
    yield as_pil_reads("jpeg-misnamed.png", encoded(rgb, "JPEG"))
    yield as_pil_reads("no-ending", encoded(rgb, "GIF"))
    large = RANDOM.integers(0, 256, (300, 250, 3), dtype="u1")
    yield as_pil_reads("bands.png", encoded(Image.fromarray(large), "PNG"))
    yield as_pil_reads("long-rows.png", encoded(Image.fromarray(large.reshape(3, -1)), "PNG"))


def harmless_oddities() -> Iterator[Case]:
    jpeg = encoded(PHOTO.convert("RGB"), "JPEG")
    pixels = as_pil_reads("", jpeg)[2]
    yield "trailer.jpg", jpeg + b"more bytes", pixels
    yield "padded-scan.jpg", jpeg[:-2] + bytes(40) + jpeg[-2:], pixels
    yield "padded-header.jpg", jpeg.replace(b"\xff\xdb", b"abc\xff\xdb", 1), pixels
    yield as_pil_reads("odd-profile.png", encoded(PHOTO, "PNG", icc_profile=b"not a profile") + b"more bytes")
    gif = encoded(PHOTO.convert("RGB"), "GIF")
    yield "no-end-mark.gif", gif[:-1], as_pil_reads("", gif)[2]
    yield "odd-exif.png", png(RGBA[..., :3], 8, png_chunk(b"eXIf", b"MM")), RGBA[..., :3] / 255
    yield "unknown-tag.tif", tiff(RGBA[..., :3], {60000: 1}), RGBA[..., :3] / 255


def pictures_beyond_pil() -> Iterator[Case]:
    for channels in 1, 2, 3, 4:
        samples = RGBA16[..., :channels]
        brightness = samples / 65535 if channels % 2 else on_white(samples / 65535)
        alpha = {} if channels % 2 else {EXTRA_SAMPLES: 2}
        yield f"deep-{channels}.png", png(samples, 16), brightness
        for planar in False, True:
            for tiled in False, True:
                yield f"deep-{channels}-{planar}-{tiled}.tif", tiff(samples, alpha, planar, tiled), brightness
    for bits in 2, 4, 16:
        grey, top = RGBA16[..., :1] >> (16 - bits), 2 ** bits - 1
        key = png_chunk(b"tRNS", struct.pack(">H", grey[0, 1, 0]))
        yield f"key-{bits}.png", png(grey, bits, key), np.where(grey == grey[0, 1], 1, grey / top)
    weighted = np.dstack([RGBA[..., :3] // 2, RGBA[..., 3] | 128])
    yield "premultiplied.tif", tiff(weighted, {EXTRA_SAMPLES: 1}), weighted[..., :3] / 255 + 1 - weighted[..., 3:] / 255
    yield "white-is-zero.tif", tiff(RGBA16[..., :1], {PHOTOMETRIC: 0}), 1 - RGBA16[..., 0] / 65535
    for dtype in "f4", "f8":
        floats = RANDOM.uniform(-1, 2, (5, 6, 3)).astype(dtype)
        yield f"{dtype}.tif", tiff(floats, {}), floats
    yield "alpha.bmp", bmp_with_masks(RGBA, 0xFF000000), on_white(RGBA / 255)
    yield "spare-byte.bmp", bmp_with_masks(RGBA * np.array([1, 1, 1, 0], "u1"), 0), RGBA[..., :3] / 255
    white_and_green = np.array([[[1, 1, 1], [0, 1, 0]]])
    yield "555.bmp", bmp_16_bits([0x7FFF, 0x3E0]), white_and_green
    yield "565.bmp", bmp_16_bits([0xFFFF, 0x7E0], (0xF800, 0x7E0, 0x1F)), white_and_green
    yield "runs.bmp", bmp_in_runs(b"\2\1\0\3\0\1\0\0\0\1", 5), np.array([[1, 1, 0, 1, 0]])
    twelve_bits = tiff(np.array([[[0xFF], [0xF0], [0x01]]], "u1"), {256: 2, BITS: 12})
    yield "12-bits.tif", twelve_bits, np.array([[1, 1 / 4095]])
    yield "bands.tif", tiff(RGBA[..., :2], {}), RGBA[..., :2] / 255
    yield "unnamed-alpha.tif", tiff(RGBA, {}), on_white(RGBA / 255)
    pam = f"P7\nWIDTH {WIDTH}\nHEIGHT {HEIGHT}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n"
    yield "alpha.pam", pam.encode() + RGBA.tobytes(), on_white(RGBA / 255)
    yield "floats.pfm", b"Pf\n1 2\n-1.0\n" + struct.pack("<2f", 0.25, 3), np.array([[3], [0.25]])
    runs = b"\2\2\0\10\x88\x80\x88\x40\x88\x20\x88\x81"
    yield "runs.hdr", b"#?RADIANCE\n\n-Y 1 +X 8\n" + runs, np.full((1, 8, 3), [1, 0.5, 0.25])
    yield "text.pbm", b"P1 3 1 101", np.array([[0, 1, 0]])
    for top in 1, 15, 100, 255, 1023, 65535:
        for channels, text, binary in (1, 2, 5), (3, 3, 6):
            values = RANDOM.integers(0, top + 1, (4, 5, channels))
            header = f"\n# 7 by 9\n5 4\n{top}\n"
            yield f"p{text}-{top}.pnm", (f"P{text}{header}" + " ".join(map(str, values.flat))).encode(), values / top
            pixels = values.astype(">u2" if top > 255 else "u1").tobytes()
            yield f"p{binary}-{top}.pnm", f"P{binary}{header}".encode() + pixels, values / top


def turned_pictures() -> Iterator[Case]:
    places = Image.fromarray(np.arange(HEIGHT * WIDTH, dtype="i4").reshape(HEIGHT, WIDTH))
    deep = on_white(RGBA16 / 65535).reshape(-1, 3)
    bilevel = PHOTO.convert("1")
    for orientation in range(1, 9):
        exif = places.getexif()
        exif[ORIENTATION] = orientation
        block = exif.tobytes()
        order = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(places, "PNG", exif=block)))))
        yield as_pil_reads(f"turn-{orientation}.jpg", encoded(PHOTO.convert("RGB"), "JPEG", exif=block))
        yield as_pil_reads(f"turn-{orientation}.png", encoded(PHOTO, "PNG", exif=block))
        yield as_pil_reads(f"turn-{orientation}.webp", encoded(PHOTO, "WEBP", exif=block, lossless=True))
        yield f"turn-{orientation}-deep.png", png(RGBA16, 16, png_chunk(b"eXIf", block[6:])), deep[order]
        tags = {ORIENTATION: orientation}
        yield f"turn-{orientation}-deep.tif", tiff(RGBA16, tags | {EXTRA_SAMPLES: 2}, tiled=True), deep[order]
        yield f"turn-{orientation}-1.tif", encoded(bilevel, "TIFF", tiffinfo=tags), np.array(bilevel).ravel()[order]


def with_bytes_spoilt(data: bytes, start: int) -> bytes:
    return data[:start] + b"\xfe" * 60 + data[start + 60:]


def refused_files() -> Iterator[tuple[str, bytes]]:
    """Each name starts with words that the error must hold, up to a comma or the dot."""
    yield "complex.npy", npy(np.zeros(2, complex))
    yield "objects.npy", npy(np.array([None]))
    yield "structured.npy", npy(np.zeros(2, [("shape", "f4"), ("y", "i2")]))
    yield "strings.npy", npy(np.array(["a"]))
    yield "dates.npy", npy(np.zeros(2, "M8[s]"))
    yield "5 dimensions.npy", npy(np.zeros((1, 2, 3, 4, 5)))
    yield "the array is empty.npy", npy(np.zeros((3, 0)))
    rgb = PHOTO.convert("RGB")
    for kind in "PNG", "JPEG", "GIF":
        data = encoded(rgb, kind)
        yield f"damaged.{kind}", with_bytes_spoilt(data, len(data) - 150)
    for mode in "RGB", "P":
        yield f"damaged,{mode}.tif", with_bytes_spoilt(encoded(rgb.convert(mode), "TIFF", compression="tiff_lzw"), 50)
    yield "damaged.webp", with_bytes_spoilt(encoded(rgb, "WEBP"), 20)
    yield "damaged.bmp", with_bytes_spoilt(encoded(rgb, "BMP"), 14)
    yield "damaged.pgm", b"P5 1 1 70000\n\0\0"
    for kind in "GIF", "PNG", "TIFF", "WEBP":
        yield f"page=.{kind}", encoded(rgb, kind, save_all=True, append_images=[ImageOps.invert(rgb)])
    yield "video.avi", b"RIFF\4\0\0\0AVI "
    yield "signed.tif", tiff(RGBA[..., :1].astype("i2"), {})
    yield "32-bit integers.tif", tiff(RGBA[..., :1].astype("u4"), {})
    yield "not supported,compression.tif", tiff(RGBA[..., :1], {COMPRESSION: 34712})
    yield "not supported,12 bits.jpg", encoded(rgb, "JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    yield "2^30 pixels.png", png(RGBA, 8, claimed_side=900_000)
    yield "2^30 pixels.tif", tiff(RGBA[..., :1], {256: 900_000, 257: 900_000, 278: 900_000})
    yield "2^30 pixels.gif", b"GIF89a\xff\xff\xff\xff" + encoded(rgb, "GIF")[10:]
    yield "2^30 pixels.jpg", encoded(rgb, "JPEG").replace(struct.pack(">HH", HEIGHT, WIDTH), b"\xf0\0\xf0\0", 1)
    yield "HTML.png", b"<html>Not found</html>"


def make(folder: Path) -> None:
    for name in "npy", "pictures", "refused", "expected":
        (folder / name).mkdir()
    pictures = [*common_pictures(), *harmless_oddities(), *pictures_beyond_pil(), *turned_pictures()]
    for kind, cases in ("npy", list(npy_files())), ("pictures", pictures):
        for name, data, expected in cases:
            (folder / kind / name).write_bytes(data)
            np.save(folder / "expected" / f"{name}.npy", np.ascontiguousarray(expected, "f8"))
    # A grey of 1/4 in LogLuv: each of the four bytes of its code is a literal run of length 1.
    runs = np.array([[[1, 0x3E, 1, 0, 1, 0x51, 1, 0xC0]]], "u1")
    log_luv = {BITS: 16, COMPRESSION: 34676, PHOTOMETRIC: 32845, SAMPLES: 3}
    (folder / "log-luv.tif").write_bytes(tiff(runs, log_luv | {SAMPLE_FORMAT: 2}))
    for name, data in refused_files():
        (folder / "refused" / name).write_bytes(data)


def decode(folder: Path) -> None:
    for file in list(folder.iterdir()):
        values = np.load(file) if file.suffix == ".npy" else np.array(Image.open(file))
        np.save(f"{file}.npy", values.astype("f8"))


if __name__ == "__main__":
    {"make": make, "decode": decode}[sys.argv[1]](Path(sys.argv[2]))
