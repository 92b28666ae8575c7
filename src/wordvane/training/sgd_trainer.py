"""The procedure shared by all SGD methods: initialize, run the epochs and postprocess."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from wordvane.cooccurrence.csr_blocks import CsrRows
from wordvane.corpus.corpus import Corpus
from wordvane.training.config import SgdConfig
from wordvane.training.finetuning import FineTuner
from wordvane.training.job import TrainingJob
from wordvane.training.postprocessing import fit_postprocessor
from wordvane.training.sgd.checkpoint import Checkpoint, compute_checksum
from wordvane.training.sgd.epochs import make_divergence_error, run_epochs
from wordvane.training.sgd.model import WARMUP_EPOCH, SgdModel
from wordvane.utils.arrays import as_readonly
from wordvane.vectors.vectors import Vectors

# Increment when the order or meaning of the saved tables changes, to reject older checkpoints.
_CHECKPOINT_VERSION = 3
_CHECKSUM_CHUNK_TOKENS = 1 << 20


def train_sgd_model[C: SgdConfig](
    create_model: Callable[[TrainingJob[C]], SgdModel[SgdConfig]], job: TrainingJob[C]
) -> Vectors:
    """Train the model that `create_model` builds for the job and return its vectors."""
    # These two read `job.source`, which `create_model` may release.
    checkpoint = None
    if job.checkpoint_path:
        checkpoint = Checkpoint(path=job.checkpoint_path, identity=_get_run_identity(job))
    fine_tuner = None if job.pretrained is None else FineTuner(job, job.pretrained)

    model = create_model(job)
    model.initialize_weights()
    if fine_tuner:
        fine_tuner.initialize_model(model)

    def build_vectors(losses: list[float], *, is_final: bool = False) -> Vectors:
        vocabulary, matrix = job.vocabulary, model.build_matrix()
        if not np.isfinite([matrix.min(), matrix.max()]).all():
            raise make_divergence_error(job.config, len(losses) - 1, np.inf)
        thread_count = job.executor.get_local_executor().thread_count
        postprocessor = fit_postprocessor(matrix, job.config, thread_count)
        postprocessor.transform_in_place(matrix)
        subwords = model.build_subwords(postprocessor, is_final=is_final)
        if fine_tuner:
            vocabulary, matrix, subwords = fine_tuner.merge_with_pretrained(matrix, subwords)
        metadata = job.metadata | {"losses": losses}
        return Vectors(vocabulary, as_readonly(matrix), subwords=subwords, metadata=metadata)

    losses = run_epochs(
        model,
        first_epoch=WARMUP_EPOCH if fine_tuner else 0,
        checkpoint=checkpoint,
        callback=job.callback,
        build_vectors=build_vectors,
    )
    return build_vectors(losses, is_final=True)


def _get_run_identity(job: TrainingJob[SgdConfig]) -> dict[str, object]:
    """Return everything that determines the result. The keys are stored in checkpoint files."""
    source, pretrained = job.source, job.pretrained
    checksums = [compute_checksum(job.vocabulary.packed)]
    if isinstance(source, Corpus):
        checksums.append(compute_checksum(source.iter_id_chunks(_CHECKSUM_CHUNK_TOKENS)))
    else:
        indices = (CsrRows.from_block(block).indices for block in source.blocks)
        counts = (CsrRows.from_block(block).data.astype(np.int64) for block in source.blocks)
        checksums += [compute_checksum(indices), compute_checksum(counts)]
    pretrained_checksum = None
    if pretrained is not None:
        pretrained_checksum = compute_checksum([*pretrained.vocabulary.packed, pretrained.matrix])
    return {
        "version": _CHECKPOINT_VERSION,
        "method": job.metadata["method"],
        **asdict(job.config),
        "text": checksums,
        "start": pretrained_checksum,
        "freeze": job.freeze,
    }
