"""A learner. It fits to plain arrays, so that a saved model runs no code and outlives libraries."""

from overbank.api import Array, Learner, Predictor, Saved, Training


def fit(training: Training) -> dict[str, Array]:
    from sklearn.naive_bayes import GaussianNB

    model = GaussianNB(**training.parameters).fit(training.features, training.target)
    return {"means": model.theta_, "variances": model.var_, "priors": model.class_prior_}


def load(saved: Saved) -> Predictor:
    import numpy as np
    from scipy.special import expit
    from scipy.stats import norm

    means, deviations = saved.arrays["means"], np.sqrt(saved.arrays["variances"])

    def predict(features: Array) -> Array:
        likelihoods = norm.logpdf(features[:, np.newaxis], means, deviations).sum(axis=2)
        dry, flooded = (likelihoods + np.log(saved.arrays["priors"])).T
        return np.asarray(expit(flooded - dry))

    return predict


NAIVE_BAYES = Learner(
    name="naive-bayes",
    title="Naive Bayes",
    fit=fit,
    load=load,
    description="Gaussian naive Bayes",
    tasks=("classification",),
    space={"var_smoothing": [1e-9, 1e-6, 1e-3]},
)
