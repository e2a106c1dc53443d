"""TF-IDF with scikit-learn's linear models. Prints each one's answers for the test texts, and the seconds taken."""

import json
import statistics
import sys
import time

import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

with open(sys.argv[1], encoding="utf-8") as file:
    given = json.load(file)
results = {}
for model in [LinearSVC(), SGDClassifier(random_state=0)]:
    pipeline = make_pipeline(TfidfVectorizer(sublinear_tf=True), model)
    start = time.perf_counter()
    pipeline.fit([e["text"] for e in given["training"]], [e["category"] for e in given["training"]])
    training = time.perf_counter() - start
    rounds = []
    for _ in range(given["rounds"]):
        start = time.perf_counter()
        answers = pipeline.predict(given["texts"])
        rounds.append(time.perf_counter() - start)
    name = f"scikit-learn {sklearn.__version__} {type(model).__name__}"
    results[name] = {"training": training, "seconds": statistics.median(rounds), "answers": answers.tolist()}
json.dump(results, sys.stdout)
