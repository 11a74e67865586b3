import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics.pairwise import cosine_similarity

from evensplit.links.embeddings.near_vectors import link_embeddings
from evensplit.links.forest import group_numbers


def noisy_copies(n_originals=1200, width=48):
    generator = np.random.default_rng(0)
    originals = generator.normal(size=(n_originals, width))
    noise = generator.normal(size=originals.shape) * generator.uniform(0, 0.7, (n_originals, 1))
    return np.concatenate([originals, 3 * (originals + noise), originals[:20]])


def groups_of(vectors, *arguments, **options):
    pairs = link_embeddings(vectors, *arguments, **options)
    return group_numbers(pairs.first, pairs.second, len(vectors))


@pytest.mark.parametrize("similarity", [0.5, 0.95])
def test_small_data_is_exact(similarity):
    vectors = noisy_copies()
    cosines = cosine_similarity(vectors)
    first, second, found = link_embeddings(vectors, similarity)
    assert found == pytest.approx(cosines[first, second], abs=1e-6)
    expected = connected_components(cosines >= similarity)[1]
    assert np.array_equal(group_numbers(first, second, len(vectors)), expected)


@pytest.mark.parametrize("similarity", [0.85, 0.95])
def test_the_index_finds_nearly_all_pairs_and_no_others_in_any_order(similarity):
    vectors = noisy_copies()
    is_near = cosine_similarity(vectors) >= similarity
    first, second, _ = link_embeddings(vectors, similarity, most_exact=0)
    assert is_near[first, second].all()
    groups = group_numbers(first, second, len(vectors))
    one, other = np.nonzero(np.triu(is_near, 1))
    assert np.mean(groups[one] == groups[other]) >= 0.99

    order = np.random.default_rng(1).permutation(len(vectors))
    first, second, _ = link_embeddings(vectors[order], similarity, most_exact=0)
    assert np.array_equal(group_numbers(order[first], order[second], len(vectors)), groups)


def test_the_index_keeps_a_dense_cluster_whole():
    vectors = 1 + np.random.default_rng(0).normal(0, 0.05, (3000, 16))
    assert not groups_of(vectors, most_exact=0).any()


def test_vectors_without_a_direction_link_nothing():
    vectors = np.repeat([[0, 0], [np.nan, 1], [np.inf, 1], [1e-200, 1e-200], [1e200, 1e200]], 2, 0)
    assert groups_of(vectors).tolist() == [0, 1, 2, 3, 4, 5, 6, 6, 6, 6]


def test_a_similarity_of_one_links_multiples():
    vectors = np.random.default_rng(0).normal(size=(50, 300)).astype(np.float32)
    assert groups_of(np.concatenate([vectors, vectors * 0.3]), 1).tolist() == [*range(50)] * 2
