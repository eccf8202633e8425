# Written by scripts/write_reference.py, for `--software-deployment-method conda`.
# Jobs import holistic itself from the installation that started Snakemake.
channels: [conda-forge]
dependencies:
  - python =3.12
  - pip
  - pip:
      - filelock>=3.16
      - higra>=0.6.12
      - imagecodecs>=2024.6.1
      - matplotlib>=3.9
      - numba>=0.61,<0.69
      - numpy>=2.0
      - opencv-python-headless>=4.10.0.84
      - pandas>=2.2.2
      - pillow>=11
      - pooch>=1.8
      - psutil>=6
      - pyarrow>=17
      - pycocotools>=2.0.8
      - pydantic>=2.11,<3
      - pyyaml>=6.0.1
      - ruamel.yaml>=0.18.6
      - scikit-learn>=1.6
      - scipy>=1.14
      - threadpoolctl>=3.5
      - tifffile>=2024.8.30
      - tqdm>=4.66.3
      - typer>=0.16
