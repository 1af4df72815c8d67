"""How well the class's model does on dendrites that it was not fitted to."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from neuromorph.spine.classes import FINEST_NECK


def class_agreement(found, consensus):
    """The default weights are this model's, fitted to all the dendrites."""
    rated = consensus.dropna()
    sizes = found.loc[rated.index, ["length", "head_diameter", "neck_diameter"]]
    predicted = cross_val_predict(
        LogisticRegression(C=1e4, max_iter=1000),
        np.log(sizes.clip(lower=FINEST_NECK)),
        list(rated),
        groups=[item.partition("/")[0] for item in rated.index],
        cv=LeaveOneGroupOut(),
    )
    return np.mean(predicted == np.array(rated))
