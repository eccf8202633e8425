# Your overlay on the packaged defaults; see README.md in this folder.
# `holistic init FOLDER --name NAME` adds a data set here.
