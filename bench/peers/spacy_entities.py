"""spaCy's small English model over a JSON list of texts. Prints the mentions and the seconds that they took."""

import json
import sys
import time

import spacy

KINDS = {"PERSON": "person", "ORG": "organisation", "GPE": "place", "LOC": "place", "FAC": "place"}

with open(sys.argv[1], encoding="utf-8") as file:
    texts = json.load(file)
nlp = spacy.load("en_core_web_sm", enable=["ner"])
start = time.perf_counter()
documents = list(nlp.pipe(texts))
seconds = time.perf_counter() - start
mentions = [
    [{"kind": KINDS[e.label_], "start": e.start_char, "end": e.end_char} for e in document.ents if e.label_ in KINDS]
    for document in documents
]
json.dump({"version": f"{spacy.__version__}, model {nlp.meta['version']}", "seconds": seconds, "mentions": mentions}, sys.stdout)
