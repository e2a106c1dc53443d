<?xml version="1.0" encoding="utf-8"?>
<tool xmlns="http://scape-project.eu/tool" xmlns:fonds="urn:fonds:toolspec" schemaVersion="1.1"
      name="file" version="1" homepage="https://www.darwinsys.com/file/" fonds:version="file --version">
  <license name="Other" otherName="BSD-2-Clause"/>
  <operations>
    <operation name="identify">
      <description>Describes the format of a file.</description>
      <command>file --brief ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
    <operation name="mime" fonds:batch="list">
      <description>Gives the MIME type of each file, after its name.</description>
      <command>file --no-pad --mime-type ${input}</command>
      <inputs>
        <input name="input" required="true"/>
      </inputs>
      <outputs><stdout/></outputs>
    </operation>
  </operations>
</tool>
