"""Which oracle answers for which operator and kind."""

import families  # noqa: F401  (It fills GENERATORS.)
from case import GENERATORS

# The reference resolvers leave these out, and each has only one kernel.
WITHOUT_REFERENCE_KERNEL = {"CEIL", "CUMSUM", "ELU", "RFFT2D", "ROUND"}
# Its reference kernel leaves out the last channel of each window, unlike the one that people run.
WITHOUT_REFERENCE_KERNEL.add("LOCAL_RESPONSE_NORMALIZATION")
# TensorFlow Lite 2.19 refuses these.
NOT_IN_TFLITE = {("DIV", "int8"), ("GELU", "int16"), ("SQRT", "int8"), ("SQRT", "int16")}
# Its reference kernel reads int8 as uint8. LiteRT's is the same kernel with that mended.
BROKEN_IN_TFLITE = {("SUM", "int8")}

IN_TFLM = {
    "float32": """CEIL COS CUMSUM FLOOR FLOOR_DIV FLOOR_MOD L2_POOL_2D LOG NEG ROUND SIN SQRT SQUARE
        ADD_N EXP ZEROS_LIKE""",
    "float32 int8": """ARG_MAX ARG_MIN BATCH_TO_SPACE_ND DEPTH_TO_SPACE ELU GATHER GATHER_ND
        HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX MIRROR_PAD PRELU REDUCE_MAX REDUCE_MIN
        RESIZE_BILINEAR SHAPE SPACE_TO_BATCH_ND SPACE_TO_DEPTH SVDF UNIDIRECTIONAL_SEQUENCE_LSTM""",
    "float32 int8 int16": """ABS AVERAGE_POOL_2D BATCH_MATMUL EXPAND_DIMS LEAKY_RELU MAX_POOL_2D
        MEAN RELU RELU6 RESIZE_NEAREST_NEIGHBOR RSQRT SELECT_V2 SUM TRANSPOSE TRANSPOSE_CONV""",
    "float32 int8 int16 int32": "ASSIGN_VARIABLE MUL PAD PADV2 SPLIT SPLIT_V UNPACK",
    "float32 int8 int16 int32 bool": "CAST SLICE STRIDED_SLICE",
    "float32 int8 int16 int32 int64": "MAXIMUM MINIMUM PACK",
    "float32 int8 int16 int32 int64 bool": "BROADCAST_TO CONCATENATION RESHAPE REVERSE_V2 SQUEEZE",
    "float32 int8 int16 int16_pot": "LOGISTIC TANH",
    "float32 int8 int16 int16_pot int32": "ADD SUB",
    "float32 int8 int16 int8_to_int16": "SOFTMAX",
    "float32 int8 int16 int4": "DEPTHWISE_CONV_2D",
    "float32 int8 int16 int16_bias32 int4": "CONV_2D FULLY_CONNECTED",
    "float32 int8 int32": "DIV FILL SQUARED_DIFFERENCE",
    "float32 int8 int32 int64": "GREATER GREATER_EQUAL LESS LESS_EQUAL",
    "float32 int8 int32 int64 bool": "EQUAL NOT_EQUAL",
    "float32 int8 hybrid": "EMBEDDING_LOOKUP",
    "float32 int8 uint8 int16 int32": "QUANTIZE",
    "int8 uint8 int16": "DEQUANTIZE",
    "bool": "LOGICAL_AND LOGICAL_NOT LOGICAL_OR REDUCE_ALL",
}

COVERED = {
    "tflite": sorted(GENERATORS.keys() - NOT_IN_TFLITE),
    "litert": sorted(GENERATORS),
    "tflm": sorted(
        (operator, kind)
        for kinds, operators in IN_TFLM.items()
        for operator in operators.split()
        for kind in kinds.split()
    ),
}
