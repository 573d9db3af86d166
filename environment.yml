# conda env create -f environment.yml && conda activate jobcache
name: jobcache
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.14
  - pip
  - pip:
      - -e .
