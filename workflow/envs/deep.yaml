# Written by scripts/write_reference.py, for `--software-deployment-method conda`.
# Jobs import holistic itself from the installation that started Snakemake.
channels: [conda-forge]
dependencies:
  - python =3.14
  - pip
  - pip:
      - filelock>=4.7.0
      - higra>=0.6.13
      - imagecodecs>=2027.1.1
      - matplotlib>=3.11.2
      - numba>=0.68.1,<0.69
      - numpy>=2.5.5
      - opencv-python-headless>=5.1.0.95
      - pandas>=3.1.2
      - pillow>=13.1.0
      - pooch>=1.9.0
      - psutil>=7.2.2
      - pyarrow>=27.0.0
      - pycocotools>=2.0.11
      - pydantic>=2.14.4,<3
      - pyyaml>=6.0.5
      - ruamel.yaml>=0.19.1
      - scikit-learn>=1.10.0
      - scipy>=1.18.1
      - threadpoolctl>=3.8.0
      - tifffile>=2027.1.6
      - tqdm>=4.70.2
      - typer>=0.37.1
      - huggingface-hub>=2.10.0
      - onnx>=1.24.0
      - onnxruntime>=1.32.0
      - safetensors>=0.8.0
      - torch>=2.16.0
      - transformers>=5.27.1
