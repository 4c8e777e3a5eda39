"""Surprise's whole process for one RMSE: start, read, fit and predict.

Its argument is a folder with train.csv and test.csv. It prints the RMSE of item kNN.
"""

import sys

import surprise

NEIGHBORS = 40

folder = sys.argv[1]
reader = surprise.Reader(sep=",", skip_lines=1, rating_scale=(1, 5))
folds = surprise.Dataset.load_from_folds([(f"{folder}/train.csv", f"{folder}/test.csv")], reader)
train, test = next(surprise.model_selection.PredefinedKFold().split(folds))
similarity = {"name": "pearson", "user_based": False}
model = surprise.KNNWithMeans(k=NEIGHBORS, sim_options=similarity, verbose=False)
predictions = model.fit(train).test(test)
print(surprise.accuracy.rmse(predictions, verbose=False))
