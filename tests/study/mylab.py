"""A user's own estimators."""

from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC


def pipeline():
    by_name = make_column_transformer((StandardScaler(), ["snoring", "age"]))
    return make_pipeline(by_name, LogisticRegression())


def searched():
    """Neither the trees nor the folds are seeded."""
    grid = {"min_samples_leaf": [3, 6]}
    return GridSearchCV(ExtraTreesClassifier(5), grid, cv=KFold(2, shuffle=True))


def without_risks():
    return LinearSVC()
