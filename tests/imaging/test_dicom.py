import io
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space, pixel_array

from dxreview.examples import Header
from dxreview.imaging import dicom_file
from dxreview.imaging.sources import Refusal, image_files, read_sources
from tests.imaging.files import corners, dataset_of, item, marked, refusal_of, save, scan_in, view_of
from tests.imaging.files import write_dicom as write

# Not through pydicom.data, which downloads the files that the package lacks.
SHIPPED = Path(pydicom.__file__).parent / "data"
DAMAGED = {"JPEG-lossy.dcm", "JPEG2000-embedded-sequence-delimiter.dcm", "MR_truncated.dcm", "badVR.dcm"}
RED_CORNER = np.stack([marked(), np.full_like(marked(), 20), marked()[::-1]], axis=-1)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "IM0001"


def with_jpeg(dataset, pixels, syntax=uid.JPEGBaseline8Bit, kind="JPEG"):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind, quality=100, no_jp2=True)
    dataset.PixelData = encapsulate([stream.getvalue()])
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


@pytest.mark.filterwarnings("ignore")
def test_every_file_that_pydicom_ships_opens_or_is_refused_with_its_cause():
    paths = [path for path in image_files(SHIPPED) if path.suffix != ".pyc"]
    outcomes = list(read_sources(paths))
    refused = {outcome.file: outcome.cause for outcome in outcomes if isinstance(outcome, Refusal)}
    opened = {file: one for one in outcomes if not isinstance(one, Refusal) for file in one.files}
    assert sorted([*refused, *opened]) == paths and len(opened) > 90
    for path, cause in refused.items():
        assert len(cause) > 20
        if path.name not in DAMAGED:
            assert "Rows" not in (dataset := pydicom.dcmread(path, force=True)) or "PixelData" not in dataset
    assert "index" in refused[SHIPPED / "test_files/dicomdirtests/DICOMDIR"]
    assert "RT Plan" in refused[SHIPPED / "test_files/rtplan.dcm"]

    for path, source in opened.items():
        dataset = pydicom.dcmread(path, force=True)
        frame = source.frame_of[path]
        theirs = pixel_array(dataset, index=frame if int(dataset.get("NumberOfFrames") or 1) > 1 else 0)
        ours = source.scan.frames[frame].first_view()
        if dataset.PhotometricInterpretation == "PALETTE COLOR" or not np.ptp(ours):
            continue
        if ours.ndim < theirs.ndim:
            theirs = theirs[..., 0]
        # Equal order of brightness rules out a mirror, a negative and swapped colours.
        rising = ours.ravel()[np.argsort(theirs, axis=None)].astype(int)
        sign = -1 if dataset.PhotometricInterpretation == "MONOCHROME1" else 1
        assert (sign * np.diff(rising) >= 0).all(), path


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless])
def test_lossless_compression_gives_the_same_case(file, syntax):
    frames = np.stack([marked(np.uint16, 100, 3000 + n, (48, 64)) for n in range(3)])
    plain = scan_in(write(file, frames))
    dataset = dataset_of(frames)
    dataset.compress(syntax)
    assert scan_in(save(dataset, file)).content_hash == plain.content_hash


def test_lossless_jpeg_ls_gives_the_same_pixels():
    plain, packed = (SHIPPED / f"test_files/MR_small{ending}.dcm" for ending in ("", "_jpeg_ls_lossless"))
    assert scan_in(packed).content_hash == scan_in(plain).content_hash


def test_baseline_jpeg_is_decoded(file):
    save(with_jpeg(dataset_of(marked()), marked()), file)
    assert np.abs(view_of(file) - marked().astype(int)).max() <= 1


@pytest.mark.parametrize("implicit", [True, False])
def test_a_data_set_with_no_preamble_or_meta_information_opens(file, implicit):
    dataset = dataset_of(marked())
    del dataset.file_meta
    dataset.save_as(file, implicit_vr=implicit, little_endian=True)
    assert b"DICM" not in file.read_bytes()
    assert np.array_equal(view_of(file), marked())


def test_colour_planes_are_interleaved(file):
    planes = np.moveaxis(RED_CORNER, -1, 0).tobytes()
    write(file, RED_CORNER, colour=True, PlanarConfiguration=1, PixelData=planes)
    assert np.array_equal(view_of(file), RED_CORNER)


@pytest.mark.parametrize("syntax", [None, uid.RLELossless])
def test_every_ybr_frame_becomes_rgb_once(file, syntax):
    ybr = convert_color_space(np.stack([RED_CORNER] * 3), "RGB", "YBR_FULL")
    dataset = dataset_of(ybr, colour=True, PhotometricInterpretation="YBR_FULL")
    if syntax:
        dataset.compress(syntax, ybr)
    for frame in scan_in(save(dataset, file)).frames:
        assert np.abs(frame.first_view() - RED_CORNER.astype(int)).max() <= 2


@pytest.mark.parametrize("scale", [257, 1])
def test_a_palette_is_applied_whether_it_fills_16_bits_or_8(file, scale):
    dataset = dataset_of(marked(), PhotometricInterpretation="PALETTE COLOR")
    ramp = np.arange(256)
    for colour, entries in {"Red": ramp, "Green": 0 * ramp, "Blue": 255 - ramp}.items():
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        dataset.add_new(
            f"{colour}PaletteColorLookupTableData", "OW", (entries * scale).astype("<u2").tobytes()
        )
    assert corners(view_of(save(dataset, file)))[:3] == [[220, 0, 35], [120, 0, 135], [20, 0, 235]]


def test_a_film_keeps_its_order_and_its_representative_frame(file):
    frames = np.stack([marked(high=high) for high in (250, 100, 100, 200, 150)])
    scan = scan_in(write(file, frames, Modality="US"))
    assert [frame.pixels.max() for frame in scan.frames] == [250, 100, 100, 200, 150]
    assert scan.key_frame == 2
    assert scan_in(write(file, frames, Modality="XA", RepresentativeFrameNumber=4)).key_frame == 3


def test_the_header_holds_coded_terms_only(file):
    tags = {"Modality": "DX", "ImageLaterality": "L", "ViewPosition": "PA", "BurnedInAnnotation": "YES"}
    scan = scan_in(write(file, marked(), BodyPartExamined="HAND", **tags))
    assert scan.header == Header(modality="DX", body_part="HAND", laterality="L", view="PA", annotated=True)
    file.write_bytes(file.read_bytes().replace(b"HAND", b"Jo^B"))
    assert scan_in(file).header.body_part is None


@pytest.mark.parametrize(
    ("tags", "hounsfield"),
    [
        ({"Modality": "CT"}, True),
        ({"Modality": "CT", "ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, False),
        ({"Modality": "CT", "RescaleType": "MGML"}, False),
        ({"Modality": "MR"}, False),
    ],
)
def test_only_ct_slices_are_in_hounsfield_units(file, tags, hounsfield):
    write(file, marked(np.uint16), RescaleSlope=1, RescaleIntercept=-1024, **tags)
    assert scan_in(file).hounsfield is hounsfield


def region(delta_x, units_x=3):
    return item(
        PhysicalUnitsXDirection=units_x,
        PhysicalUnitsYDirection=3,
        PhysicalDeltaX=delta_x,
        PhysicalDeltaY=0.02,
    )


@pytest.mark.parametrize(
    ("tags", "spacing", "at_detector"),
    [
        ({"Modality": "CT", "PixelSpacing": [0.5, 0.25]}, (0.25, 0.5), False),
        ({"Modality": "DX", "ImagerPixelSpacing": [0.2, 0.2]}, (0.2, 0.2), True),
        ({"Modality": "CR", "PixelSpacing": [0.2, 0.2]}, (0.2, 0.2), True),
        ({"Modality": "DX", "ImagerPixelSpacing": [0.2, 0.2], "PixelSpacing": [0.2, 0.2]}, (0.2, 0.2), True),
        ({"Modality": "DX", "ImagerPixelSpacing": [0.2, 0.2], "PixelSpacing": [0.1, 0.1]}, (0.1, 0.1), False),
        ({"PixelSpacing": [0, 0]}, None, False),
        ({"SequenceOfUltrasoundRegions": [region(0.02)]}, (0.2, 0.2), False),
        ({"SequenceOfUltrasoundRegions": [region(0.02), region(0.004, units_x=4)]}, None, False),
    ],
)
def test_spacing_is_known_only_where_it_can_be_trusted(file, tags, spacing, at_detector):
    geometry = scan_in(write(file, marked(), **tags)).geometry
    assert (geometry.spacing, geometry.at_detector) == (spacing, at_detector)


@pytest.mark.parametrize(
    ("tags", "shape"), [({"PixelSpacing": [1, 0.5]}, (48, 32)), ({"PixelAspectRatio": [2, 3]}, (24, 48))]
)
def test_oblong_pixels_are_shown_square(file, tags, shape):
    view = view_of(write(file, marked(), **tags))
    assert view.shape == shape and corners(view) == [220, 120, 20, 20]


@pytest.mark.parametrize(
    "tags",
    [
        {"Rows": 60000, "Columns": 60000},
        {"NumberOfFrames": 2_000_000_000},
        {"Rows": 4000, "Columns": 4000, "NumberOfFrames": 9000},
        {"PixelSpacing": [1000, 0.001]},
    ],
)
def test_a_header_past_the_limits_is_refused(file, tags):
    assert "over the limit" in refusal_of(write(file, marked(), **tags)).replace("more than", "over")


@pytest.mark.parametrize(("syntax", "kind"), [(uid.JPEGBaseline8Bit, "JPEG"), (uid.JPEG2000, "JPEG2000")])
def test_compressed_pixels_of_another_size_are_refused_before_decoding(file, syntax, kind):
    save(with_jpeg(dataset_of(marked()), marked().T, syntax, kind), file)
    assert "24 × 32 but its header says 32 × 24" in refusal_of(file)


def test_a_deflated_file_is_measured_before_it_is_inflated(file, monkeypatch):
    dataset = dataset_of(marked(shape=(240, 320)))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    assert view_of(save(dataset, file)).shape == (240, 320)
    monkeypatch.setattr(dicom_file, "_MAX_INFLATED", 50_000)
    assert "inflates to more than" in refusal_of(file)


def test_video_is_refused_by_the_name_of_its_compression(file):
    assert "MPEG-4" in refusal_of(save(with_jpeg(dataset_of(marked()), marked(), uid.MPEG4HP41), file))


@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_cut_short_anywhere_is_refused(file, compressed):
    pixels = np.random.default_rng(0).integers(0, 256, (150, 150), np.uint8)
    dataset = dataset_of(pixels)
    whole = save(with_jpeg(dataset, pixels) if compressed else dataset, file).read_bytes()
    for length in [*range(0, 600, 13), len(whole) // 2, len(whole) - 20]:
        file.write_bytes(whole[:length])
        assert refusal_of(file)


def test_a_jpeg_stream_cut_short_inside_a_whole_file_is_refused(file):
    pixels = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    dataset = with_jpeg(dataset_of(pixels), pixels)
    dataset.PixelData = encapsulate([dataset.PixelData[20:2000]])
    assert "cut short" in refusal_of(save(dataset, file))
