# Written by scripts/write_reference.py, for `--software-deployment-method conda`.
# Jobs import holistic itself from the installation that started Snakemake.
channels: [conda-forge]
dependencies:
  - python =3.12
  - pip
  - pip:
      - filelock>=3.15
      - higra>=0.6.12
      - matplotlib>=3.9
      - numba>=0.61
      - numpy>=2.0
      - opencv-python-headless>=4.10
      - pandas>=2.2
      - pillow>=11
      - pooch>=1.8
      - psutil>=6
      - pyarrow>=17
      - pycocotools>=2.0.8
      - pydantic>=2.11,<3
      - pyyaml>=6
      - ruamel.yaml>=0.18
      - scikit-learn>=1.6
      - scipy>=1.14
      - threadpoolctl>=3.5
      - tqdm>=4.66
      - typer>=0.15
      - torch>=2.4
      - transformers>=4.56
