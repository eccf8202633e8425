# For `--software-deployment-method conda`. Without it, jobs run in Snakemake's own environment.
channels: [conda-forge, nodefaults]
dependencies:
  - python =3.12
  - pip
  - pip:
      - ../..
