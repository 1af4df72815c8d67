"""Cut and model somas."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.listing import index_by_id, list_meshes, mesh_id
from neuromorph.parameters import Parameters
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES, NeuronFiles
from neuromorph.pipeline.soma.soma_clusters import SOMA_CLUSTERS
from neuromorph.pipeline.soma.soma_network import SOMA_NETWORK
from neuromorph.pipeline.soma.soma_tests import SOMA_TESTS
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.standalone.command import Done, existing, files_of, refuse_broken_links, run_command


def cut_files(
    paths: Sequence[Path], out: Path, parameters: Parameters, scheduler: str | None
) -> Done:
    """Each path is a neuron's file, or a folder of them."""
    results = OutputFolder(out, "soma cut")
    skip = {*results.earlier_results(), out.absolute()}
    folders = [list_meshes(path.absolute(), skip, deep=True) for path in paths if path.is_dir()]
    ids = {path.absolute(): mesh_id(path) for path in paths if not path.is_dir()}
    ids |= {path: item for folder in folders for item, path in folder.files.items()}
    files = list(ids)
    meshes = index_by_id((item, path) for path, item in ids.items())
    for folder in folders:
        meshes.unusable |= folder.unusable
        meshes.unknown += folder.unknown
    refuse_broken_links(meshes.unknown)
    if not meshes.unusable and not any(map(Path.is_file, files)):
        raise NeuromorphError(f"there is no mesh at {some_of(map(str, paths))}. Check the path")
    for item, path in meshes.files.items():
        if not path.is_file():
            meshes.unusable[item] = f"{path.name}: there is no such file. Check the path"
    meshes.files = {i: path for i, path in meshes.files.items() if i not in meshes.unusable}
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
