<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="spacy" version="1" homepage="https://spacy.io/"
      fonds:version="python -c 'import spacy; print(spacy.__version__)'">
  <license name="Other" otherName="MIT"/>
  <operations>
    <operation name="entities" fonds:batch="list">
      <description>Prints the name of each text file, then a line for each entity in it: name, tab, label.</description>
      <command>python -c '
import sys, spacy
nlp = spacy.load("en_core_web_sm", enable=["ner"])
for path in sys.argv[1:]:
    print(path)
    for entity in nlp(open(path, encoding="utf-8").read()).ents:
        print(entity.text, entity.label_, sep="\t")
' ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
