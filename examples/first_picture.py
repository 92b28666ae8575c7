"""Train embeddings on a directory of text and plot them, printing the result of each step."""

import argparse

import wordvane

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("directory", help="a directory of text files")
parser.add_argument("words", nargs="+", help="a few lower-case words that are frequent in the text")
parser.add_argument("--output", default="first-picture.png")
parser.add_argument("--encoding", default="utf-8")
arguments = parser.parse_args()

print("1. Tokenize the text, and drop the rarest words.")
# With documents=True a file is one sentence; otherwise each line is.
corpus = wordvane.read_corpus(arguments.directory, documents=True, encoding=arguments.encoding)
print(corpus)

print("\n2. Count how often each word occurs within five words of each other word.")
counts = wordvane.count(corpus, window=5, weighting="linear")
print(counts)
for word in arguments.words:
    print(f"{word} goes with:", *(neighbor.word for neighbor in counts.collocates(word, 6)))

print("\n3. Reduce each word's row of counts to 100 dimensions, its embedding.")
vectors = wordvane.train(counts, method="svd", dimensions=100)
print(vectors)

print("\n4. Words that occur in similar contexts now have similar vectors.")
for word in arguments.words:
    print(f"{word} is like:", *(neighbor.word for neighbor in vectors.most_similar(word, topn=6)))

print("\n5. Project those words' vectors on their first two principal components.")
wordvane.plot_neighbors(vectors, arguments.words, arguments.output, topn=8)
print(f"Open {arguments.output}.")
