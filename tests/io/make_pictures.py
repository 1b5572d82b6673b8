"""Writes pictures/: small files, each beside the pixels that Pillow or OpenCV gets from it."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

FOLDER = Path(__file__).parent / "pictures"
BILINEAR = Image.Resampling.BILINEAR
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return Image.fromarray(RANDOM.integers(0, 256, shape, np.uint8))


def expect(name, picture):
    np.save(FOLDER / f"{name}.npy", np.atleast_3d(np.asarray(picture))[None])


def on_white(name):
    picture = Image.open(FOLDER / name).convert("RGBA")
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture)
    return paper


def write_kinds():
    kinds = {
        "grey.png": noise(3, 5),
        "grey_alpha.png": noise(3, 5, 2),
        "alpha.png": noise(3, 5, 4),
        "palette.png": noise(3, 5, 3).quantize(7),
        "palette.bmp": noise(3, 5, 3).quantize(7),
        "colour.bmp": noise(3, 5, 3),
    }
    for name, picture in kinds.items():
        picture.save(FOLDER / name)
        expect(name, on_white(name))
    # Pillow clips 16-bit grey. The PNG specification (13.12) allows dropping the low byte.
    deep = RANDOM.integers(0, 65536, (3, 5), np.uint16)
    Image.fromarray(deep).save(FOLDER / "deep.png")
    expect("deep.png", (deep >> 8).astype(np.uint8))


def write_sizes():
    picture = noise(12, 20, 3)
    picture.save(FOLDER / "wide.png")
    expect("luma", picture.convert("L"))
    expect("smaller", picture.resize((7, 5), BILINEAR))
    expect("larger", picture.resize((23, 13), BILINEAR))
    expect("pad_rows", ImageOps.pad(picture, (10, 10), BILINEAR))
    expect("pad_columns", ImageOps.pad(picture, (14, 6), BILINEAR))
    expect("crop_columns", picture.crop((4, 0, 16, 12)).resize((5, 5), BILINEAR))
    expect("crop_rows", picture.crop((0, 2, 20, 10)).resize((5, 2), BILINEAR))


def write_orientations():
    """Flat blocks of 8x8 come through JPEG unchanged, whatever the decoder."""
    blocks = np.uint8([[0, 50, 100], [150, 200, 250]])
    upright = Image.fromarray(blocks.repeat(8, 0).repeat(8, 1))
    expect("upright", upright)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Make] = "camera"
        exif[ExifTags.Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation)
        stored = upright.copy()
        stored.info["exif"] = exif.tobytes()
        stored = ImageOps.exif_transpose(stored)
        exif[ExifTags.Base.Orientation] = orientation
        files = {f"II{orientation}.jpg": "<", f"MM{orientation}.jpg": ">"}
        for name, endian in (files | ({"MM6.png": ">"} if orientation == 6 else {})).items():
            exif.endian = endian
            stored.save(FOLDER / name, exif=exif.tobytes(), quality=100, optimize=True)
            assert exif.tobytes()[6:8] == name[:2].encode()
            assert np.array_equal(ImageOps.exif_transpose(Image.open(FOLDER / name)), upright)


def write_transparency_without_alpha():
    colour, grey = noise(3, 5, 3), noise(3, 5)
    for name, picture, transparency in (
        ("palette_alpha.png", colour.quantize(4), bytes([0, 80, 160, 255])),
        ("colour_key.png", colour, colour.getpixel((1, 1))),
        ("grey_key.png", grey, grey.getpixel((1, 1))),
    ):
        picture.save(FOLDER / name, transparency=transparency)
        expect(name, on_white(name))


def write_opencv_sizes():
    pixels = np.asarray(noise(12, 21, 3))
    Image.fromarray(pixels).save(FOLDER / "odd.png")
    expect("opencv_smaller", cv2.resize(pixels, (7, 5)))
    expect("opencv_larger", cv2.resize(pixels, (26, 17)))
    expect("opencv_square", cv2.resize(np.pad(pixels, [(4, 5), (0, 0), (0, 0)]), (10, 6)))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_kinds()
    write_sizes()
    write_orientations()
    write_transparency_without_alpha()
    write_opencv_sizes()
