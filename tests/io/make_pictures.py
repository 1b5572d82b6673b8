"""Writes pictures/: small files, each beside the pixels that Pillow gets from it. Needs Pillow."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

FOLDER = Path(__file__).parent / "pictures"
BILINEAR = Image.Resampling.BILINEAR
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return Image.fromarray(RANDOM.integers(0, 256, shape, np.uint8))


def expect(name, picture):
    np.save(FOLDER / f"{name}.npy", np.atleast_3d(np.asarray(picture))[None])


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
        expect(name, Image.open(FOLDER / name).convert("RGB"))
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


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_kinds()
    write_sizes()
    write_orientations()
