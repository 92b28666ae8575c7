"""Classify texts in a scikit-learn pipeline, with word embeddings trained on the training texts."""

import argparse

from sklearn.datasets import load_files
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import wordvane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("directory", help="has a subdirectory of text files for each class")
parser.add_argument("--encoding", default="utf-8")
arguments = parser.parse_args()

files = load_files(arguments.directory, encoding=arguments.encoding)
texts, test_texts, classes, test_classes = train_test_split(
    files.data, files.target, stratify=files.target, random_state=0
)

# This step replaces a class of your own around gensim's Word2Vec and get_mean_vector.
vectorizer = wordvane.TextVectorizer(training={"method": "skipgram", "dimensions": 100})
classifier = LogisticRegression(max_iter=1000)
pipeline = Pipeline(
    [("vectors", vectorizer), ("scale", StandardScaler()), ("classify", classifier)]
)

search = GridSearchCV(pipeline, {"vectors__method": ["mean", "sif"]}, cv=3).fit(texts, classes)
print("best:", search.best_params_)
print(f"accuracy on {len(test_texts):,} unseen texts: {search.score(test_texts, test_classes):.3f}")
