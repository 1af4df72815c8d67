"""Cut and model somas."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES, NeuronFiles
from neuromorph.pipeline.soma.soma_clusters import SOMA_CLUSTERS
from neuromorph.pipeline.soma.soma_network import SOMA_NETWORK
from neuromorph.pipeline.soma.soma_tests import SOMA_TESTS
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.standalone.command import Done, existing, files_of, given_surfaces, run_command


def cut_files(
    paths: Sequence[Path], out: Path, parameters: Parameters, scheduler: str | None
) -> Done:
    """Each path is a neuron's file, or a folder of them."""
    results = OutputFolder(out, "soma cut")
    meshes, files = given_surfaces(paths, {*results.earlier_results(), out.absolute()}, deep=True)
    return run_command(
        results,
        parameters,
        stages=[replace(RAW_MESHES, plan=NeuronFiles(meshes).plan)],
        inputs=files,
        files=files_of(SOMAS, ids=[*meshes.files, *meshes.unusable]),
        scheduler=scheduler,
    )


def model_somas(table: Path, out: Path, metadata: Path | None, parameters: Parameters) -> Done:
    """The network, the clusters and the tests."""
    given = NeuronFiles(metadata=metadata and existing(metadata), descriptors=existing(table))
    return run_command(
        OutputFolder(out, "soma model"),
        parameters,
        stages=[replace(RAW_MESHES, plan=given.plan)],
        inputs=[table, metadata],
        files=files_of(SOMA_NETWORK, SOMA_CLUSTERS, SOMA_TESTS, ks=parameters.soma_clusters.keep_k),
    )
