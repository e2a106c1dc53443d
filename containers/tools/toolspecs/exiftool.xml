<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="exiftool" version="1" homepage="https://exiftool.org/" fonds:version="exiftool -ver">
  <license name="Other" otherName="Artistic-1.0-Perl or GPL-1.0-or-later"/>
  <operations>
    <operation name="characterise" fonds:batch="list" fonds:success="0 1">
      <description>Gives each file's metadata as JSON. What is wrong with a file is in its Error and Warning.</description>
      <command>exiftool -quiet -json --System:all ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
