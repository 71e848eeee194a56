# conda env create --file envs/environment.yaml
name: winning-tickets
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable ..
