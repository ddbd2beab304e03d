"""The word-to-image relation: Eq. 7 to 9."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from dcmrm.arrays import Doubles, Floats
from dcmrm.profile import Metric

# Keeps Eq. 9's product from wiping out every word that a caption leaves unsaid.
TEXT_FLOOR = 0.5


def distances(photos: Doubles | Floats, others: Doubles | Floats, metric: Metric) -> Floats:
    """d of Eq. 7 between (n, d) and (m, d). For `cosine` both must be `unit`."""
    if metric == "l1":
        return np.asarray(cdist(photos, others, "cityblock"), np.float32)
    return np.maximum(1 - (photos @ others.T).astype(np.float32), 0)


def image_similarity(distance: Floats, sigma: float) -> Floats:
    """S_IIR of Eq. 7. Its floor keeps logarithms finite and products clear of subnormal numbers."""
    return np.asarray(np.exp(np.maximum(distance / -sigma, -30)), np.float32)


def exemplar_similarity(similarity: Floats, alpha: Floats | csr_array) -> Floats:
    """S(I, R_v) (Eq. 7) as (n, words), from S_IIR (n, m) and each exemplar's weight (m, words)."""
    return np.asarray(similarity @ alpha, np.float32)


def fit_alpha(similarity: Floats, targets: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The α (m, words) under which Eq. 7 best predicts `targets`: kernel ridge regression.

    Also returns what each exemplar's similarity to itself must count as, in place of 1, for Eq. 7 to give
    what it would have given had that exemplar been left out of the fit. Overwrites `similarity` (m, m).
    """
    similarity[np.diag_indices_from(similarity)] = 1 + noise
    factor, _ = lapack.spotrf(similarity.T, lower=True, overwrite_a=True)
    alpha, _ = lapack.spotrs(factor, targets, lower=True)
    inverse, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    return alpha, 1 + noise - 1 / np.einsum("ij,ij->j", inverse, inverse)


def term_weights(frequency: Doubles, photos_with_word: Doubles, total: int) -> Doubles:
    """β of Eq. 8: tf-idf, squeezed below 1 so that repeating a word cannot outweigh the picture."""
    tf_idf = frequency * np.log1p(max(total, 1) / np.maximum(photos_with_word, 1))
    return np.asarray(tf_idf / (1 + tf_idf))


def text_relatedness(beta: csr_array, correlation: csr_array) -> Floats:
    """S(W, v) (Eq. 8) as (n, V), from β (n, V) and S_WWR (V, V) without its diagonal of ones."""
    return np.asarray((beta + beta @ correlation).toarray(), np.float32)


def with_text(probabilities: Floats, relatedness: Floats, eta: float) -> Floats:
    """S_WIR (Eq. 9): the picture's odds times the text's relatedness to the power η2. No text changes nothing."""
    raised = probabilities * (1 + relatedness / TEXT_FLOOR) ** eta
    return np.asarray(raised / (raised + (1 - probabilities)), np.float32)
