# `neuromorph init` rewrites its own stages.
stages:
  recipes:
    cmd: neuromorph step recipes
    always_changed: true
    params:
    - params.yaml:
    outs:
    - data/derived/recipes.json:
        persist: true
  raw_meshes:
    cmd: neuromorph step raw_meshes
    deps:
    - data/raw
    params:
    - data/derived/recipes.json:
      - raw_meshes
    outs:
    - data/derived/raw_meshes:
        persist: true
  repaired_meshes:
    cmd: neuromorph step repaired_meshes
    deps:
    - data/derived/raw_meshes
    params:
    - data/derived/recipes.json:
      - repaired_meshes
    outs:
    - data/derived/repaired_meshes:
        persist: true
  somas:
    cmd: neuromorph step somas
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/repaired_meshes
    params:
    - data/derived/recipes.json:
      - somas
    outs:
    - data/derived/somas:
        persist: true
  soma_descriptors:
    cmd: neuromorph step soma_descriptors
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/repaired_meshes
    - data/derived/somas
    params:
    - data/derived/recipes.json:
      - soma_descriptors
    outs:
    - data/derived/soma_descriptors:
        persist: true
  soma_validation:
    cmd: neuromorph step soma_validation
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/repaired_meshes
    - data/derived/somas
    params:
    - data/derived/recipes.json:
      - soma_validation
    outs:
    - data/derived/soma_validation:
        persist: true
  soma_previews:
    cmd: neuromorph step soma_previews
    deps:
    - data/derived/repaired_meshes
    - data/derived/somas
    params:
    - data/derived/recipes.json:
      - soma_previews
    outs:
    - data/derived/soma_previews:
        persist: true
  soma_groups:
    cmd: neuromorph step soma_groups
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/soma_descriptors
    params:
    - data/derived/recipes.json:
      - soma_groups
    outs:
    - data/derived/soma_groups:
        persist: true
  soma_network:
    cmd: neuromorph step soma_network
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/soma_descriptors
    params:
    - data/derived/recipes.json:
      - soma_network
    outs:
    - data/derived/soma_network:
        persist: true
  soma_clusters:
    cmd: neuromorph step soma_clusters
    deps:
    - data/curated
    - data/derived/raw_meshes
    - data/derived/soma_descriptors
    - data/derived/soma_network
    params:
    - data/derived/recipes.json:
      - soma_clusters
    outs:
    - data/derived/soma_clusters:
        persist: true
  soma_tests:
    cmd: neuromorph step soma_tests
    deps:
    - data/derived/raw_meshes
    - data/derived/soma_descriptors
    - data/derived/soma_clusters
    params:
    - data/derived/recipes.json:
      - soma_tests
    outs:
    - data/derived/soma_tests:
        persist: true
  simulated_somas:
    cmd: neuromorph step simulated_somas
    deps:
    - data/derived/soma_clusters
    params:
    - data/derived/recipes.json:
      - simulated_somas
    outs:
    - data/derived/simulated_somas:
        persist: true
  raw_dendrites:
    cmd: neuromorph step raw_dendrites
    deps:
    - data/raw
    params:
    - data/derived/recipes.json:
      - raw_dendrites
    outs:
    - data/derived/raw_dendrites:
        persist: true
  found_spines:
    cmd: neuromorph step found_spines
    deps:
    - data/curated
    - data/derived/raw_dendrites
    params:
    - data/derived/recipes.json:
      - found_spines
    outs:
    - data/derived/found_spines:
        persist: true
  raw_spines:
    cmd: neuromorph step raw_spines
    deps:
    - data/raw
    params:
    - data/derived/recipes.json:
      - raw_spines
    outs:
    - data/derived/raw_spines:
        persist: true
  repaired_spines:
    cmd: neuromorph step repaired_spines
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/found_spines
    params:
    - data/derived/recipes.json:
      - repaired_spines
    outs:
    - data/derived/repaired_spines:
        persist: true
  spine_descriptors:
    cmd: neuromorph step spine_descriptors
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/found_spines
    - data/derived/repaired_spines
    params:
    - data/derived/recipes.json:
      - spine_descriptors
    outs:
    - data/derived/spine_descriptors:
        persist: true
  spine_previews:
    cmd: neuromorph step spine_previews
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/found_spines
    - data/derived/repaired_spines
    - data/derived/spine_descriptors
    params:
    - data/derived/recipes.json:
      - spine_previews
    outs:
    - data/derived/spine_previews:
        persist: true
  dendrite_descriptors:
    cmd: neuromorph step dendrite_descriptors
    deps:
    - data/derived/found_spines
    - data/derived/repaired_spines
    - data/derived/spine_descriptors
    params:
    - data/derived/recipes.json:
      - dendrite_descriptors
    outs:
    - data/derived/dendrite_descriptors:
        persist: true
  spine_groups:
    cmd: neuromorph step spine_groups
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/spine_descriptors
    - data/derived/dendrite_descriptors
    params:
    - data/derived/recipes.json:
      - spine_groups
    outs:
    - data/derived/spine_groups:
        persist: true
  spine_clusters:
    cmd: neuromorph step spine_clusters
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/spine_descriptors
    params:
    - data/derived/recipes.json:
      - spine_clusters
    outs:
    - data/derived/spine_clusters:
        persist: true
  spine_rules:
    cmd: neuromorph step spine_rules
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/spine_descriptors
    - data/derived/spine_clusters
    params:
    - data/derived/recipes.json:
      - spine_rules
    outs:
    - data/derived/spine_rules:
        persist: true
  spine_analyses:
    cmd: neuromorph step spine_analyses
    deps:
    - data/curated
    - data/derived/raw_spines
    - data/derived/spine_descriptors
    - data/derived/spine_clusters
    params:
    - data/derived/recipes.json:
      - spine_analyses
    outs:
    - data/derived/spine_analyses:
        persist: true
  spine_tests:
    cmd: neuromorph step spine_tests
    deps:
    - data/derived/raw_spines
    - data/derived/spine_descriptors
    - data/derived/spine_clusters
    params:
    - data/derived/recipes.json:
      - spine_tests
    outs:
    - data/derived/spine_tests:
        persist: true
  simulated_spines:
    cmd: neuromorph step simulated_spines
    deps:
    - data/derived/spine_clusters
    params:
    - data/derived/recipes.json:
      - simulated_spines
    outs:
    - data/derived/simulated_spines:
        persist: true
  report:
    cmd: neuromorph step report
    deps:
    - data/raw
    - data/curated
    - data/derived/raw_meshes
    - data/derived/repaired_meshes
    - data/derived/somas
    - data/derived/soma_descriptors
    - data/derived/soma_validation
    - data/derived/soma_previews
    - data/derived/soma_groups
    - data/derived/soma_network
    - data/derived/soma_clusters
    - data/derived/soma_tests
    - data/derived/simulated_somas
    - data/derived/raw_dendrites
    - data/derived/found_spines
    - data/derived/raw_spines
    - data/derived/repaired_spines
    - data/derived/spine_descriptors
    - data/derived/spine_previews
    - data/derived/dendrite_descriptors
    - data/derived/spine_groups
    - data/derived/spine_clusters
    - data/derived/spine_rules
    - data/derived/spine_analyses
    - data/derived/spine_tests
    - data/derived/simulated_spines
    params:
    - data/derived/recipes.json:
      - report
    outs:
    - data/derived/report:
        persist: true
  metrics:
    cmd: neuromorph step metrics
    deps:
    - data/derived/raw_meshes/manifest.json
    - data/derived/repaired_meshes/manifest.json
    - data/derived/somas/manifest.json
    - data/derived/soma_descriptors/manifest.json
    - data/derived/soma_validation/manifest.json
    - data/derived/soma_previews/manifest.json
    - data/derived/soma_groups/manifest.json
    - data/derived/soma_network/manifest.json
    - data/derived/soma_clusters/manifest.json
    - data/derived/soma_tests/manifest.json
    - data/derived/simulated_somas/manifest.json
    - data/derived/raw_dendrites/manifest.json
    - data/derived/found_spines/manifest.json
    - data/derived/raw_spines/manifest.json
    - data/derived/repaired_spines/manifest.json
    - data/derived/spine_descriptors/manifest.json
    - data/derived/spine_previews/manifest.json
    - data/derived/dendrite_descriptors/manifest.json
    - data/derived/spine_groups/manifest.json
    - data/derived/spine_clusters/manifest.json
    - data/derived/spine_rules/manifest.json
    - data/derived/spine_analyses/manifest.json
    - data/derived/spine_tests/manifest.json
    - data/derived/simulated_spines/manifest.json
    - data/derived/report/manifest.json
    metrics:
    - metrics.json:
        cache: false
        persist: true
