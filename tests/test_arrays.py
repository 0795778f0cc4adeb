import jax
import numpy as np
import pytest

from jaxmarl.arrays import permutations

KEY = jax.random.key(0)


@pytest.mark.parametrize("size", [1, 5, 2**14, 2**14 + 1])
def test_a_permutation_holds_each_place_once(size):
    np.testing.assert_array_equal(np.sort(permutations(KEY, 2, size)), np.tile(np.arange(size), (2, 1)))


def test_every_order_is_equally_likely():
    _, counts = np.unique(permutations(KEY, 24_000, 4), axis=0, return_counts=True)
    assert len(counts) == 24
    np.testing.assert_allclose(counts, 1000, atol=125)  # four standard deviations
