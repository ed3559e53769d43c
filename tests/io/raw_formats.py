"""Plain writers for the layouts of PNG, TIFF and BMP that PIL cannot write. Samples are height x width x channels."""

import struct
import zlib

import numpy as np


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(samples: np.ndarray, bits: int, extra: bytes = b"", claimed_side: int = 0) -> bytes:
    """`extra` holds chunks to put before the pixels."""
    height, width, channels = samples.shape
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    digits = samples[..., None] >> np.arange(bits - 1, -1, -1) & 1
    rows = b"".join(b"\0" + np.packbits(row).tobytes() for row in digits.reshape(height, -1))
    header = struct.pack(">IIBBBBB", claimed_side or width, claimed_side or height, bits, colour_type, 0, 0, 0)
    return (b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + extra + png_chunk(b"IDAT", zlib.compress(rows))
            + png_chunk(b"IEND", b""))


def tiff(samples: np.ndarray, tags: dict[int, int], planar: bool = False, tiled: bool = False) -> bytes:
    """Big-endian and uncompressed, in strips of 4 rows or tiles of 16 x 16."""
    height, width, channels = samples.shape
    planes = np.split(samples, channels, axis=2) if planar else [samples]
    if tiled:
        planes = [np.pad(plane, ((0, -height % 16), (0, -width % 16), (0, 0))) for plane in planes]
    rows, cols = (16, 16) if tiled else (4, width)
    blocks = [plane[row:row + rows, col:col + cols].astype(samples.dtype.newbyteorder(">")).tobytes()
              for plane in planes for row in range(0, height, rows) for col in range(0, width, cols)]
    sizes = [len(block) for block in blocks]
    offsets = [8 + sum(sizes[:i]) for i in range(len(blocks))]
    fields = {256: [width], 257: [height], 258: [8 * samples.itemsize] * channels, 262: [2 if channels > 2 else 1],
              277: [channels], 284: [2 if planar else 1], 339: ["_uif".index(samples.dtype.kind)] * channels}
    fields |= {322: [cols], 323: [rows], 324: offsets, 325: sizes} if tiled else {273: offsets, 278: [rows], 279: sizes}
    fields |= {tag: [value] for tag, value in tags.items()}
    body, entries = b"".join(blocks), b""
    for tag, values in sorted(fields.items()):
        entries += struct.pack(">HHII", tag, 4, len(values), values[0] if len(values) == 1 else 8 + len(body))
        body += struct.pack(f">{len(values)}I", *values)
    return b"MM\0*" + struct.pack(">I", 8 + len(body)) + body + struct.pack(">H", len(fields)) + entries + bytes(4)


def bmp_16_bits(pixels: list[int], masks: tuple[int, ...] = ()) -> bytes:
    """One row, of an even width."""
    info = struct.pack(f"<IiiHHI20x{len(masks)}I", 40, len(pixels), 1, 1, 16, 3 if masks else 0, *masks)
    start = 14 + len(info)
    return b"BM" + struct.pack("<I4xI", start + 2 * len(pixels), start) + info + np.array(pixels, "<u2").tobytes()


def bmp_with_masks(rgba: np.ndarray, alpha_mask: int) -> bytes:
    height, width, _ = rgba.shape
    info = struct.pack("<IiiHHI20x4I52x", 108, width, height, 1, 32, 3, 0xFF0000, 0xFF00, 0xFF, alpha_mask)
    pixels = rgba[::-1, :, [2, 1, 0, 3]].tobytes()
    return b"BM" + struct.pack("<I4xI", 122 + len(pixels), 122) + info + pixels


def bmp_in_runs(runs: bytes, width: int) -> bytes:
    """One row of 8 bits, in which 0 is black and 1 is white."""
    info = struct.pack("<IiiHHI12xI4x2I", 40, width, 1, 1, 8, 1, 2, 0, 0xFFFFFF)
    return b"BM" + struct.pack("<I4xI", 62 + len(runs), 62) + info + runs
