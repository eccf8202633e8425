"""The model of Yao, Fidler and Urtasun, built on `holistic.crf`."""
