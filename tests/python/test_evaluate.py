import numpy as np
import pytest
import tegula

# TensorFlow Lite gives the golden picture class 6.
TRUTH = [6, 6, 6, 0]


@pytest.fixture
def pictures(demo):
    return np.repeat(demo.input, 4, axis=0)


def test_every_form_of_data_gives_the_same(demo, pictures, tmp_path):
    np.savez(tmp_path / "d.npz", x=pictures, y=TRUTH)
    labels = demo.path.with_name("labels.txt")
    names = labels.read_text().splitlines()
    for data in (
        tmp_path / "d.npz",
        (pictures, TRUTH),
        (list(pictures), np.eye(10)[TRUTH]),
        ({0: pictures}, [names[i] for i in TRUTH]),
        zip(pictures, TRUTH, strict=True),
        [[pictures[:3], np.array(TRUTH[:3])], [pictures[3:], np.array(TRUTH[3:])]],
    ):
        report = tegula.evaluate(demo.path, data, labels=labels, backends=["npu"])
        assert (report["samples"], report["top1"]) == (4, 0.75)


def test_against_needs_no_classes(demo, pictures):
    report = tegula.evaluate(demo.path.read_bytes(), pictures, against=demo.path, backends=["npu"])
    assert (report["samples"], report["agreement"], report["error"]) == (4, 1, 0)


def test_bad_data_is_refused(demo, pictures):
    for data, message in (
        (pictures, "nothing gives its true class"),
        ((pictures, TRUTH[1:]), "3 classes, but there are 4 samples"),
        ((pictures, np.ones((4, 10))), "exactly one class"),
        ([], "no sample"),
    ):
        with pytest.raises(tegula.Error, match=message):
            tegula.evaluate(demo.path, data)
