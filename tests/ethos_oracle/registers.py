"""Turns a stream's commands back into operations of Vela's low-level API."""

import numpy as np
from ethosu.vela import api
from ethosu.vela.ethos_u55_regs.ethos_u55_regs import cmd0, cmd1, elementwise_mode, pooling_mode

PAYLOAD_HEADER_WORDS = 8
TYPES = {(each.size_in_bytes() // 2, each.is_signed()): each for each in api.NpuDataType}


def commands_in(payload):
    return np.frombuffer(payload, "<u4")[PAYLOAD_HEADER_WORDS:].tolist()


def starts_in(commands):
    """For each operation: its command, its parameter, its waits and the registers at that time."""
    registers, waits, words = {}, {}, iter(commands)
    for word in words:
        code, value = word & 0x3FF, word >> 16
        name = (cmd1 if word & 0x4000 else cmd0)(code).name
        if name.startswith("NPU_SET_"):
            registers[name[8:]] = value << 32 | next(words) if word & 0x4000 else value
        elif name.endswith("_WAIT"):
            waits[name] = value
        elif name != "NPU_OP_STOP":
            yield name[7:], value, waits, dict(registers)
            waits = {}


def signed(value, bits=16):
    return value - (value >> (bits - 1) << bits)


def feature_map(r, name, shape):
    precision = r[f"{name}_PRECISION"]
    result = api.NpuFeatureMap()
    result.shape = api.NpuShape3D(*shape)
    result.data_type = TYPES[precision >> (1 if name == "OFM" else 2) & 3, bool(precision & 1)]
    result.layout = api.NpuLayout.NHCWB16 if precision & 64 else api.NpuLayout.NHWC
    result.quantization = api.NpuQuantization(1.0, signed(r[f"{name}_ZERO_POINT"]))
    if f"{name}_REGION" in r:
        result.region = r[f"{name}_REGION"]
        sizes = (r[f"{name}_{size}_M1"] + 1 for size in ("HEIGHT0", "HEIGHT1", "WIDTH0"))
        result.tiles = api.NpuTileBox(*sizes, [r[f"{name}_BASE{i}"] for i in range(4)])
        result.strides = api.NpuShape3D(*(signed(r[f"{name}_STRIDE_{axis}"], 48) for axis in "YXC"))
    return result


def set_window(op, r):
    bits = r["KERNEL_STRIDE"]
    strides = [1 + (bits >> i & 1) + 2 * (bits >> (6 + 3 * i) & 7) for i in (0, 1)]
    dilations = [1 + (bits >> (3 + i) & 1) for i in (0, 1)]
    spans = r["KERNEL_WIDTH_M1"], r["KERNEL_HEIGHT_M1"]
    taps = (span // dilation + 1 for span, dilation in zip(spans, dilations, strict=True))
    op.kernel = api.NpuKernel(*taps, *strides, *dilations)
    op.padding = pad = api.NpuPadding(
        *(r[f"IFM_PAD_{side}"] for side in ("TOP", "LEFT", "BOTTOM", "RIGHT"))
    )
    op.block_traversal = list(api.NpuBlockTraversal)[bits >> 2 & 1]
    op.ifm_upscale = list(api.NpuResamplingMode)[r["IFM_UPSCALE"]]
    height = r["OFM_HEIGHT_M1"] * strides[1] + spans[1] + 1 - pad.top - pad.bottom
    width = r["OFM_WIDTH_M1"] * strides[0] + spans[0] + 1 - pad.left - pad.right
    factor = 2 if r["IFM_UPSCALE"] else 1
    op.ifm = feature_map(
        r, "IFM", (-(-height // factor), -(-width // factor), r["IFM_DEPTH_M1"] + 1)
    )


def set_operands(op, r, shape):
    op.ifm = feature_map(r, "IFM", shape)
    if op.sub_op_type.name in ("ABS", "LRELU", "CLZ"):
        return
    bits = r["IFM2_BROADCAST"]
    op.reversed_operands = bool(bits & 64)
    op.ifm2 = feature_map(r, "IFM2", (1 if bits >> i & 1 else shape[i] for i in range(3)))
    if bits & 128:
        scalar = signed(r["IFM2_SCALAR"]) if op.ifm2.data_type.is_signed() else r["IFM2_SCALAR"]
        op.ifm2_scalar = scalar - op.ifm2.quantization.zero_point


def ranges(r, name):
    return [
        api.NpuAddressRange(r[f"{name}_REGION"], r[f"{own}_BASE"], r[f"{own}_LENGTH"])
        for own in (name, f"{name}1")
        if r.get(f"{own}_LENGTH")
    ]


def operation_of(command, parameter, r):
    if command == "DMA_START":
        ends = ((r[f"DMA0_{end}_REGION"], r[f"DMA0_{end}"]) for end in ("SRC", "DST"))
        return api.NpuDmaOperation(*(api.NpuAddressRange(*end, r["DMA0_LEN"]) for end in ends))
    shape = [r[f"OFM_{axis}_M1"] + 1 for axis in ("HEIGHT", "WIDTH", "DEPTH")]
    if command == "ELEMENTWISE":
        op = api.NpuElementWiseOperation(api.NpuElementWiseOp[elementwise_mode(parameter).name])
        set_operands(op, r, shape)
    elif command == "POOL":
        op = api.NpuPoolingOperation(api.NpuPoolingOp[pooling_mode(parameter).name])
        set_window(op, r)
    else:
        op = api.NpuConv2DOperation() if command == "CONV" else api.NpuConvDepthWiseOperation()
        op.weights, op.biases = ranges(r, "WEIGHT"), ranges(r, "SCALE")
        set_window(op, r)
    op.ofm = feature_map(r, "OFM", shape)
    op.block_config = api.NpuShape3D(
        *(r[f"OFM_BLK_{axis}_M1"] + 1 for axis in ("HEIGHT", "WIDTH", "DEPTH"))
    )
    op.rounding_mode = list(api.NpuRoundingMode)[r["OFM_PRECISION"] >> 14]
    function = {0: "NONE_OR_RELU", 3: "TANH", 4: "SIGMOID"}.get(r["ACTIVATION"], "TABLE_LOOKUP")
    op.activation = api.NpuActivation(api.NpuActivationOp[function])
    op.activation.lookup_table_index = r["ACTIVATION"] & 7
    op.activation.min, op.activation.max = (
        signed(r[f"ACTIVATION_{end}"]) - op.ofm.quantization.zero_point for end in ("MIN", "MAX")
    )
    return op
