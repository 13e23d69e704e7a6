"""Which test samples are found in the training data, and which are rightly not."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from sklearn.datasets import load_digits, load_sample_image

from validation.regression.leaks import image_copies, independence
from validation.regression.leaks.search import EXACT, RESAVED, RESPELT, find_leaks
from validation.schema.errors import InputError
from validation.schema.workload import SampleLayout, Workload
from validation.workflow.setup.model_questions import NO_QUESTIONS, groups_not_compared, with_questions


def leaks(folder, test, training, *separate_by):
    pd.DataFrame(test).to_csv(folder / "test.csv", index=False)
    pd.DataFrame(training).to_parquet(folder / "training.parquet")
    return find_leaks(folder / "test.csv", folder / "training.parquet", SampleLayout(), separate_by)


def test_rows_match_on_their_inputs_whatever_the_format_order_id_and_label(tmp_path):
    test = {
        "id": [1, 2, 3, 4, 5],
        "text": ["Große Risse", "a clean vial", "a dent", "no cap", "no cap"],
        "dose": [0.1234567891, 2, 3, np.nan, 5],
        "label": "bad",
    }
    training = {
        "Dose": np.float32([0.1234567891, 2, 3.001, np.nan]),
        "Text": ["  GROSSE\trisse", "a clean vial", "a dent", "no cap"],
        "id": [5, 4, 3, 2],
        "label": "good",
    }
    searched = leaks(tmp_path, test, training)
    assert searched.rows == {EXACT: [1, 3], RESPELT: [0]} and searched.places[EXACT] == "lines 3, 5"


@pytest.mark.parametrize("name", ["sample_id", "Review ID", "reviewId", "uuid"])
def test_an_id_under_another_name_hides_no_copy(tmp_path, name):
    assert leaks(tmp_path, {name: [1, 2], "text": ["a", "b"]}, {name: [3, 4], "text": ["b", "c"]}).leaked == [
        1
    ]


def test_a_code_that_samples_share_is_an_input(tmp_path):
    assert leaks(tmp_path, {"line_id": [1, 1], "x": [5, 6]}, {"line_id": [2, 1], "x": [5, 6]}).leaked == [1]


def test_the_images_behind_a_table_of_paths_are_compared(tmp_path):
    random = np.random.default_rng(0)
    for name in "abcde":
        pixels = np.kron(random.uniform(0, 255, (8, 8)), np.ones((8, 8)))
        Image.fromarray(np.uint8(pixels)).save(tmp_path / f"{name}.png")
    Image.open(tmp_path / "a.png").save(tmp_path / "copy.png")
    Image.open(tmp_path / "c.png").resize((96, 96)).save(tmp_path / "resized.jpg")
    test = {"file": ["a.png", "b.png", "c.png", "d.png"]}
    searched = leaks(tmp_path, test, {"file": ["e.png", "copy.png", "resized.jpg"]})
    assert (searched.rows[EXACT], searched.rows[RESAVED], searched.leaked) == ([0], [2], [0, 2])
    with pytest.raises(InputError, match="'file' names no image that is on this machine"):
        leaks(tmp_path, test, {"file": ["elsewhere.png"]})


def test_large_whole_numbers_that_differ_are_no_copies(tmp_path):
    assert leaks(tmp_path, {"code": [123456789, 5]}, {"code": [123456790, 5.0]}).leaked == [1]


def test_a_shared_patient_leaks_and_an_unnamed_one_cannot_pass(tmp_path):
    test = {"x": [1, 2, 3, 4], "patient": ["P1", "p2 ", "P3", "P4"]}
    searched = leaks(tmp_path, test, {"x": [4, 6], "patient": ["P9", "P2"]}, "patient")
    assert searched.rows == {EXACT: [3], "The same patient": [1]}
    leaks(tmp_path, test, {"x": [5, 6], "patient": ["P9", None]}, "patient")
    args = {"data": "test.csv", "training": "training.parquet", "layout": {}, "separate_by": ["patient"]}
    result = independence.judge({"leaked_share": 0}, independence.read(args, tmp_path.joinpath), {})
    assert result.verdict == "inconclusive" and "'patient' is empty in 1 row" in result.detail


def test_training_data_that_cannot_be_compared_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no column 'y'"):
        leaks(tmp_path, {"x": [1], "y": [2]}, {"x": [1], "z": [2]})
    with pytest.raises(InputError, match="'many' in 'x'"):
        leaks(tmp_path, {"x": [1, 2]}, {"x": ["1", "many"]})
    with pytest.raises(InputError, match="The test data is a table"):
        find_leaks(tmp_path / "test.csv", tmp_path, SampleLayout())


def test_arrays_match_in_any_type(tmp_path):
    values = np.random.default_rng(0).normal(size=(50, 8))
    np.savez(tmp_path / "test", inputs=values[:20], labels=np.zeros(20))
    np.savez(tmp_path / "training", inputs=values[17:].astype(np.float32))
    assert find_leaks(tmp_path / "test.npz", tmp_path / "training.npz", SampleLayout()).leaked == [17, 18, 19]


def saved_again(image, scale=1.0, quality=75):
    image.resize([round(side * scale) for side in image.size]).save(
        file := io.BytesIO(), "JPEG", quality=quality
    )
    return Image.open(file)


def photographs():
    """Tiles that do not overlap, many of them of plain sky or a dark background."""
    whole = [Image.fromarray(load_sample_image(name)) for name in ("china.jpg", "flower.jpg")]
    corners = [(x, y) for x in range(0, 577, 64) for y in range(0, 364, 64)]
    tiles = [image.crop((x, y, x + 64, y + 64)) for image in whole for x, y in corners]
    return [tiles[at] for at in np.random.default_rng(0).permutation(len(tiles))]


def tablets(count, seed, noise=5):
    """From a fixed camera: the same tablet in nearly the same place, with sensor noise."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        image, (x, y) = Image.new("L", (64, 64), 30), random.integers(12, 15, 2)
        ImageDraw.Draw(image).ellipse((x, y, x + 36, y + 36), 200)
        yield Image.fromarray(np.uint8(np.asarray(image) + random.normal(0, noise, (64, 64)))).convert("RGB")


def test_a_folder_of_images_with_copies_and_a_damaged_file(tmp_path):
    tiles = [tile for tile in photographs() if np.asarray(tile.convert("L")).std() > 10]
    for folder in ("test/a", "training"):
        (tmp_path / folder).mkdir(parents=True)
    for at, tile in enumerate(tiles):
        tile.save(tmp_path / ("test/a" if at < 30 else "training") / f"{at:02}.png")
    tiles[0].save(tmp_path / "training/exact.png")
    tiles[1].save(tmp_path / "training/other format.bmp")
    saved_again(tiles[2], 0.5).save(tmp_path / "training/small.png")
    saved_again(tiles[3], 3, quality=50).save(tmp_path / "training/large.png")
    searched = find_leaks(tmp_path / "test", tmp_path / "training", SampleLayout())
    assert searched.rows == {EXACT: [0], RESAVED: [1, 2, 3]} and searched.files[0] == "a/00.png"
    (tmp_path / "training/cut.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=r"cut\.png cannot be read"):
        find_leaks(tmp_path / "test", tmp_path / "training", SampleLayout())


def copied(test, training):
    return image_copies.copied(len(test), test.__getitem__, training)


def test_images_that_only_look_alike_are_no_copies_and_hide_none():
    test = list(tablets(60, 0))
    assert not copied(test, tablets(200, 1)).any()
    assert np.flatnonzero(copied(test, [saved_again(test[7], 0.75), *tablets(20, 2)])).tolist() == [7]
    digits = [Image.fromarray(np.uint8(image * 15)).convert("RGB") for image in load_digits().images[:900]]
    assert not copied(digits[::5], (d for at, d in enumerate(digits) if at % 5)).any()


def test_a_patient_column_that_training_lacks_is_named(tmp_path):
    (test := tmp_path / "test.csv").write_text("x,Patient,lot,label\n1,a,k,0\n")
    (training := tmp_path / "train.csv").write_text("x,lot,label\n2,m,1\n")
    stated = Workload(model={"entry": "m.py:load"}, data=str(test), training=str(training), inputs=["x"])
    workload = with_questions(stated, NO_QUESTIONS)
    assert (workload.separate_by, groups_not_compared(workload, NO_QUESTIONS)) == (("lot",), ["Patient"])
