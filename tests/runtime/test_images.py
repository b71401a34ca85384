"""An image as users save it gives the same target as a clean one, or a sentence that says what to do."""

import io
import struct
import zlib

import bpy
import numpy as np
import pytest
from design_loop.pipeline.runtime.storage import images
from design_loop.schemas.errors import InputError
from PIL import Image, ImageCms, PngImagePlugin

ACROSS, DOWN = np.meshgrid(np.linspace(20, 235, 64), np.linspace(60, 200, 32))
COLOUR = Image.fromarray(np.dstack([ACROSS, DOWN, 255 - ACROSS / 2]).round().astype(np.uint8))
GREY = COLOUR.convert("L")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
JPEG = {"format": "JPEG", "quality": 98, "subsampling": 0}


def turned(format, orientation=6, method=Image.Transpose.ROTATE_90):
    def save(path):
        exif = Image.Exif()
        exif[0x0112], exif[0x010F] = orientation, "Camera maker"
        exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
        COLOUR.transpose(method).save(path, **format, exif=exif)

    return save


def by_blender(format, depth=None):
    def save(path):
        scene = bpy.data.scenes.new("Saving")
        scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
        scene.render.image_settings.file_format = format
        if depth:
            scene.render.image_settings.color_depth = depth
        image = bpy.data.images.new("Picture", *COLOUR.size)
        image.pixels = (np.array(COLOUR.convert("RGBA"))[::-1] / 255).ravel()
        image.save_render(str(path.with_name("saved")), scene=scene)
        next(path.parent.glob("saved*")).rename(path)
        bpy.data.batch_remove([image, scene])

    return save


def with_swapped_primaries(path):
    """A profile that is far from sRGB, so that ignoring it would show."""
    profile = SRGB.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    Image.merge("RGB", COLOUR.split()[::-1]).save(path, "PNG", icc_profile=profile)


def with_long_history(path):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("XML:com.adobe.xmp", "<ancestor/>" * 400_000, zip=True)
    COLOUR.save(path, "PNG", pnginfo=notes)


def with_broken_exif(path):
    COLOUR.save(path, **JPEG, exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12\x01")


COLOURED = {
    "a JPEG named .png": lambda path: COLOUR.save(path, **JPEG),
    "a progressive JPEG": lambda path: COLOUR.save(path, **JPEG, progressive=True),
    "a phone's JPEG with a second picture": lambda path: COLOUR.save(path, **JPEG | {"format": "MPO"}, save_all=True, append_images=[GREY]),
    "a turned JPEG": turned(JPEG),
    "a mirrored JPEG": turned(JPEG, 2, Image.Transpose.FLIP_LEFT_RIGHT),
    "a turned PNG": turned({"format": "PNG"}),
    "a turned TIFF": turned({"format": "TIFF"}),
    "a turned WebP": turned({"format": "WEBP", "lossless": True}),
    "broken EXIF": with_broken_exif,
    "a long editing history": with_long_history,
    "a CMYK TIFF": lambda path: COLOUR.convert("CMYK").save(path, "TIFF", compression="tiff_lzw"),
    "a CMYK JPEG": lambda path: COLOUR.convert("CMYK").save(path, **JPEG),
    "an opaque alpha": lambda path: COLOUR.convert("RGBA").save(path, "PNG"),
    "an sRGB profile": lambda path: COLOUR.save(path, "PNG", icc_profile=SRGB),
    "another profile": with_swapped_primaries,
    "a damaged profile": lambda path: COLOUR.save(path, "PNG", icc_profile=SRGB[:90]),
    "Blender's 16-bit PNG": by_blender("PNG", "16"),
    "Blender's 16-bit TIFF": by_blender("TIFF", "16"),
    "Blender's Targa": by_blender("TARGA"),
    "Blender's BMP": by_blender("BMP"),
    "JPEG 2000": lambda path: COLOUR.save(path, "JPEG2000"),
}  # fmt: skip
GREYS = {
    "grey": lambda path: GREY.save(path, "PNG"),
    "grey with alpha": lambda path: GREY.convert("LA").save(path, "PNG"),
    "grey with an RGB profile": lambda path: GREY.save(path, "PNG", icc_profile=SRGB),
    "16-bit grey": lambda path: Image.fromarray(np.array(GREY, np.uint16) * 257).save(path, "PNG"),
    "float grey": lambda path: Image.fromarray(np.array(GREY, np.float32) / 255).save(path, "TIFF"),
    "a palette": lambda path: GREY.save(path, "GIF"),
}


def imported(source):
    images.import_image(source, target := source.with_name("target.png"))
    with Image.open(target) as image:
        assert (image.mode, image.info) == ("RGB", {})
        return np.array(image, int)


@pytest.mark.parametrize("form", COLOURED | GREYS)
def test_images_as_users_save_them(tmp_path, form):
    (source := tmp_path / "мои фото #1" / "目標 صورة (1).PNG").parent.mkdir()
    (COLOURED | GREYS)[form](source)
    assert np.abs(imported(source) - np.array(COLOUR if form in COLOURED else GREY.convert("RGB"))).max() <= 4


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_transparency_becomes_white_whatever_colour_it_hides(tmp_path, mode):
    cutout = Image.new("RGBA", (32, 32), (0, 0, 0, 0))
    cutout.paste((90, 90, 90, 255), (0, 0, 16, 32))
    (cutout.quantize() if mode == "P" else cutout.convert(mode)).save(source := tmp_path / "cutout.png")
    assert imported(source)[0, [0, -1]].tolist() == [[90] * 3, [255] * 3]


def test_fifty_megapixels_from_a_phone_held_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = COLOUR.transpose(Image.Transpose.ROTATE_90).resize((8160, 6120), Image.Resampling.NEAREST)
    sideways.save(source := tmp_path / "IMG_0001.JPG", exif=exif, quality=90)
    target = images.import_image(source, tmp_path / "target.png")
    assert (target.width, target.height, target.reduction) == (768, 1024, 8160 / 1024)
    with Image.open(tmp_path / "target.png") as image:
        assert np.abs(np.array(image.resize(COLOUR.size), int) - np.array(COLOUR)).max() <= 4


def float_tiff(path):
    """Pillow cannot write one, so a 16-bit one's tags are changed."""
    COLOUR.save(encoded := io.BytesIO(), "TIFF", tiffinfo={339: (1, 1, 1)})
    bits, kinds = (struct.pack("<3H", *[n] * 3) for n in (8, 1))
    path.write_bytes(
        encoded.getvalue().replace(bits, struct.pack("<3H", 32, 32, 32), 1).replace(kinds, b"\3\0" * 3, 1)
    )


def png_that_claims(width, height):
    header = b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header))
    return lambda path: path.write_bytes(start + b"\0\0\0\0IDAT")


@pytest.mark.parametrize(
    ("save", "words"),
    [
        (by_blender("OPEN_EXR"), "OpenEXR .* save it from Blender as a PNG"),
        (by_blender("HDR"), "Radiance HDR .* save it from Blender as a PNG"),
        (
            lambda path: path.write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99)),
            "HEIC .* as a JPEG",
        ),
        (float_tiff, "32-bit TIFF"),
        (lambda path: path.write_bytes(b""), "is not a PNG"),
        (lambda path: COLOUR.save(path, "EPS"), "is not a PNG"),
        (png_that_claims(13_500, 13_000), "limit of 175 megapixels"),
        (png_that_claims(2**30, 2**30), "limit of 175 megapixels"),
    ],
)
def test_an_image_that_cannot_be_used_says_why(tmp_path, save, words):
    save(source := tmp_path / "photo.png")
    with pytest.raises(InputError, match=rf"photo\.png .*{words}"):
        images.check(source)
