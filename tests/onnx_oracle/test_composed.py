import dynamic_cases
import pytest
from builder import assert_close
from composed_cases import CASES, built, expected_of
from edge_values import on_each_backend


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("op", CASES)
def test_an_operator_matches_its_oracle(op, seed):
    model, inputs = built(op, seed)
    expected = expected_of(op, model, inputs)
    needs_host = CASES[op].__module__ == dynamic_cases.__name__
    for results in on_each_backend(model.SerializeToString(), inputs, needs_host):
        assert_close(results, expected)
