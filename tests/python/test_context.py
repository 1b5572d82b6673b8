import numpy as np
import pytest
import tegula
from numpy.testing import assert_array_equal
from packages import DATA


def test_device_buffers(demo):
    model = tegula.Model(demo.path, ["npu"])
    context = tegula.Context(model)
    picture = tegula.Buffer(model.device, 784, cached=True)
    assert picture.device_address > 0 and not picture.array.any()
    picture.array[:] = demo.input.view(np.uint8).ravel()
    context.bind_input("picture", picture)
    with pytest.raises(tegula.Error, match="not flushed"):
        context.run()
    picture.flush()
    context.run(profile=True)
    assert_array_equal(context.read(-1), demo.output)
    assert context.profile()["total"]["running_cycles"] > 0


def test_batches_and_chains(demo):
    model = tegula.Model(demo.path)
    context = tegula.Context(model, max_batch=2)
    context.write(0, demo.input.repeat(2, 0))
    context.run()
    assert_array_equal(context.read(0), demo.output.repeat(2, 0))
    with pytest.raises(tegula.ArgumentError, match=r"\(10 bytes\), but input 0"):
        tegula.Context(model).chain("picture", context, 0)


def test_a_chain_refuses_bytes_that_would_change_their_meaning():
    def context_of(name):
        return tegula.Context(tegula.Model(DATA / "awkward" / f"{name}.tflite"))

    first, second = context_of("halves_to_quarters"), context_of("quarters_shifted")
    for consumer, producer, message in [
        ("halves_to_quarters", first, r"scale 0\.25 and zero point 0, but .* scale 0\.5"),
        ("quarters_shifted", second, r"zero point 3, but .* zero point 0"),
        ("turning", context_of("turning"), r"1x3x2, but .* 1x2x3"),
    ]:
        with pytest.raises(tegula.ArgumentError, match=message):
            context_of(consumer).chain(0, producer, 0)
    second.chain(0, first, 0)
    first.write(0, [1, 2, 3, 4])
    first.run()
    second.run()
    assert_array_equal(second.read(0), [5, 7, 9, 11])


def test_memory_is_known_before_loading(demo):
    device = tegula.add_npu("npu1")
    needed = tegula.memory_needed(demo.path, backends=["npu"])
    model = tegula.Model(demo.path, device=device)
    assert tegula.devices()[device].bytes_in_use == needed.model_device_bytes > 0
    del model
    assert tegula.devices()[device].bytes_in_use == 0
