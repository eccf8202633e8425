usage:
  mandatory-flags:
    desc: Install the package first, with `pip install .` in a checkout. No flag is needed.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
