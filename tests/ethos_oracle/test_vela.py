"""tegula's emulator on Vela's programs, and tegula's programs beside Vela's low-level API."""

import numpy as np
import pytest
from ethosu import mlw_codec
from ethosu.vela import api
from registers import commands_in, operation_of, starts_in
from vela_files import BUILD, CHIPS, INTEGER_MODELS, MODELS, output_of, programs_in, tegula, vela

needs_models = pytest.mark.skipif(not MODELS.exists(), reason="the real models are not here")
# The API works these out from real scales, which a stream no longer has. The goldens check them.
SCALING = {"OFM_SCALE", "OPA_SCALE", "OPB_SCALE"}
BITS_BESIDE_SCALING = {"IFM_PRECISION": 0xFF, "OFM_PRECISION": ~0x100}


def steps_from_goldens(model, name, folder):
    steps = []
    for case in (MODELS / name).glob("case*"):
        inputs = [word for path in sorted(case.glob("input_*.npy")) for word in ("-i", path)]
        tegula("run", model, *inputs, "-o", folder)
        for path in case.glob("output_*.npy"):
            steps.append(np.abs(np.load(folder / path.name).astype(float) - np.load(path)).max())
    return max(steps)


@needs_models
@pytest.mark.parametrize("goal", ["Performance", "Size"])
@pytest.mark.parametrize("chip", [CHIPS[0], CHIPS[2], CHIPS[3], CHIPS[5]])
@pytest.mark.parametrize("name", INTEGER_MODELS)
def test_what_vela_compiles_gives_the_goldens(name, chip, goal, tmp_path):
    model = vela(MODELS / name / "model.tflite", chip, tmp_path, "--optimise", goal)
    assert steps_from_goldens(model, name, tmp_path) == (1 if name == "mnist_lstm" else 0)


@needs_models
def test_velas_lstm_rounds_as_tflite_micro_does(tmp_path):
    source = MODELS / "mnist_lstm" / "model.tflite"
    compiled = vela(source, CHIPS[2], tmp_path)
    for case in source.parent.glob("case*"):
        tegula("run", compiled, "-i", case / "input_0.npy", "-o", tmp_path / "npu")
        tegula("run", source, "--numerics", "tflm", "-i", case / "input_0.npy", "-o", tmp_path)
        assert (tmp_path / "npu" / "output_0.npy").read_bytes() == (
            tmp_path / "output_0.npy"
        ).read_bytes()


def expect_as_the_api_writes(payload, chip):
    own = list(starts_in(commands_in(payload)))
    operations = [operation_of(command, mode, registers) for command, mode, _, registers in own]
    accelerator = api.NpuAccelerator[chip.replace("-", "_").title()]
    commands = api.npu_generate_register_command_stream(operations, accelerator)
    expected = api.npu_create_driver_payload(commands, accelerator)
    assert payload[:28] == expected[:28]

    def comparable(start):
        *rest, registers = start
        kept = registers.keys() - SCALING
        return *rest, {name: registers[name] & BITS_BESIDE_SCALING.get(name, -1) for name in kept}

    stricter = 0
    for index, (ours, theirs) in enumerate(zip(own, starts_in(commands), strict=True)):
        ours, theirs = comparable(ours), comparable(theirs)
        assert ours[:3] == theirs[:3], index
        # Between different views of a buffer the API misses some overlaps, so tegula may wait more.
        if index > 0 and ours[3].get("BLOCKDEP", 0) < theirs[3].get("BLOCKDEP", 0):
            stricter += ours[0] != "DMA_START"
            theirs[3]["BLOCKDEP"] = ours[3]["BLOCKDEP"]
        assert ours[3] == theirs[3], (index, ours[0])
    return stricter, len(own)


@needs_models
@pytest.mark.parametrize("chip", [CHIPS[0], CHIPS[2], CHIPS[5]])
@pytest.mark.parametrize("name", INTEGER_MODELS)
def test_an_export_gives_the_goldens_with_the_registers_of_the_api(name, chip, tmp_path):
    exported = tmp_path / "model.tflite"
    tegula("export", MODELS / name / "model.tflite", "--target", chip, "-o", exported)
    assert steps_from_goldens(exported, name, tmp_path) == 0
    for payload, _ in programs_in(exported):
        expect_as_the_api_writes(payload, chip)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    output_of(BUILD / "bin" / "tegula_ethos_samples", folder)
    return folder


@pytest.mark.parametrize("chip", CHIPS)
def test_random_graphs_get_the_registers_of_the_api(samples, chip):
    paths = sorted(samples.glob(f"{chip}.*.payload"))
    assert len(paths) > 30
    counts = [expect_as_the_api_writes(path.read_bytes(), chip) for path in paths]
    stricter, operations = np.sum(counts, axis=0)
    print(f"{stricter} of {operations} operations have a stricter dependency")
    assert stricter < operations / 200


def test_velas_decoder_reads_back_every_weight(samples):
    paths = list(samples.glob("*.weights"))
    assert paths
    for path in paths:
        decoded = mlw_codec.decode(bytearray(path.with_suffix(".encoded").read_bytes()))
        assert decoded == np.fromfile(path, np.int16).tolist(), path
