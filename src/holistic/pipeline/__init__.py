"""The phases of training and prediction, which the workflow's rules and the library share.

1. `describe`: read photos, and compute what depends on one photo alone.
2. `evidence.fit_evidence`: fit each stage by fold, and observe the training photos held out.
3. `evidence.observe`: run the fitted stages on other photos.
4. `joint.training.fit_joint`: learn the CRF from the held-out evidence.
5. `scoring`: score it.
"""
